/* From a filter's text to its terms. */
#include <string.h>

#include "filter_syntax.h"
#include "payops/error.h"
#include "payops/saved.h"
#include "payops/sort.h"
#include "payops/text.h"

/* What the keys : and , give under a Chinese input method. */
#define WIDE_COLON "："
#define WIDE_COMMA "，"

static const Column *age_column(const Listing *listing)
{
    const Column *found = NULL;
    for (const Column *column = listing->columns; column->name; column++) {
        if (column->type == COLUMN_AGE)
            return column;
        if (column->type == COLUMN_TIME && !found)
            found = column;
    }
    return found;
}

char *filter_short_name(const char *column)
{
    gboolean suffixed = g_str_has_suffix(column, "_at") || g_str_has_suffix(column, "_id");
    return g_strndup(column, strlen(column) - (suffixed ? 3 : 0));
}

const Column *filter_field(const Listing *listing, const char *name)
{
    const Column *found = column_find(listing->columns, name);
    for (const Column *column = listing->columns; column->name && !found; column++) {
        g_autofree char *typed = filter_short_name(column->name);
        if (g_str_equal(typed, name))
            found = column;
    }
    return !found && g_str_equal(name, "age") ? age_column(listing) : found;
}

GStrv filter_field_names(const Listing *listing)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const Column *column = listing->columns; column->name; column++) {
        g_autofree char *name = filter_short_name(column->name);
        g_strv_builder_add(names, filter_field(listing, name) == column ? name : column->name);
    }
    if (age_column(listing))
        g_strv_builder_add(names, "age");
    g_strv_builder_add(names, SORT_FIELD);
    return g_strv_builder_end(names);
}

/* A team's own columns may be named in any script. */
static gboolean is_in_name(const char *byte)
{
    return g_ascii_isalnum(*byte) || *byte == '_' || ((guchar)*byte >= 0x80 && !g_str_has_prefix(byte, WIDE_COLON));
}

char *filter_leading_name(const char *word, const char **rest)
{
    word += *word == '-';
    gsize length = 0;
    while (!g_ascii_isdigit(*word) && is_in_name(word + length))
        length++;
    *rest = word + length;
    return length && **rest && (strchr(":=<>", **rest) || g_str_has_prefix(*rest, WIDE_COLON)) ? g_strndup(word, length)
                                                                                               : NULL;
}

gboolean filter_is_term(const Listing *listing, const char *word)
{
    const char *rest = NULL;
    g_autofree char *name = filter_leading_name(word, &rest);
    return *word == SAVED_SIGN || (name && filter_field(listing, name));
}

GStrv filter_read_values(const char **cursor, gboolean *is_range, GError **error)
{
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    g_autoptr(GString) value = g_string_new(NULL);
    gboolean quoted = FALSE;
    const char *at = *cursor;
    for (; *at && (quoted || !g_ascii_isspace(*at)); at++) {
        gboolean range = !quoted && g_str_has_prefix(at, "..");
        if (quoted && g_str_has_prefix(at, "\"\"")) {
            g_string_append_c(value, *at++);
        } else if (*at == '"') {
            quoted = !quoted;
        } else if (range || (!quoted && *at == ',')) {
            g_strv_builder_add(values, value->str);
            g_string_truncate(value, 0);
            *is_range |= range;
            at += range;
        } else {
            g_string_append_c(value, *at);
        }
    }
    if (quoted) {
        error_set(error, PAYOPS_ERROR_USAGE, _("A quote in the filter is never closed."));
        return NULL;
    }
    *cursor = at;
    g_strv_builder_add(values, value->str);
    return g_strv_builder_end(values);
}

Test filter_read_operator(const char **cursor)
{
    const char *at = *cursor + (g_str_has_prefix(*cursor, WIDE_COLON) ? strlen(WIDE_COLON) : **cursor == ':');
    int sign = *at == '<' || *at == '>' ? *at++ : '\0';
    gboolean equal = *at == '=';
    *cursor = at + equal;
    if (sign == '<')
        return equal ? TEST_AT_MOST : TEST_BELOW;
    if (sign == '>')
        return equal ? TEST_AT_LEAST : TEST_ABOVE;
    return TEST_IS;
}

static gboolean refuse_unknown(const char *problem, const char *word, const char *const *known, GError **error)
{
    const char *nearest = text_nearest(word, known);
    g_autofree char *all = g_strjoinv(", ", (GStrv)known);
    if (nearest)
        return error_set(error, PAYOPS_ERROR_USAGE, _("%s Did you mean %s?"), problem, nearest);
    return error_set(error, PAYOPS_ERROR_USAGE, _("%s Use one of: %s."), problem, all);
}

GStrv filter_shown_values(const Column *column, const char *const *values)
{
    g_autoptr(GStrvBuilder) shown = g_strv_builder_new();
    for (const char *const *value = values; *value && column_holds_codes(column); value++)
        if (i18n_word_in(column->vocabulary, *value) != *value)
            g_strv_builder_add(shown, i18n_word_in(column->vocabulary, *value));
    g_strv_builder_addv(shown, (const char **)values);
    return g_strv_builder_end(shown);
}

/* People may type a code as they see it. A source's own kinds may be those very words, so they are sought too. */
static void read_codes(Term *term)
{
    gboolean is_open = term->column->type == COLUMN_CODE && !term->column->values && term->test == TEST_IS;
    g_autoptr(GStrvBuilder) codes = g_strv_builder_new();
    g_autofree char *joined = g_strjoinv(WIDE_COMMA, term->values);
    g_auto(GStrv) typed =
        term->test == TEST_IS && *joined ? g_strsplit(joined, WIDE_COMMA, 0) : g_strdupv(term->values);
    for (GStrv value = typed; *value; value++) {
        const char *code = i18n_code(term->column->vocabulary, *value);
        g_strv_builder_add(codes, code);
        if (is_open && code != *value)
            g_strv_builder_add(codes, *value);
    }
    g_strfreev(term->values);
    term->values = g_strv_builder_end(codes);
}

static gboolean check_values(const Listing *listing, const Term *term, const char *name, GError **error)
{
    guint count = g_strv_length(term->values);
    if (term->test == TEST_BETWEEN)
        return (count == 2 && (*term->values[0] || *term->values[1])) ||
               error_set(error, PAYOPS_ERROR_USAGE, _("Write a range as %s:FROM..TO."), name);
    if (count > 1 && column_holds_money(term->column))
        return error_set(error, PAYOPS_ERROR_USAGE, _("Write an amount without commas, as in %s:1280.50."), name);
    if (count > 1 && term->test != TEST_IS)
        return error_set(error, PAYOPS_ERROR_USAGE, _("Compare %s with one value."), name);
    for (GStrv value = term->values; *value; value++) {
        if (!**value)
            return error_set(error, PAYOPS_ERROR_USAGE, _("The filter on %s lacks a value."), name);
        if (!term->column->values || g_strv_contains(term->column->values, *value))
            continue;
        g_autofree char *problem = g_strdup_printf(_("\"%s\" is no %s of %s."), *value, name, listing->screen->name);
        g_auto(GStrv) known = filter_shown_values(term->column, term->column->values);
        return refuse_unknown(problem, *value, (const char *const *)known, error);
    }
    return TRUE;
}

static void term_free(void *data)
{
    g_strfreev(((Term *)data)->values);
    g_free(data);
}

static gboolean read_sort(const Listing *listing, const char **cursor, Term *term, GError **error)
{
    gboolean is_range = FALSE;
    gboolean is_plain = filter_read_operator(cursor) == TEST_IS && !term->negated;
    term->test = TEST_SORT;
    term->values = filter_read_values(cursor, &is_range, error);
    if (!term->values)
        return FALSE;
    g_auto(GStrv) choices = sort_choices(listing);
    g_autofree char *all = g_strjoinv(", " SORT_FIELD ":", choices);
    return (is_plain && !term->values[1] && g_strv_contains((const char *const *)choices, *term->values)) ||
           error_set(error, PAYOPS_ERROR_USAGE, _("The screen %s offers these orders: sort:%s."), listing->screen->name,
                     all);
}

const char *filter_sort(const GPtrArray *terms)
{
    const char *choice = NULL;
    for (guint i = 0; i < terms->len; i++)
        if (((Term *)terms->pdata[i])->test == TEST_SORT)
            choice = *((Term *)terms->pdata[i])->values;
    return choice;
}

static gboolean read_term(const Listing *listing, const char *name, const char **cursor, Term *term, GError **error)
{
    if (g_str_equal(name, SORT_FIELD))
        return read_sort(listing, cursor, term, error);
    term->column = filter_field(listing, name);
    if (!term->column) {
        g_auto(GStrv) names = filter_field_names(listing);
        g_autofree char *problem =
            g_strdup_printf(_("The screen %s has no field \"%s\"."), listing->screen->name, name);
        return refuse_unknown(problem, name, (const char *const *)names, error);
    }
    gboolean is_range = FALSE;
    term->by_age = g_str_equal(name, "age") && term->column == age_column(listing);
    term->test = filter_read_operator(cursor);
    term->values = filter_read_values(cursor, &is_range, error);
    if (is_range && term->test == TEST_IS)
        term->test = TEST_BETWEEN;
    if (term->values && column_holds_codes(term->column))
        read_codes(term);
    return term->values && check_values(listing, term, name, error);
}

GPtrArray *filter_parse(const Listing *listing, const char *text, GError **error)
{
    if (!g_utf8_validate(text, -1, NULL) || g_utf8_strlen(text, -1) > FILTER_MAX_LENGTH) {
        error_set(error, PAYOPS_ERROR_USAGE, _("A filter is at most %d characters of UTF-8."), FILTER_MAX_LENGTH);
        return NULL;
    }
    g_autoptr(GPtrArray) terms = g_ptr_array_new_with_free_func(term_free);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (const char *at = text; *(at += strspn(at, BLANKS));) {
        const char *rest = NULL;
        g_autofree char *name = filter_leading_name(at, &rest);
        if (name) {
            Term *term = g_new0(Term, 1);
            g_ptr_array_add(terms, term);
            term->negated = *at == '-';
            at = rest;
            if (!read_term(listing, name, &at, term, error))
                return NULL;
            continue;
        }
        gboolean is_range = FALSE;
        g_auto(GStrv) values = filter_read_values(&at, &is_range, error);
        if (!values)
            return NULL;
        for (GStrv value = values; *value; value++)
            if (**value)
                g_strv_builder_add(words, *value);
    }
    Term bare = {.test = TEST_WORD, .values = g_strv_builder_end(words)};
    if (*bare.values)
        g_ptr_array_add(terms, g_memdup2(&bare, sizeof bare));
    else
        g_strfreev(bare.values);
    return g_steal_pointer(&terms);
}
