/* --help, written from the commands' and screens' descriptors. */
#include "invocation.h"
#include "payops/text.h"

#define TERM_WIDTH 26
#define PAGE_WIDTH 80

static void print_entry(const char *term, const char *help)
{
    g_autofree char *visible = text_visible(help ? _(help) : "");
    g_auto(GStrv) lines = text_wrap(visible, PAGE_WIDTH - TERM_WIDTH - 4);
    if (text_width(term) > TERM_WIDTH) {
        printf("  %s\n", term);
        term = "";
    }
    for (GStrv line = lines; *line; line++)
        printf("  %-*s  %s\n", TERM_WIDTH, line == lines ? term : "", *line);
}

static void print_options(const Option *options)
{
    for (; options && options->name; options++) {
        g_autofree char *term = g_strconcat("--", options->name, options->value ? " " : NULL, options->value, NULL);
        print_entry(term, options->help);
    }
}

void help_overview(void)
{
    printf("%s\n\n%s\n", _("payops: an operations console for a payment database"), _("Usage:"));
    print_entry("payops [SCREEN [FILTER…]]", N_("Open the console"));
    print_entry("payops SCREEN list [FILTER…]", N_("Print a screen's rows"));
    print_entry("payops SCREEN show ID", N_("Print one record, with its sections"));
    print_entry("payops SCREEN ACTION ID… --reason TEXT", N_("Preview an action, ask, and act"));
    print_entry("payops SCREEN --help", N_("A screen's fields and actions"));
    printf("\n%s\n", _("Commands:"));
    for (const Command *const *command = commands; *command; command++)
        print_entry((*command)->name, (*command)->help);
    printf("\n%s\n", _("Screens:"));
    for (const Screen *const *screen = screen_all(); *screen; screen++)
        print_entry((*screen)->name, (*screen)->help);
    printf("\n%s\n", _("Options:"));
    print_options(common_options);
    print_options(console_options);
}

void help_command(const Command *command)
{
    printf("payops %s %s\n\n%s\n\n%s\n", command->name, command->usage ? command->usage : "", _(command->help),
           _("Options:"));
    print_options(command->options);
    print_options(common_options);
}

static char *action_usage(const Action *action)
{
    GString *usage = g_string_new(action->verb);
    g_string_append(usage, action->rowless ? "" : " ID…");
    for (const Field *field = action->fields; field && field->name; field++) {
        g_autofree char *option = option_of_field(field);
        g_autofree char *value = g_ascii_strup(field->name, -1);
        g_string_append_printf(usage, field->optional || field->needed ? " [--%s %s]" : " --%s %s", option, value);
    }
    return g_string_free(usage, FALSE);
}

/* Each code, and the word that screens show for it if that is another. */
static char *listed_values(const Column *column)
{
    GString *text = g_string_new(NULL);
    for (const char *const *value = column->values; *value; value++) {
        g_string_append_printf(text, "%s%s", text->len ? ", " : "", *value);
        if (column_holds_codes(column) && i18n_word_in(column->vocabulary, *value) != *value)
            g_string_append_printf(text, " (%s)", i18n_word_in(column->vocabulary, *value));
    }
    return g_string_free(text, FALSE);
}

void help_screen(const Screen *screen)
{
    g_autofree char *about = text_visible(_(screen->help));
    printf("payops %s [list [FILTER…] | show ID%s]\n\n%s\n\n%s\n", screen->name, screen->actions ? " | ACTION …" : "",
           about, _("Fields, for filters such as state:a,b amount>=100 created:today age>30m -channel:c"));
    for (const Column *column = screen->columns; column->name; column++) {
        g_autofree char *values = column->values ? listed_values(column) : NULL;
        print_entry(column->name, values ? values : *column->title ? column->title : NULL);
    }
    if (screen->actions)
        printf("\n%s\n", _("Actions, on ids or on all that a filter finds:"));
    for (const Action *action = screen->actions; action && action->verb; action++) {
        g_autofree char *usage = action_usage(action);
        print_entry(usage, action->help);
    }
    printf("\n%s\n", _("Options:"));
    print_options(list_options);
    print_options(screen->actions ? action_options : NULL);
    print_options(common_options);
}
