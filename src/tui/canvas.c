#include "canvas.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <langinfo.h>
#include <limits.h>
#include <locale.h>
#include <string.h>
#include <sys/ioctl.h>
#include <term.h>
#include <unistd.h>
#include <wchar.h>

#include "payops/error.h"
#include "payops/text.h"
#include "payops/tui.h"

#define LEAST_COLUMNS 60
#define LEAST_ROWS 16
#define STYLE_MASK 0xFF

static SCREEN *terminal;
static attr_t styles[STYLE_BAD + 1];
static struct {
    int y, x;
} cursor;

static struct winsize window_size(void)
{
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return size;
}

gboolean tui_check_terminal(GError **error)
{
    struct winsize size = window_size();
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return error_set(error, PAYOPS_ERROR_USAGE,
                         _("The console needs a terminal. Use `ssh -t`, or a command such as `payops orders list`."));
    if (size.ws_col && (size.ws_col < LEAST_COLUMNS || size.ws_row < LEAST_ROWS))
        return error_set(error, PAYOPS_ERROR_FAILED, _("The terminal is too small: %dx%d. Make it at least %dx%d."),
                         size.ws_col, size.ws_row, LEAST_COLUMNS, LEAST_ROWS);
    return TRUE;
}

/* Over SSH the locale is often unset, or one that the host lacks, while the terminal speaks UTF-8 all the same. */
static void choose_character_set(const char *name)
{
    if (g_str_equal(nl_langinfo(CODESET), "ANSI_X3.4-1968") && !g_str_has_prefix(name, "vt"))
        setlocale(LC_CTYPE, "C.UTF-8");
}

/* The background stays the terminal's own, and the hues are middle tones that read on light and on dark. */
static void choose_styles(void)
{
    static const struct {
        Style style;
        short of_256, of_8;
    } hues[] = {
        {STYLE_FAINT, 244, -1},        {STYLE_ACCENT, 32, COLOR_CYAN},
        {STYLE_GOOD, 29, COLOR_GREEN}, {STYLE_WARNING, 130, COLOR_MAGENTA},
        {STYLE_BAD, 167, COLOR_RED},
    };
    memset(styles, 0, sizeof styles);
    styles[STYLE_STRONG] = styles[STYLE_BAD] = A_BOLD;
    const char *no_color = g_getenv("NO_COLOR");
    if ((no_color && *no_color) || !has_colors() || start_color() == ERR || use_default_colors() == ERR)
        return;
    for (gsize i = 0; i < G_N_ELEMENTS(hues); i++) {
        init_pair((short)hues[i].style, (short)(COLORS >= 256 ? hues[i].of_256 : hues[i].of_8), -1);
        styles[hues[i].style] |= COLOR_PAIR(hues[i].style);
    }
}

static void send_control(const char *sequence)
{
    fputs(sequence, stdout);
    fflush(stdout);
}

static gboolean can_draw_on(const char *name)
{
    int status = 0;
    if (!*name || setupterm(name, STDOUT_FILENO, &status) != OK)
        return FALSE;
    gboolean moves_cursor = tigetstr("cup") != NULL;
    del_curterm(cur_term);
    return moves_cursor;
}

gboolean canvas_open(GError **error)
{
    const char *name = g_getenv("TERM") ? g_getenv("TERM") : "";
    choose_character_set(name);
    /* Otherwise LINES and COLUMNS in the environment would fix the size for good. */
    use_env(FALSE);
    use_tioctl(TRUE);
    terminal = can_draw_on(name) ? newterm(name, stdout, stdin) : NULL;
    if (!terminal)
        return error_set(error, PAYOPS_ERROR_FAILED,
                         _("This host cannot draw on a terminal of type \"%s\". Try TERM=xterm-256color."), name);
    /* Until a screen has been resumed once, ncurses flushes at each move of the cursor, and not once a frame. */
    endwin();
    refresh();
    raw();
    noecho();
    nonl();
    typeahead(-1);
    idlok(stdscr, TRUE);
    choose_styles();
    send_control("\033[?2004h"); /* bracketed paste */
    return TRUE;
}

void canvas_close(void)
{
    if (!terminal)
        return;
    endwin();
    send_control("\033[?2004l");
    delscreen(g_steal_pointer(&terminal));
}

void canvas_reset(void)
{
    struct winsize size = window_size();
    if (size.ws_row && size.ws_col)
        resize_term(size.ws_row, size.ws_col);
    clearok(curscr, TRUE);
}

Area canvas_begin(void)
{
    erase();
    cursor.y = -1;
    if (COLS >= LEAST_COLUMNS && LINES >= LEAST_ROWS)
        return (Area){0, 0, LINES, COLS};
    canvas_text((Area){0, 0, LINES, COLS}, 0, 0, _("Too small; make the window larger."), STYLE_WARNING);
    return (Area){0};
}

void canvas_show(void)
{
    curs_set(cursor.y >= 0);
    leaveok(stdscr, cursor.y < 0);
    if (cursor.y >= 0)
        move(cursor.y, cursor.x);
    refresh();
}

/* What stands in for a character that the terminal's character set lacks. */
static wchar_t stand_in(gunichar c)
{
    static const wchar_t fancy[] = L"─│┌┐└┘▸›‹·…→←↑↓–×●█░▁▂▃▄▅▆▇✓✗";
    static const wchar_t plain[] = L"-|++++>><-~><^v-x*#._.:-=+*+x";
    const wchar_t *found = wcschr(fancy, (wchar_t)c);
    return found ? plain[found - fancy] : L'?';
}

static gboolean is_drawable(gunichar c)
{
    char bytes[MB_LEN_MAX];
    return c < 0x80 ||
           (wcwidth((wchar_t)c) == text_char_width(c) && wcrtomb(bytes, (wchar_t)c, &(mbstate_t){0}) != (size_t)-1);
}

static attr_t attributes(int pen)
{
    return styles[pen & STYLE_MASK] | (pen & PEN_INVERSE ? A_REVERSE : 0) | (pen & PEN_UNDERLINE ? A_UNDERLINE : 0) |
           (pen & PEN_BOLD ? A_BOLD : 0);
}

int canvas_text(Area area, int y, int x, const char *text, int pen)
{
    if (y < 0 || y >= area.height || x < 0 || x >= area.width)
        return x;
    g_autofree char *cut = text_width(text) > area.width - x ? text_fit(text, area.width - x, FALSE) : NULL;
    attrset(attributes(pen));
    move(area.top + y, area.left + x);
    for (const char *at = cut ? cut : text; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        int width = text_char_width(c);
        if (is_drawable(c))
            addnwstr(&(wchar_t){(wchar_t)c}, 1);
        else
            for (int i = 0; i < width; i++)
                addnwstr(&(wchar_t){stand_in(c)}, 1);
        x += width;
    }
    return x;
}

void canvas_text_right(Area area, int y, const char *text, int pen)
{
    canvas_text(area, y, MAX(area.width - text_width(text), 0), text, pen);
}

void canvas_fill(Area area, int y, int x, const char *character, int pen)
{
    for (; x < area.width; x++)
        canvas_text(area, y, x, character, pen);
}

void canvas_line(Area area, int y, const Line *line, int chosen)
{
    int x = 0;
    for (guint i = 0; i < line->len; i++) {
        const Piece *piece = &g_array_index(line, Piece, i);
        gboolean is_link = piece->screen || piece->continues_link;
        int pen = is_link && piece->style == STYLE_PLAIN ? STYLE_ACCENT : (int)piece->style;
        /* Without colour, a link still has to look like one. */
        pen |= is_link && !styles[STYLE_ACCENT] ? PEN_UNDERLINE : 0;
        x = canvas_text(area, y, x, piece->text, (int)i == chosen ? PEN_INVERSE : pen);
    }
}

int canvas_lines(Area area, int y, const GPtrArray *text)
{
    for (guint i = 0; i < text->len; i++)
        canvas_line(area, y++, text->pdata[i], -1);
    return y;
}

Area canvas_box(Area within, int height, int width, const char *title)
{
    height = MIN(height + 2, within.height);
    width = MIN(width + 4, within.width);
    Area box = {within.top + (within.height - height) / 2, within.left + (within.width - width) / 2, height, width};
    /* What lies under the box fades, and the box has its rows to itself, with one more on either side. */
    for (int y = within.top + 1; y < within.top + within.height; y++)
        mvchgat(y, 0, -1, A_NORMAL, (short)PAIR_NUMBER(styles[STYLE_FAINT]), NULL);
    for (int y = box.top - (box.top > within.top + 1); y <= box.top + height; y++)
        canvas_fill(within, y - within.top, 0, " ", STYLE_PLAIN);
    for (int y = 0; y < height; y++) {
        gboolean is_edge = y == 0 || y == height - 1;
        if (is_edge)
            canvas_fill(box, y, 0, "─", STYLE_ACCENT);
        canvas_text(box, y, 0, y == 0 ? "┌" : is_edge ? "└" : "│", STYLE_ACCENT);
        canvas_text_right(box, y, y == 0 ? "┐" : is_edge ? "┘" : "│", STYLE_ACCENT);
    }
    g_autofree char *visible = text_visible(title);
    g_autofree char *spaced = g_strconcat(" ", visible, " ", NULL);
    canvas_text((Area){box.top, box.left + 1, 1, width - 2}, 0, 0, spaced, STYLE_STRONG);
    return (Area){box.top + 1, box.left + 2, height - 2, width - 4};
}

void canvas_cursor(Area area, int y, int x)
{
    if (y >= 0 && y < area.height) {
        cursor.y = area.top + y;
        cursor.x = area.left + MIN(x, area.width);
    }
}

void canvas_copy(const char *text)
{
    g_autofree char *encoded = g_base64_encode((const guchar *)text, strlen(text));
    g_autofree char *sequence = g_strconcat("\033]52;c;", encoded, "\a", NULL);
    send_control(sequence);
}
