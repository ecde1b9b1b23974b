/* Amounts and times from the current row's cells, with what is ambiguous settled by the rest of the file. */
#include "payops/error.h"
#include "payops/i18n.h"
#include "reader.h"

/* How far from the statement's day a date may be and still tell its order; the other reading is weeks away. */
#define NEAR_DAYS 3

gboolean field_blame(const Reader *reader, int column, GError **error)
{
    if (column >= 0 && !reader->is_final) {
        g_autofree char *value = span_show(reader->cells[column]);

        g_prefix_error(error, _("column \"%s\", value \"%s\": "), reader->profile->columns.at[column].name, value);
    }
    return FALSE;
}

int field_decimals(const Profile *profile, const Currency *currency)
{
    for (guint i = 0; i < profile->written_decimals->len; i++)
        if (g_array_index(profile->written_decimals, WrittenDecimals, i).currency == currency)
            return g_array_index(profile->written_decimals, WrittenDecimals, i).decimals;
    return currency->decimals;
}

static Reading settle_number(Reader *reader, Span cell, const Currency *currency, Decimal *number, GError **error)
{
    *number = (Decimal){0};
    if (reader->seeking)
        return READ_OK;
    if (!reader_look_ahead(reader, HABIT_DECIMAL_MARK, error))
        return READ_BAD;
    /* Failing other amounts, 1.250 is how dinars are written, and 1,250 is how yen are. */
    if (!reader->numbers.mark && currency) {
        int decimals = reader->profile->minor_units ? 0 : currency->decimals;

        if (memchr(cell.text, '.', cell.length) ? decimals == 3 : decimals == 0 && memchr(cell.text, ',', cell.length))
            reader->numbers.mark = '.';
    }
    if (reader->numbers.mark)
        return number_read_any(cell, &reader->numbers, currency, number, error);
    error_set(error, PAYOPS_ERROR_INPUT,
              _("This mark could separate thousands or decimals, and no other amount shows which. Write the amount "
                "without a thousands separator, or set decimal = point or decimal = comma in the profile."));
    return READ_BAD;
}

gboolean field_sum(Reader *reader, const Formula *formula, const Currency *currency, Decimal *sum, gboolean *found,
                   GError **error)
{
    *sum = (Decimal){0};
    *found = FALSE;
    for (const Term *term = formula->terms; term < formula->terms + formula->count; term++) {
        Span cell = reader->cells[term->column];
        Decimal number;

        if (cell.length > 0) {
            Reading reading = number_read(cell, &reader->numbers, currency, &number, error);

            if (reading == READ_AMBIGUOUS)
                reading = settle_number(reader, cell, currency, &number, error);
            if (reading != READ_OK)
                return field_blame(reader, term->column, error);
            if (term->negative)
                number.digits = -number.digits;
            if (!*found) {
                /* Copied whole, the pair is loaded as one just after it was stored as two, which stalls the CPU. */
                sum->digits = number.digits;
                sum->scale = number.scale;
            } else if (!decimal_add(sum, number)) {
                error_set(error, PAYOPS_ERROR_INPUT, _("An amount may have at most 18 digits."));
                return field_blame(reader, term->column, error);
            }
            *found = TRUE;
        }
        if (*found && term->ends_choice)
            break;
    }
    return TRUE;
}

static DateOrder order_near_the_day(const Reader *reader, Span cell)
{
    for (DateOrder order = ORDER_DAY_FIRST; reader->options->date != DAY_NONE && order <= ORDER_MONTH_FIRST; order++) {
        StampStyle style = {.order = order};
        Stamp stamp;

        if (stamp_read(cell, &style, &stamp, NULL) == READ_OK &&
            ABS(stamp.seconds / SECONDS_PER_DAY - reader->options->date) <= NEAR_DAYS)
            return order;
    }
    return ORDER_UNKNOWN;
}

static Reading settle_stamp(Reader *reader, Span cell, Stamp *stamp, GError **error)
{
    *stamp = (Stamp){.absolute = TRUE};
    if (reader->seeking)
        return READ_OK;
    if (!reader_look_ahead(reader, HABIT_DATE_ORDER, error))
        return READ_BAD;
    if (reader->stamps.order == ORDER_UNKNOWN)
        reader->stamps.order = order_near_the_day(reader, cell);
    /* Whoever writes 04.03.2026 puts the day first. */
    if (reader->stamps.order == ORDER_UNKNOWN && memchr(cell.text, '.', 3))
        reader->stamps.order = ORDER_DAY_FIRST;
    if (reader->stamps.order != ORDER_UNKNOWN)
        return stamp_read(cell, &reader->stamps, stamp, error);
    error_set(error, PAYOPS_ERROR_INPUT,
              _("Either number could be the month, and no other date shows which. Give the statement's day with "
                "--date, or set dates = dmy or dates = mdy in the profile."));
    return READ_BAD;
}

/* The first choice that has a value. A date and a time from two columns are joined in `room`. */
static Span joined_text(const Reader *reader, const Formula *formula, char room[SPAN_NARROW_SIZE])
{
    Span text = SPAN_NONE;

    for (const Term *term = formula->terms; term < formula->terms + formula->count; term++) {
        Span cell = reader->cells[term->column];

        if (text.length == 0) {
            text = cell;
        } else if (cell.length > 0) {
            if (text.length + 1 + cell.length > SPAN_NARROW_SIZE)
                return span_of("?");
            memmove(room, text.text, text.length);
            room[text.length] = ' ';
            memcpy(room + text.length + 1, cell.text, cell.length);
            text = (Span){room, text.length + 1 + cell.length};
        }
        if (text.length > 0 && term->ends_choice)
            break;
    }
    return text;
}

static gboolean find_offset(Reader *reader, Span name, gint64 wall, int *offset, GError **error)
{
    char text[SPAN_NARROW_SIZE];

    /* The channel's zone comes first, since one abbreviation can stand for several zones. */
    if (clock_find_offset(&reader->clock, name, wall, offset))
        return TRUE;
    *offset = vocabulary_meaning(&reader->profile->zones, &reader->zones, name);
    if (*offset != WORD_UNKNOWN || (span_narrow(name, text) && stamp_read_offset(text, offset)))
        return TRUE;
    return error_set(error, PAYOPS_ERROR_INPUT,
                     _("The time zone is not the channel's, and the profile does not list it. Add it under [zones]."));
}

gboolean field_time(Reader *reader, const Formula *formulas, gint64 *time, GError **error)
{
    char room[SPAN_NARROW_SIZE];
    Span text = joined_text(reader, &formulas[FIELD_OCCURRED_AT_UTC], room);
    gboolean in_utc = text.length > 0;
    const Formula *formula = &formulas[in_utc ? FIELD_OCCURRED_AT_UTC : FIELD_OCCURRED_AT];
    Stamp stamp;
    int offset = 0;

    if (!in_utc)
        text = joined_text(reader, formula, room);
    *time = LINE_NO_TIME;
    if (text.length == 0)
        return TRUE;
    Reading reading = stamp_read(text, &reader->stamps, &stamp, error);
    if (reading == READ_AMBIGUOUS)
        reading = settle_stamp(reader, text, &stamp, error);
    if (reading != READ_OK)
        return field_blame(reader, field_column(reader, formula), error);

    Span zone = stamp.zone[0] ? span_of(stamp.zone) : field_text(reader, &formulas[FIELD_ZONE]);
    if (stamp.absolute || (in_utc && !stamp.zone[0]))
        *time = stamp.seconds;
    else if (zone.length == 0)
        *time = clock_to_unix(&reader->clock, stamp.seconds);
    else if (find_offset(reader, zone, stamp.seconds, &offset, error))
        *time = stamp.seconds - offset;
    else
        return field_blame(reader, field_column(reader, stamp.zone[0] ? formula : &formulas[FIELD_ZONE]), error);
    return TRUE;
}
