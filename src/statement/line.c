/* From a row's cells to a uniform line. */
#include "payops/error.h"
#include "payops/i18n.h"
#include "reader.h"

static gboolean refuse_lacking(const Reader *reader, const Formula *formula, LineField field, GError **error)
{
    g_autofree char *names = formula_missing(formula, &reader->profile->columns, reader->present);

    return error_set(error, PAYOPS_ERROR_INPUT,
                     _("There is no column %s, which the profile %s reads as %s. Check that the file is in this "
                       "profile's format, and export it with that column."),
                     names, reader->profile->name, field_names[field]);
}

static gboolean covers(const Reader *reader, LineKind kind)
{
    Coverage coverage = reader->profile->covers[kind];

    return (coverage.column < 0 || reader->present[coverage.column]) != coverage.negated;
}

gboolean line_bind(Reader *reader, gboolean everything, GError **error)
{
    const Profile *profile = reader->profile;

    for (int column = 0; column < profile->columns.count; column++) {
        reader->cells[column] = SPAN_NONE;
        reader->present[column] |= everything;
    }
    for (LineField field = 0; field < FIELD_COUNT; field++) {
        const Formula *common = &profile->common[field];

        if (!(profile->optional & BIT(field)) && common->count && !formula_bind(common, reader->present).count)
            return refuse_lacking(reader, common, field, error);
    }
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        reader->lacking[kind] = 0;
        for (LineField field = 0; field < FIELD_COUNT; field++) {
            reader->formulas[kind][field] = formula_bind(&profile->of_kind[kind][field], reader->present);
            if (profile->of_kind[kind][field].count && !reader->formulas[kind][field].count)
                reader->lacking[kind] |= BIT(field) & ~profile->optional;
        }
    }
    reader->facts.covers_payments |= covers(reader, LINE_PAYMENT);
    reader->facts.covers_refunds |= covers(reader, LINE_REFUND);
    reader->facts.covers_payouts |= covers(reader, LINE_PAYOUT);
    totals_bind(reader);
    return TRUE;
}

static gboolean refuse(const Reader *reader, const Formula *formula, const char *reason, GError **error)
{
    g_set_error_literal(error, PAYOPS_ERROR, PAYOPS_ERROR_INPUT, reason);
    return field_blame(reader, field_column(reader, formula), error);
}

/* A kind or status. Where it may be absent it is the first: a payment, a success. */
static gboolean read_word(Reader *reader, const Formula *formulas, LineField field, int *meaning, GError **error)
{
    gboolean is_kind = field == FIELD_KIND;
    const Vocabulary *vocabulary = is_kind ? &reader->profile->kinds : &reader->profile->statuses;
    Span word = field_text(reader, &formulas[field]);

    if (word.length > 0)
        *meaning = vocabulary_meaning(vocabulary, is_kind ? &reader->kinds : &reader->statuses, word);
    else
        *meaning = !formulas[field].count || reader->profile->optional & BIT(field) ? 0 : WORD_UNKNOWN;
    if (*meaning != WORD_UNKNOWN)
        return TRUE;
    g_autofree char *known = vocabulary_list(vocabulary);
    error_set(error, PAYOPS_ERROR_INPUT,
              is_kind ? _("The profile knows only these kinds: %s. Correct the value, or add it under [kinds].")
                      : _("The profile knows only these statuses: %s. Correct the value, or add it under [statuses]."),
              known);
    return field_blame(reader, field_column(reader, &formulas[field]), error);
}

static gboolean read_id(Reader *reader, const Formula *formulas, LineField field, Span *id, GError **error)
{
    const Formula *formula = &formulas[field];

    *id = SPAN_NONE;
    for (const Term *term = formula->terms; id->length == 0 && term < formula->terms + formula->count; term++) {
        *id = reader->cells[term->column];
        for (char **none = reader->profile->no_id; none && *none; none++)
            if (span_equal(*id, span_of(*none)))
                *id = SPAN_NONE;
        if (id->length > 0 && !span_read_id(id, reader->profile->any_id, reader->ids[field - FIELD_ORDER_NO], error))
            return field_blame(reader, term->column, error);
    }
    return TRUE;
}

static gboolean read_ids(Reader *reader, const Formula *formulas, StatementLine *line, GError **error)
{
    if (!read_id(reader, formulas, FIELD_ORDER_NO, &line->order_no, error) ||
        !read_id(reader, formulas, FIELD_REFUND_NO, &line->refund_no, error) ||
        !read_id(reader, formulas, FIELD_CHANNEL_REF, &line->channel_ref, error))
        return FALSE;
    if (reader->profile->distinct_refund_no && span_equal(line->refund_no, line->order_no))
        line->refund_no = SPAN_NONE;
    if (line->refund_no.length > 0 && field_text(reader, &formulas[FIELD_KIND]).length == 0)
        return refuse(reader, &formulas[FIELD_REFUND_NO],
                      _("The row has a refund number, but the file does not say which rows are refunds. Add a column "
                        "for the kind."),
                      error);
    if (line->kind > LINE_REVERSAL || line->channel_ref.length > 0)
        return TRUE;
    if (line->kind == LINE_REFUND)
        return line->refund_no.length > 0 ||
               refuse(reader, &formulas[FIELD_REFUND_NO],
                      _("A refund needs its own number or the channel's reference to be matched. Fill in one."), error);
    return line->order_no.length > 0 ||
           refuse(reader, &formulas[FIELD_ORDER_NO],
                  _("A payment needs an order number or the channel's reference to be matched. Fill in one."), error);
}

/* Leaves `currency` as it is if the row names none. */
static gboolean read_currency(Reader *reader, const Formula *formula, const Currency **currency, GError **error)
{
    Span word = field_text(reader, formula);
    gsize count;

    if (word.length == 0)
        return TRUE;
    int index = vocabulary_meaning(&reader->profile->currencies, &reader->currencies, word);
    if (index == WORD_UNKNOWN)
        return refuse(reader, formula,
                      _("This is not an ISO 4217 code, such as USD. Correct it, or add it under [currencies]."), error);
    *currency = &currency_all(&count)[index];
    return TRUE;
}

/* Sets `currency` to NULL if the row has no such amount. */
static gboolean read_money(Reader *reader, const Formula *formula, const Currency **currency, gint64 *minor,
                           GError **error)
{
    Decimal sum;
    gboolean found;

    *minor = 0;
    if (!field_sum(reader, formula, *currency, &sum, &found, error))
        return FALSE;
    if (!found) {
        *currency = NULL;
        return TRUE;
    }
    if (reader->profile->minor_units)
        sum.scale += field_decimals(reader->profile, *currency);
    if (decimal_rescale(sum, (*currency)->decimals, minor))
        return TRUE;
    if (sum.scale < (*currency)->decimals)
        return refuse(reader, formula, _("An amount may have at most 18 digits."), error);
    error_set(error, PAYOPS_ERROR_INPUT, _("%s has %d decimals, and amounts are never rounded. Correct the amount."),
              (*currency)->code, (*currency)->decimals);
    return field_blame(reader, field_column(reader, formula), error);
}

/* An amount in the currency that `unit` names, or else in the line's. */
static gboolean read_other_money(Reader *reader, const Formula *amount, const Formula *unit, const StatementLine *line,
                                 const Currency **currency, gint64 *minor, GError **error)
{
    *currency = amount->count ? line->currency : NULL;
    *minor = 0;
    return !amount->count ||
           (read_currency(reader, unit, currency, error) && read_money(reader, amount, currency, minor, error));
}

/* Where the main amount is the converted one, what the buyer paid takes its place. */
static gboolean prefer_buyers_amount(Reader *reader, const Formula *formulas, StatementLine *line, GError **error)
{
    const Currency *currency;
    gint64 amount;

    if (!read_other_money(reader, &formulas[FIELD_BUYER_AMOUNT], &formulas[FIELD_BUYER_CURRENCY], line, &currency,
                          &amount, error))
        return FALSE;
    amount = line->amount < 0 ? -ABS(amount) : ABS(amount);
    if (currency && amount != line->amount && field_text(reader, &formulas[FIELD_BUYER_CURRENCY]).length == 0)
        return refuse(reader, &formulas[FIELD_BUYER_AMOUNT],
                      _("The buyer paid another amount, in a currency that the file does not name. Export it with the "
                        "buyer's currency."),
                      error);
    if (currency && currency != line->currency) {
        line->settled_amount = line->amount;
        line->settled_currency = line->currency;
        line->amount = amount;
        line->currency = currency;
    }
    return TRUE;
}

static gboolean read_amounts(Reader *reader, const Formula *formulas, StatementLine *line, GError **error)
{
    line->currency = reader->profile->currency ? reader->profile->currency : reader->options->currency;
    if (!read_currency(reader, &formulas[FIELD_CURRENCY], &line->currency, error))
        return FALSE;
    if (!line->currency)
        return refuse(reader, &formulas[FIELD_CURRENCY], _("The row names no currency. Give one with --currency."),
                      error);
    if (!read_money(reader, &formulas[FIELD_AMOUNT], &line->currency, &line->amount, error))
        return FALSE;
    if (!line->currency)
        return refuse(reader, &formulas[FIELD_AMOUNT], _("Every row needs an amount. Fill it in."), error);
    if (line->amount < 0 && line->kind <= LINE_REFUND)
        return refuse(reader, &formulas[FIELD_AMOUNT],
                      _("Payments and refunds must come out positive, and the kind gives the direction. Correct the "
                        "row, or put - before the column in the profile."),
                      error);
    if (!read_other_money(reader, &formulas[FIELD_FEE], &formulas[FIELD_FEE_CURRENCY], line, &line->fee_currency,
                          &line->fee, error) ||
        !read_other_money(reader, &formulas[FIELD_SETTLED_AMOUNT], &formulas[FIELD_SETTLED_CURRENCY], line,
                          &line->settled_currency, &line->settled_amount, error))
        return FALSE;
    if (line->settled_currency == line->currency && line->settled_amount == line->amount) {
        line->settled_currency = NULL;
        line->settled_amount = 0;
    }
    return !formulas[FIELD_BUYER_AMOUNT].count || prefer_buyers_amount(reader, formulas, line, error);
}

gboolean line_read(Reader *reader, StatementLine *line, GError **error)
{
    int kind;
    int status;

    if (!read_word(reader, reader->formulas[LINE_PAYMENT], FIELD_KIND, &kind, error))
        return FALSE;
    if (reader->lacking[kind]) {
        LineField field = (LineField)g_bit_nth_lsf(reader->lacking[kind], -1);

        return refuse_lacking(reader, &reader->profile->of_kind[kind][field], field, error);
    }
    const Formula *formulas = reader->formulas[kind];
    if (!read_word(reader, formulas, FIELD_STATUS, &status, error))
        return FALSE;
    line->kind = (LineKind)kind;
    line->status = (LineStatus)status;
    line->number = reader->line;
    return read_ids(reader, formulas, line, error) && read_amounts(reader, formulas, line, error) &&
           field_time(reader, formulas, &line->occurred_at, error);
}
