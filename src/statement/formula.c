#include "formula.h"

#include "payops/error.h"
#include "payops/i18n.h"
#include "span.h"

int columns_find(const NamedColumns *columns, const char *key)
{
    for (int i = 0; i < columns->count; i++)
        if (g_str_equal(columns->at[i].key, key))
            return i;
    return -1;
}

int columns_add(NamedColumns *columns, const char *name, GError **error)
{
    g_autofree char *key = columns->exact ? g_strdup(name) : span_fold(span_of(name));
    int found = columns_find(columns, key);

    if (found >= 0)
        return found;
    if (!*key)
        error_set(error, PAYOPS_ERROR_INPUT, _("A column's name is missing."));
    else if (columns->closed)
        error_set(error, PAYOPS_ERROR_INPUT, _("There is no field \"%s\". Give its place under [fields]."), name);
    else if (columns->count == MAX_PROFILE_COLUMNS)
        error_set(error, PAYOPS_ERROR_INPUT, _("A profile may name at most %d columns."), MAX_PROFILE_COLUMNS);
    else {
        columns->at[columns->count] = (NamedColumn){.name = g_strdup(name), .key = g_steal_pointer(&key)};
        return columns->count++;
    }
    return -1;
}

void columns_clear(NamedColumns *columns)
{
    for (int i = 0; i < columns->count; i++) {
        g_free(columns->at[i].name);
        g_free(columns->at[i].key);
    }
    columns->count = 0;
}

static const char *skip_spaces(const char *at)
{
    return at + strspn(at, " \t");
}

/* An operator stands between spaces, so that "Sub-total" is a name. */
static gboolean is_operator(const char *at)
{
    return at[0] == ' ' && at[1] && strchr("|+-", at[1]) && (at[2] == ' ' || !at[2]);
}

static char *take_name(const char **cursor)
{
    const char *start = *cursor;
    const char *end = *start == '"' ? strchr(start + 1, '"') : NULL;

    if (end) {
        *cursor = end + 1;
        return g_strndup(start + 1, (gsize)(end - start - 1));
    }
    for (end = start; *end && !is_operator(end);)
        end++;
    *cursor = end;
    return g_strchomp(g_strndup(start, (gsize)(end - start)));
}

gboolean formula_parse(Formula *formula, const char *text, NamedColumns *columns, GError **error)
{
    const char *at = text;
    char sign = '|';

    formula->count = 0;
    while (sign) {
        gboolean negative = sign == '-';

        at = skip_spaces(at);
        if (sign == '|' && *at == '-') {
            negative = TRUE;
            at = skip_spaces(at + 1);
        }
        g_autofree char *name = take_name(&at);
        int column = columns_add(columns, name, error);
        if (column < 0)
            return FALSE;
        if (formula->count == MAX_TERMS)
            return error_set(error, PAYOPS_ERROR_INPUT, _("A formula may name at most %d columns."), MAX_TERMS);
        at = skip_spaces(at);
        sign = *at++;
        if (sign && !strchr("|+-", sign))
            return error_set(error, PAYOPS_ERROR_INPUT, _("Only |, + or - may follow the name \"%s\"."), name);
        formula->terms[formula->count++] = (Term){(guint8)column, (guint8)negative, !sign || sign == '|'};
    }
    return TRUE;
}

gboolean formula_has_arithmetic(const Formula *formula)
{
    for (int i = 0; i < formula->count; i++)
        if (formula->terms[i].negative || !formula->terms[i].ends_choice)
            return TRUE;
    return FALSE;
}

Formula formula_bind(const Formula *formula, const gboolean *present)
{
    Formula bound = {0};
    int taken = 0;
    gboolean whole = TRUE;

    for (int i = 0; i < formula->count; i++) {
        Term term = formula->terms[i];

        whole = whole && present[term.column];
        bound.terms[taken++] = term;
        if (term.ends_choice) {
            bound.count = taken = whole ? taken : bound.count;
            whole = TRUE;
        }
    }
    return bound;
}

char *formula_missing(const Formula *formula, const NamedColumns *columns, const gboolean *present)
{
    GString *names = g_string_new(NULL);

    for (int i = 0; i < formula->count; i++) {
        int column = formula->terms[i].column;

        if (!present[column])
            g_string_append_printf(names, "%s\"%s\"", names->len ? " / " : "", columns->at[column].name);
    }
    return g_string_free(names, FALSE);
}
