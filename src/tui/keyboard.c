#include "keyboard.h"

#include <errno.h>
#include <glib-unix.h>
#include <string.h>
#include <unistd.h>

/* How long a lone Esc waits to become an arrow, and how long any other unfinished key waits for its rest. */
#define ESCAPE_WAIT_MS 60
#define REST_WAIT_MS 2000

#define PASTE_BEGIN "\033[200~"
#define PASTE_END "\033[201~"
#define MAX_PASTE 65536

struct Keyboard {
    KeyFunc press;
    void *data;
    GString *pending;
    guint watch;
    guint timer;
};

static void emit(Keyboard *keyboard, gunichar code)
{
    if (code)
        keyboard->press((Key){.code = code}, keyboard->data);
}

static gunichar sequence_key(const char *parameters, char final)
{
    static const char letters[] = "ABDCHFZM";
    static const gunichar lettered[] = {PRESS_UP,   PRESS_DOWN, PRESS_LEFT,     PRESS_RIGHT,
                                        PRESS_HOME, PRESS_END,  PRESS_BACK_TAB, PRESS_ENTER};
    static const gunichar numbered[] = {
        0, PRESS_HOME, 0, PRESS_DELETE, PRESS_END, PRESS_PAGE_UP, PRESS_PAGE_DOWN, PRESS_HOME, PRESS_END};
    guint64 number = g_ascii_strtoull(parameters, NULL, 10);
    if (final == '~')
        return number < G_N_ELEMENTS(numbered) ? numbered[number] : 0;
    const char *letter = final ? strchr(letters, final) : NULL;
    return letter ? lettered[letter - letters] : 0;
}

/* Each of these takes one key from the start of `pending`, and returns its length, or 0 if it is unfinished. */

static gsize take_paste(Keyboard *keyboard)
{
    GString *pending = keyboard->pending;
    const char *text = pending->str + strlen(PASTE_BEGIN);
    const char *end = memmem(text, pending->len - strlen(PASTE_BEGIN), PASTE_END, strlen(PASTE_END));
    if (!end) {
        /* No field takes more than this; only the closing mark is still of interest. */
        if (pending->len > MAX_PASTE + strlen(PASTE_END))
            g_string_erase(pending, MAX_PASTE, (gssize)(pending->len - MAX_PASTE - strlen(PASTE_END)));
        return 0;
    }
    g_autofree char *valid = g_utf8_make_valid(text, end - text);
    keyboard->press((Key){PRESS_PASTE, valid}, keyboard->data);
    return end + strlen(PASTE_END) - pending->str;
}

static gsize take_escape(Keyboard *keyboard)
{
    const char *bytes = keyboard->pending->str;
    if (keyboard->pending->len == 1)
        return 0;
    if (g_str_has_prefix(bytes, PASTE_BEGIN))
        return take_paste(keyboard);
    if (bytes[1] != '[' && bytes[1] != 'O') {
        emit(keyboard, PRESS_ESCAPE);
        return 1;
    }
    gsize final = 2 + strspn(bytes + 2, "0123456789;:<=>?");
    if (final == keyboard->pending->len)
        return 0;
    emit(keyboard, sequence_key(bytes + 2, bytes[final]));
    return final + 1;
}

static gsize take_key(Keyboard *keyboard)
{
    const char *bytes = keyboard->pending->str;
    if (*bytes == PRESS_ESCAPE)
        return take_escape(keyboard);
    gunichar c = *bytes ? g_utf8_get_char_validated(bytes, (gssize)keyboard->pending->len) : (gunichar)-1;
    if (c == (gunichar)-2)
        return 0;
    if (c == (gunichar)-1)
        return 1;
    emit(keyboard, c == '\n' ? PRESS_ENTER : c == '\b' ? PRESS_BACKSPACE : c);
    return g_unichar_to_utf8(c, NULL);
}

static gboolean on_pause(void *data)
{
    Keyboard *keyboard = data;
    gboolean is_escape = g_str_equal(keyboard->pending->str, "\033");
    keyboard->timer = 0;
    g_string_truncate(keyboard->pending, 0);
    emit(keyboard, is_escape ? PRESS_ESCAPE : 0);
    return G_SOURCE_REMOVE;
}

static gboolean on_input(int descriptor, GIOCondition condition G_GNUC_UNUSED, void *data)
{
    Keyboard *keyboard = data;
    char bytes[4096];
    gssize count = read(descriptor, bytes, sizeof bytes);
    if (count < 0 && (errno == EINTR || errno == EAGAIN))
        return G_SOURCE_CONTINUE;
    if (count <= 0) {
        keyboard->watch = 0;
        emit(keyboard, PRESS_HANG_UP);
        return G_SOURCE_REMOVE;
    }
    GString *pending = g_string_append_len(keyboard->pending, bytes, count);
    for (gsize taken = 1; pending->len && taken;) {
        taken = take_key(keyboard);
        g_string_erase(pending, 0, (gssize)taken);
    }
    g_clear_handle_id(&keyboard->timer, g_source_remove);
    /* A paste may stall for any time, and its rest must never be taken for keys. */
    if (pending->len && !g_str_has_prefix(pending->str, PASTE_BEGIN))
        keyboard->timer =
            g_timeout_add(g_str_equal(pending->str, "\033") ? ESCAPE_WAIT_MS : REST_WAIT_MS, on_pause, keyboard);
    return G_SOURCE_CONTINUE;
}

Keyboard *keyboard_new(KeyFunc press, void *data)
{
    Keyboard *keyboard = g_new(Keyboard, 1);
    *keyboard = (Keyboard){press, data, g_string_new(NULL)};
    keyboard->watch = g_unix_fd_add(STDIN_FILENO, G_IO_IN | G_IO_HUP | G_IO_ERR, on_input, keyboard);
    return keyboard;
}

void keyboard_free(Keyboard *keyboard)
{
    g_clear_handle_id(&keyboard->watch, g_source_remove);
    g_clear_handle_id(&keyboard->timer, g_source_remove);
    g_string_free(keyboard->pending, TRUE);
    g_free(keyboard);
}

gboolean key_is_text(Key key)
{
    return key.code == PRESS_PASTE || (key.code < PRESS_UP && !g_unichar_iscntrl(key.code));
}
