/* --help and --version on a terminal. */
#include "invocation.h"
#include "payops/install.h"
#include "payops/text.h"
#include "payops/version.h"
#include "pen.h"

#define TERM_WIDTH 26
#define PAGE_WIDTH 80

/* The first line follows `lead`, which is `indent` columns wide, and the others stand under it. */
static void print_wrapped(const char *lead, int indent, const char *text)
{
    g_autofree char *visible = text_visible(text);
    g_auto(GStrv) lines = text_wrap(visible, PAGE_WIDTH - indent);
    printf("%s%s\n", lead, *lines);
    for (GStrv line = lines + 1; *line; line++)
        printf("%*s%s\n", indent, "", *line);
}

/* Breaks only before an option, so that each stays with its value. */
static void print_usage_at(int indent, const char *usage)
{
    g_autofree char *visible = text_visible(usage);
    g_auto(GStrv) parts = g_regex_split_simple(" (?=\\[?--)", visible, 0, 0);
    int column = indent + text_width(*parts);
    printf("%*s%s", indent, "", *parts);
    for (GStrv part = parts + 1; *part; part++) {
        if (column + 1 + text_width(*part) > PAGE_WIDTH) {
            column = indent + 3;
            printf("\n%*s", column, "");
        }
        printf(" %s", *part);
        column += 1 + text_width(*part);
    }
    putchar('\n');
}

static void print_usage(const char *usage)
{
    print_usage_at(0, usage);
}

static void print_text(const char *text)
{
    print_wrapped("\n", 0, text);
}

static void print_entry(const char *term, const char *meaning)
{
    gboolean fits = text_width(term) <= TERM_WIDTH;
    if (!fits)
        print_usage_at(2, term);
    g_autofree char *padded = text_fit(fits ? term : "", TERM_WIDTH, FALSE);
    g_autofree char *lead = g_strconcat("  ", padded, "  ", NULL);
    print_wrapped(lead, TERM_WIDTH + 4, meaning);
}

static const Pen pen = {print_usage, print_text, print_entry};

static void print_options(const char *heading, const Option *options)
{
    print_text(heading);
    describe_options(&pen, options);
}

static void print_common_options(void)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (const Option *option = common_options; option->name; option++)
        g_string_append_printf(names, "%s--%s", names->len ? ", " : "", option->name);
    g_autofree char *text = g_strdup_printf(_("Also, as `payops --help` describes: %s"), names->str);
    print_text(text);
}

/* Those that begin with `first`, or all if it is NULL. */
static void print_commands(const char *first)
{
    guint count = 0;
    for (const Command *const *command = commands; *command; command++) {
        if (first && !command_under(*command, first))
            continue;
        if (!count++)
            print_text(_("Commands:"));
        print_entry((*command)->name, _((*command)->help));
    }
}

void help_version(void)
{
    printf("payops " PAYOPS_VERSION " (schema version %d)\n", install_version());
}

void help_overview(void)
{
    puts(_("payops: an operations console for a payment database"));
    print_text(_("Usage:"));
    describe_usage(&pen);
    print_commands(NULL);
    print_text(_("Screens:"));
    for (const Screen *const *screen = screen_all(); *screen; screen++) {
        if (screen != screen_all() && screen[-1]->group != (*screen)->group)
            putchar('\n');
        print_entry((*screen)->name, _((*screen)->help));
    }
    print_options(_("Options:"), common_options);
    describe_options(&pen, console_options);
    print_text(_("The exit status is 0 when done, 1 when failed or refused, and 2 for wrong usage. "
                 "`man payops` has the whole reference."));
}

void help_group(const char *first)
{
    printf("payops %s COMMAND …\n", first);
    print_commands(first);
}

void help_command(const Command *command)
{
    describe_command(&pen, command);
    print_common_options();
}

void help_screen(const Screen *screen)
{
    describe_screen(&pen, screen);
    print_commands(screen->name);
    if (!screen->is_overview) {
        print_options(_("Options of list:"), list_options);
        print_options(_("Options of show:"), show_options);
    }
    if (screen->actions)
        print_options(_("Options of every action:"), action_options);
    print_common_options();
}

void help_action(const Screen *screen, const Action *action)
{
    g_autofree char *own = action_usage(action);
    g_autofree char *usage = g_strjoin(" ", "payops", screen->name, own, "--reason TEXT", NULL);
    print_usage(usage);
    print_text(_(action->help));
    print_text(_("Options:"));
    for (const Field *field = action->fields; field && field->name; field++)
        describe_field(&pen, field);
    describe_options(&pen, action_options);
    print_common_options();
}
