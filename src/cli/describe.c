/* What --help and the man page both say of the commands and screens. */
#include "invocation.h"
#include "payops/filter.h"
#include "payops/sort.h"
#include "pen.h"

void describe_usage(const Pen *pen)
{
    pen->entry("payops demo", _("Try it, on a private database"));
    pen->entry("payops [SCREEN [FILTER…]]", _("Open the console"));
    pen->entry("payops SCREEN list [FILTER…]", _("Print a screen's rows"));
    pen->entry("payops SCREEN show ID", _("Print one record, with its sections"));
    pen->entry("payops SCREEN ACTION ID… --reason TEXT", _("Preview an action, ask, and act"));
    pen->entry("payops COMMAND …", _("Run one of the commands below"));
    pen->entry("payops help COMMAND|SCREEN [ACTION]", _("Its options, fields and actions"));
}

/* Adds the values, if there are any, to what is said. */
static void describe_choice(const Pen *pen, const char *term, const char *meaning, const char *const *values)
{
    g_autofree char *listed = values ? g_strjoinv(", ", (GStrv)values) : NULL;
    g_autofree char *whole = g_strjoin(": ", meaning, listed, NULL);
    pen->entry(term, whole);
}

void describe_options(const Pen *pen, const Option *options)
{
    for (; options && options->name; options++) {
        g_autofree char *term = g_strconcat("--", options->name, options->value ? " " : NULL, options->value, NULL);
        describe_choice(pen, term, _(options->help), options->values);
    }
}

void describe_command(const Pen *pen, const Command *command)
{
    g_autofree char *usage = g_strjoin(" ", "payops", command->name, command->usage, NULL);
    pen->usage(g_strchomp(usage));
    pen->text(_(command->help));
    if (command->options && command->options->name)
        pen->text(_("Options:"));
    describe_options(pen, command->options);
}

static char *field_usage(const Field *field)
{
    g_autofree char *option = option_of_field(field);
    g_autofree char *value = g_ascii_strup(field->name, -1);
    return g_strconcat("--", option, " ", value, NULL);
}

char *action_usage(const Action *action)
{
    GString *usage = g_string_new(action->verb);
    g_string_append(usage, action->rowless ? "" : " ID…");
    for (const Field *field = action->fields; field && field->name; field++) {
        g_autofree char *option = field_usage(field);
        g_string_append_printf(usage, field->optional || field->needed ? " [%s]" : " %s", option);
    }
    return g_string_free(usage, FALSE);
}

void describe_field(const Pen *pen, const Field *field)
{
    g_autofree char *term = field_usage(field);
    g_autofree char *cases = field->needed ? g_strjoinv("|", (GStrv)field->needed + 1) : NULL;
    g_autofree char *other = field->needed ? option_of_field(&(Field){field->needed[0]}) : NULL;
    g_autofree char *meaning =
        cases ? g_strdup_printf(_("%s, for --%s %s"), _(field->title), other, cases) : g_strdup(_(field->title));
    g_autofree char *hinted =
        field->hint && !field->values ? g_strdup_printf(_("%s: %s"), meaning, _(field->hint)) : NULL;
    describe_choice(pen, term, hinted ? hinted : meaning, field->values);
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

static char *column_meaning(const Column *column)
{
    if (column->values)
        return listed_values(column);
    const char *title = *column->title ? _(column->title) : column->name;
    if (column->type == COLUMN_FLAG)
        return g_strconcat(title, ": yes, no", NULL);
    return column_holds_times(column) ? g_strdup_printf(_("%s: a day or a time"), title) : g_strdup(title);
}

static void describe_filters(const Pen *pen, const Screen *screen)
{
    g_autofree char *needs = screen->needs ? g_strjoinv(", ", (GStrv)screen->needs) : NULL;
    g_autofree char *note = needs ? g_strdup_printf(_("Its list needs a filter on one of: %s"), needs) : NULL;
    if (note)
        pen->text(note);
    pen->text(_("Fields, as in FIELD:a,b FIELD>=100 FIELD:FROM..TO -FIELD:a"));
    for (const Column *column = screen->columns; column->name; column++) {
        g_autofree char *meaning = column_meaning(column);
        pen->entry(column->name, meaning);
    }
    Listing listing = listing_declared(screen);
    if (!column_find(screen->columns, "age") && filter_field(&listing, "age"))
        pen->entry("age", _("How old it is, as in age>30m; also s, h, d and w"));
    g_auto(GStrv) sorts = screen->keys ? sort_choices(&listing) : NULL;
    if (sorts)
        describe_choice(pen, SORT_FIELD, _("The order"), (const char *const *)sorts);
}

Listing listing_declared(const Screen *screen)
{
    return (Listing){screen, (Column *)screen->columns, (const char **)screen->keys};
}

void describe_screen(const Pen *pen, const Screen *screen)
{
    const char *forms = screen->is_overview ? " [show]"
                        : screen->actions   ? " [FILTER… | list [FILTER…] | show ID | ACTION …]"
                                            : " [FILTER… | list [FILTER…] | show ID]";
    g_autofree char *usage = g_strconcat("payops ", screen->name, forms, NULL);
    pen->usage(usage);
    pen->text(_(screen->help));
    if (!screen->is_overview)
        describe_filters(pen, screen);
    if (screen->actions)
        pen->text(_("Actions, on ids or on all that a filter finds:"));
    for (const Action *action = screen->actions; action && action->verb; action++) {
        g_autofree char *term = action_usage(action);
        g_autoptr(GString) meaning = g_string_new(_(action->help));
        for (const Field *field = action->fields; field && field->name; field++) {
            g_autofree char *name = g_ascii_strup(field->name, -1);
            g_autofree char *values = field->values ? g_strjoinv(", ", (GStrv)field->values) : NULL;
            if (values)
                g_string_append_printf(meaning, ". %s: %s", name, values);
        }
        pen->entry(term, meaning->str);
    }
}
