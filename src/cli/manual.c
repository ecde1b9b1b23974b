/* The man page: packaging/payops.1.in, with each line @NAME@ replaced by what the descriptors say. */
#include "invocation.h"
#include "payops/embedded.h"
#include "payops/version.h"
#include "pen.h"

/* One line of roff that shows `text` as it is. In `font` B, placeholders are italic. */
static void print_line(const char *text, char font)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        const char *escape = c == '\\'     ? "\\e"
                             : c == '-'    ? "\\-"
                             : c == '\''   ? "\\(aq"
                             : c == '`'    ? "\\(ga"
                             : c == 0x2026 ? "..."
                                           : NULL;
        if (escape)
            g_string_append(line, escape);
        else
            g_string_append_printf(line, c < 0x80 ? "%c" : "\\[u%04X]", c);
    }
    g_autoptr(GRegex) placeholder = g_regex_new("\\b[A-Z][A-Z_]+\\b", 0, 0, NULL);
    g_autofree char *marked = g_regex_replace(placeholder, line->str, -1, 0, "\\\\fI\\0\\\\fB", 0, NULL);
    printf("\\f%c%s\\fR\n", font, font == 'B' ? marked : line->str);
}

static void print_text(const char *text)
{
    puts(".PP");
    print_line(text, 'R');
}

static void print_usage(const char *usage)
{
    puts(".PP");
    print_line(usage, 'B');
}

static void print_entry(const char *term, const char *meaning)
{
    puts(".TP 20");
    print_line(term, 'B');
    print_line(meaning, 'R');
}

static const Pen pen = {print_usage, print_text, print_entry};

static void print_commands(void)
{
    for (const Command *const *command = commands; *command; command++) {
        printf(".SS \"%s\"\n", (*command)->name);
        describe_command(&pen, *command);
    }
}

static void print_screens(void)
{
    for (const Screen *const *screen = screen_all(); *screen; screen++) {
        printf(".SS \"%s\"\n", (*screen)->name);
        describe_screen(&pen, *screen);
    }
}

void manual_print(void)
{
    g_auto(GStrv) lines = g_strsplit(embedded_text("packaging/payops.1.in"), "\n", 0);
    for (GStrv line = lines; *line; line++) {
        if (g_str_equal(*line, "@TITLE@"))
            puts(".TH PAYOPS 1 \"\" \"payops " PAYOPS_VERSION "\" \"User Commands\"");
        else if (g_str_equal(*line, "@USAGE@"))
            describe_usage(&pen);
        else if (g_str_equal(*line, "@COMMON_OPTIONS@"))
            describe_options(&pen, common_options);
        else if (g_str_equal(*line, "@CONSOLE_OPTIONS@"))
            describe_options(&pen, console_options);
        else if (g_str_equal(*line, "@LIST_OPTIONS@"))
            describe_options(&pen, list_options);
        else if (g_str_equal(*line, "@SHOW_OPTIONS@"))
            describe_options(&pen, show_options);
        else if (g_str_equal(*line, "@ACTION_OPTIONS@"))
            describe_options(&pen, action_options);
        else if (g_str_equal(*line, "@COMMANDS@"))
            print_commands();
        else if (g_str_equal(*line, "@SCREENS@"))
            print_screens();
        else if (**line)
            puts(*line);
    }
}
