/* Control totals: what the rows add up to, against what the file says of itself. */
#include "payops/error.h"
#include "payops/i18n.h"
#include "reader.h"

/* No total stands in a longer line, and a profile's pattern might take very long over one. */
#define MAX_SCANNED 4096

static const TotalRule *rule_at(const Reader *reader, guint total)
{
    return &g_array_index(reader->profile->totals, TotalRule, total);
}

static guint count_of(const Reader *reader)
{
    return reader->profile->totals->len;
}

void totals_bind(Reader *reader)
{
    for (guint i = 0; i < count_of(reader); i++) {
        const TotalRule *rule = rule_at(reader, i);

        /* A total without a label or a pattern is stated by the format itself, as zero. */
        if (!rule->file)
            reader->tallies[i] = (Tally){.is_expected = rule->required, .is_stated = !rule->labels && !rule->pattern};
        reader->tallies[i].formula = formula_bind(&rule->sum, reader->present);
    }
}

gboolean totals_add(Reader *reader, const StatementLine *line, GError **error)
{
    for (guint i = 0; i < count_of(reader); i++) {
        const TotalRule *rule = rule_at(reader, i);
        Tally *tally = &reader->tallies[i];
        Decimal value = {1, 0};
        gboolean found;

        if (!(rule->kinds & 1U << line->kind))
            continue;
        if (rule->sum.count && !field_sum(reader, &tally->formula, NULL, &value, &found, error))
            return FALSE;
        if (rule->sum.count && rule->major_units && reader->profile->minor_units)
            value.scale += field_decimals(reader->profile, line->currency);
        if (!decimal_add(&tally->sum, value))
            return error_set(error, PAYOPS_ERROR_INPUT, _("The sum for \"%s\" passes 18 digits. Split the file."),
                             rule->name);
    }
    return TRUE;
}

gboolean totals_expect_file(Reader *reader, const char *name)
{
    gboolean found = FALSE;

    for (guint i = 0; i < count_of(reader); i++)
        if (unpacker_name_matches(rule_at(reader, i)->file, name))
            found = reader->tallies[i].is_expected = TRUE;
    return found;
}

static gboolean read_stated(const Reader *reader, const TotalRule *rule, Span text, Decimal *number, GError **error)
{
    NumberStyle style = reader->numbers;

    text = span_trim(text);
    Reading reading = number_read_any(text, &style, NULL, number, error);
    if (reading == READ_AMBIGUOUS) {
        style.mark = '.';
        reading = number_read_any(text, &style, NULL, number, error);
    }
    if (reading != READ_OK) {
        g_autofree char *value = span_show(text);

        g_prefix_error(error, _("control total \"%s\", value \"%s\": "), rule->name, value);
    }
    return reading == READ_OK;
}

gboolean totals_state(Reader *reader, int total, Span value, GError **error)
{
    reader->tallies[total].is_stated = TRUE;
    return read_stated(reader, rule_at(reader, (guint)total), value, &reader->tallies[total].stated, error);
}

/* The first group, less the second if there is one: a printed total often has debits and credits apart. */
static gboolean state_match(Reader *reader, guint total, const GMatchInfo *match, GError **error)
{
    g_autofree char *first = g_match_info_fetch(match, 1);
    g_autofree char *second = g_match_info_fetch(match, 2);
    Decimal less = {0};

    if (!totals_state(reader, (int)total, span_of(first ? first : ""), error) ||
        (second && *second && !read_stated(reader, rule_at(reader, total), span_of(second), &less, error)))
        return FALSE;
    less.digits = -less.digits;
    return decimal_add(&reader->tallies[total].stated, less) ||
           error_set(error, PAYOPS_ERROR_INPUT, _("An amount may have at most 18 digits."));
}

gboolean totals_scan(Reader *reader, Span text, GError **error)
{
    g_autofree char *line = g_utf8_make_valid(text.text, (gssize)MIN(text.length, MAX_SCANNED));

    for (guint i = 0; i < count_of(reader); i++) {
        const Tally *tally = &reader->tallies[i];
        g_autoptr(GMatchInfo) match = NULL;

        if (rule_at(reader, i)->pattern && tally->is_expected && !tally->is_stated &&
            g_regex_match(rule_at(reader, i)->pattern, line, 0, &match) && !state_match(reader, i, match, error))
            return FALSE;
    }
    return TRUE;
}

gboolean totals_find_labels(const Reader *reader, const Span *cells, int count, int *totals_of_cells)
{
    gboolean found = FALSE;

    for (int cell = 0; cell < count; cell++) {
        g_autofree char *key = span_fold(cells[cell]);

        totals_of_cells[cell] = -1;
        for (guint i = 0; *key && i < count_of(reader); i++) {
            const TotalRule *rule = rule_at(reader, i);

            if (rule->labels && g_strv_contains((const char *const *)rule->labels, key)) {
                totals_of_cells[cell] = (int)i;
                found |= rule->required;
            }
        }
    }
    return found;
}

static char *decimal_text(Decimal number)
{
    char text[64];
    int length = g_snprintf(text, sizeof text, "%0*" G_GINT64_FORMAT, number.scale + 1, ABS(number.digits));

    return g_strdup_printf("%s%.*s%s%s", number.digits < 0 ? "-" : "", length - number.scale, text,
                           number.scale ? "." : "", text + length - number.scale);
}

static gboolean check(const Reader *reader, const TotalRule *rule, const Tally *tally, GError **error)
{
    Decimal difference = {-tally->stated.digits, tally->stated.scale};

    if (!tally->is_stated)
        return !tally->is_expected ||
               error_set(error, PAYOPS_ERROR_INPUT,
                         _("The control total \"%s\" is missing, so the file may be cut off. Download it again."),
                         rule->name);
    /* Layouts share a summary, which may name a column that this one lacks. */
    if (rule->labels && rule->sum.count && !tally->formula.count)
        return TRUE;
    if (rule->sum.count && !tally->formula.count && reader->facts.lines > 0) {
        g_autofree char *names = formula_missing(&rule->sum, &reader->profile->columns, reader->present);

        return error_set(error, PAYOPS_ERROR_INPUT,
                         _("The control total \"%s\" needs the column %s. Export the file with it."), rule->name,
                         names);
    }
    if (decimal_add(&difference, tally->sum) && difference.digits == 0)
        return TRUE;
    g_autofree char *stated = decimal_text(tally->stated);
    g_autofree char *sum = decimal_text(tally->sum);
    return error_set(error, PAYOPS_ERROR_INPUT,
                     _("The control total \"%s\" should be %s, but the rows come to %s. The file is cut off or was "
                       "edited: download it again."),
                     rule->name, stated, sum);
}

gboolean totals_check(Reader *reader, gboolean whole, GError **error)
{
    for (guint i = 0; i < count_of(reader) && !reader->seeking; i++)
        if ((rule_at(reader, i)->file != NULL) == whole &&
            !check(reader, rule_at(reader, i), &reader->tallies[i], error))
            return FALSE;
    return TRUE;
}
