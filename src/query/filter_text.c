/* Writing, editing and completing a filter's text. */
#include <string.h>

#include "filter_syntax.h"
#include "payops/sort.h"

char *filter_without(const char *text, const char *field)
{
    GString *kept = g_string_new(NULL);
    for (const char *at = text; *at;) {
        const char *start = at;
        const char *rest = NULL;
        gboolean is_range = FALSE;
        g_autofree char *name = filter_leading_name(at += strspn(at, BLANKS), &rest);
        g_auto(GStrv) values = filter_read_values(&at, &is_range, NULL);
        at += values ? 0 : strlen(at);
        if (g_strcmp0(name, field) != 0)
            g_string_append_len(kept, start, at - start);
    }
    return g_strstrip(g_string_free(kept, FALSE));
}

static void append_quoted(GString *text, const char *value)
{
    g_autoptr(GString) escaped = g_string_new(value);
    g_string_replace(escaped, "\"", "\"\"", 0);
    g_string_append_printf(text, "\"%s\"", escaped->str);
}

char *filter_term(const char *field, const char *value)
{
    GString *text = g_string_new(field);
    g_string_append_c(text, ':');
    if (strpbrk(value, BLANKS ",\"<>=") || strstr(value, ".."))
        append_quoted(text, value);
    else
        g_string_append(text, value);
    return g_string_free(text, FALSE);
}

char *filter_join(const Listing *listing, const char *const *words)
{
    GString *text = g_string_new(NULL);
    for (; *words; words++) {
        const char *space = strchr(*words, ' ');
        const char *value = NULL;
        g_autofree char *name = filter_leading_name(*words, &value);
        if (text->len)
            g_string_append_c(text, ' ');
        /* One argument may hold a whole filter, or one term whose value has a space. */
        const char *next = space ? space + strspn(space, " ") : NULL;
        if (name && next && !strchr(*words, '"') && !filter_is_term(listing, next) &&
            !g_str_has_prefix(next, SORT_FIELD ":")) {
            filter_read_operator(&value);
            g_string_append_len(text, *words, value - *words);
            append_quoted(text, value);
        } else {
            g_string_append(text, *words);
        }
    }
    return g_string_free(text, FALSE);
}

GStrv filter_complete(const Listing *listing, const char *text)
{
    const char *word = strrchr(text, ' ') ? strrchr(text, ' ') + 1 : text;
    const char *partial = NULL;
    g_autofree char *name = filter_leading_name(word, &partial);
    g_auto(GStrv) fields = filter_field_names(listing);
    g_auto(GStrv) values = NULL;
    const char *const *choices = (const char *const *)fields;
    g_auto(GStrv) sorts = g_strcmp0(name, SORT_FIELD) == 0 ? sort_choices(listing) : NULL;
    if (sorts) {
        choices = (const char *const *)sorts;
        filter_read_operator(&partial);
    } else if (name) {
        const Column *column = filter_field(listing, name);
        static const char *const days[] = {"today", "yesterday", NULL};
        static const char *const flags[] = {"yes", "no", NULL};
        ColumnType type = column ? column->type : COLUMN_TEXT;
        choices = type == COLUMN_FLAG ? flags : type == COLUMN_TIME || type == COLUMN_DATE ? days : NULL;
        values = column && column->values ? filter_shown_values(column, column->values) : NULL;
        choices = values ? (const char *const *)values : choices;
        filter_read_operator(&partial);
        partial = strrchr(partial, ',') ? strrchr(partial, ',') + 1 : partial;
    } else {
        partial = word + (*word == '-');
    }
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    for (; choices && *choices; choices++) {
        g_autofree char *whole = g_strdup_printf("%.*s%s%s", (int)(partial - text), text, *choices, name ? "" : ":");
        /* Until a letter is typed, each code is offered once, as it is shown. */
        gboolean is_twin = values && !*partial && column_holds_codes(filter_field(listing, name)) &&
                           i18n_word_in(filter_field(listing, name)->vocabulary, *choices) != *choices;
        if (g_str_has_prefix(*choices, partial) && !is_twin)
            g_strv_builder_add(found, whole);
    }
    return g_strv_builder_end(found);
}
