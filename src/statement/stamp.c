#include "stamp.h"

#include "payops/error.h"
#include "payops/i18n.h"

#define FIRST_YEAR 1970
#define LAST_YEAR 2199
#define SERIAL_OF_1970 25569 /* spreadsheets count days from the end of 1899 */

typedef struct {
    int year, month, day, hour, minute, second;
} Civil;

/* Takes at most `most` digits, and says how many there were. */
static int take_digits(const char **at, int most, int *value)
{
    int count = 0;

    for (*value = 0; count < most && g_ascii_isdigit(**at); count++)
        *value = *value * 10 + (*(*at)++ - '0');
    return count;
}

static inline gboolean take(const char **at, const char *word)
{
    if ((**at | 0x20) != (*word | 0x20) || g_ascii_strncasecmp(*at, word, strlen(word)) != 0)
        return FALSE;
    *at += strlen(word);
    return TRUE;
}

static gboolean take_month_name(const char **at, int *month)
{
    static const char *const names[] = {"january", "february", "march",     "april",   "may",      "june",
                                        "july",    "august",   "september", "october", "november", "december"};
    gsize length = 0;

    while (g_ascii_isalpha((*at)[length]))
        length++;
    for (int i = 0; i < 12 && length >= 3; i++) {
        if (g_ascii_strncasecmp(*at, names[i], length) == 0) {
            *month = i + 1;
            *at += length;
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean take_gap(const char **at)
{
    gsize length = strspn(*at, "-/., ");

    *at += length;
    return (length >= 1 && length <= 2) || take(at, "年") || take(at, "月");
}

/* Which of the first two numbers is the day. A date that can be read one way only teaches the file's order. */
static Reading settle_order(int first, int second, StampStyle *style, Civil *civil)
{
    DateOrder order = style->order;

    if (order == ORDER_UNKNOWN && (first > 12 || second > 12))
        order = style->order = first > 12 ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
    if (order == ORDER_UNKNOWN && first != second)
        return READ_AMBIGUOUS;
    civil->day = order == ORDER_MONTH_FIRST ? second : first;
    civil->month = order == ORDER_MONTH_FIRST ? first : second;
    return READ_OK;
}

static Reading take_date(const char **at, StampStyle *style, Civil *civil)
{
    int first = 0;
    int second = 0;
    int digits = take_digits(at, 8, &first);

    if (digits == 8) {
        *civil = (Civil){.year = first / 10000, .month = first / 100 % 100, .day = first % 100};
        return READ_OK;
    }
    if (digits == 4) {
        civil->year = first;
        if (!take_gap(at) || !(take_digits(at, 2, &civil->month) || take_month_name(at, &civil->month)) ||
            !take_gap(at) || !take_digits(at, 2, &civil->day))
            return READ_BAD;
        take(at, "日");
        return READ_OK;
    }
    if (digits > 2 || !(digits || take_month_name(at, &civil->month)) || !take_gap(at) ||
        !(take_digits(at, 2, &second) || (digits && take_month_name(at, &civil->month))) || !take_gap(at) ||
        take_digits(at, 4, &civil->year) != 4)
        return READ_BAD;
    if (!civil->month)
        return settle_order(first, second, style, civil);
    civil->day = digits ? first : second;
    return READ_OK;
}

static gboolean take_time(const char **at, Civil *civil)
{
    const char *start = *at;
    int compact;

    if (take_digits(at, 6, &compact) == 6) {
        civil->hour = compact / 10000;
        civil->minute = compact / 100 % 100;
        civil->second = compact % 100;
        return TRUE;
    }
    *at = start;
    if (!take_digits(at, 2, &civil->hour) || !take(at, ":") || take_digits(at, 2, &civil->minute) != 2 ||
        (take(at, ":") && take_digits(at, 2, &civil->second) != 2))
        return FALSE;
    if (take(at, ".") || take(at, ","))
        *at += strspn(*at, "0123456789");
    take(at, " ");
    gboolean afternoon = take(at, "PM");
    if (afternoon || take(at, "AM")) {
        if (civil->hour > 12)
            return FALSE;
        civil->hour = civil->hour % 12 + (afternoon ? 12 : 0);
    }
    return TRUE;
}

gboolean stamp_read_offset(const char *text, int *offset)
{
    int sign = *text == '-' ? -1 : 1;
    int hours;
    int minutes = 0;

    if (!(take(&text, "+") || take(&text, "-")) || !take_digits(&text, 2, &hours))
        return FALSE;
    if ((take(&text, ":") || *text) && take_digits(&text, 2, &minutes) != 2)
        return FALSE;
    *offset = sign * (hours * 3600 + minutes * 60);
    return !*text && hours <= 14 && minutes < 60;
}

static gboolean read_zone(const char *at, Stamp *stamp)
{
    int offset = 0;

    take(&at, " ");
    stamp->absolute = take(&at, "Z") || take(&at, "UTC") || take(&at, "GMT");
    if (!*at)
        return TRUE;
    if (stamp_read_offset(at, &offset)) {
        stamp->absolute = TRUE;
        stamp->seconds -= offset;
        return TRUE;
    }
    return !stamp->absolute && strspn(at, G_CSET_A_2_Z) == strlen(at) &&
           g_strlcpy(stamp->zone, at, sizeof stamp->zone) < sizeof stamp->zone;
}

static gboolean set_seconds(const Civil *civil, StampStyle *style, Stamp *stamp)
{
    int date = civil->year * 10000 + civil->month * 100 + civil->day;

    if (civil->year < FIRST_YEAR || civil->year > LAST_YEAR || civil->hour > 23 || civil->minute > 59 ||
        civil->second > 59)
        return FALSE;
    if (date != style->known) {
        style->known = date;
        style->known_day = day_from_civil(civil->year, civil->month, civil->day);
    }
    stamp->seconds =
        (gint64)style->known_day * SECONDS_PER_DAY + (civil->hour * 3600 + civil->minute * 60 + civil->second);
    return style->known_day != DAY_NONE;
}

/* Unix seconds or milliseconds, or a spreadsheet's serial number. */
static gboolean read_count(const char *text, Stamp *stamp)
{
    gsize digits = strspn(text, "0123456789");
    const char *rest = text + digits;
    int fraction = 0;
    int places = take(&rest, ".") || take(&rest, ",") ? take_digits(&rest, 9, &fraction) : 0;

    if (rest[strspn(rest, "0123456789")])
        return FALSE;
    gint64 count = g_ascii_strtoll(text, NULL, 10);
    if ((digits == 10 || digits == 13) && text[0] == '1') {
        *stamp = (Stamp){.seconds = digits == 10 ? count : count / 1000, .absolute = TRUE};
        return TRUE;
    }
    if (digits != 5 || text[0] < '3' || text[0] > '6')
        return FALSE;
    gint64 whole = 1;
    while (places-- > 0)
        whole *= 10;
    stamp->seconds =
        (count - SERIAL_OF_1970) * SECONDS_PER_DAY + ((gint64)fraction * SECONDS_PER_DAY + whole / 2) / whole;
    return TRUE;
}

static Reading read_spelled(const char *at, StampStyle *style, Stamp *stamp)
{
    Civil civil = {0};

    if (read_count(at, stamp))
        return READ_OK;
    Reading date = take_date(&at, style, &civil);
    if (date != READ_OK)
        return date;
    if (!take(&at, "T"))
        at += strspn(at, ", ");
    return (!*at || take_time(&at, &civil)) && set_seconds(&civil, style, stamp) && read_zone(at, stamp) ? READ_OK
                                                                                                         : READ_BAD;
}

static int nearest_year(const Civil *civil, Day near)
{
    int around = FIRST_YEAR + (int)((gint64)near * 400 / 146097);
    int best = 0;
    gint64 least = G_MAXINT64;

    for (int year = around - 1; year <= around + 1; year++) {
        Day day = day_from_civil(year, civil->month, civil->day);

        if (day != DAY_NONE && ABS((gint64)day - near) < least) {
            least = ABS((gint64)day - near);
            best = year;
        }
    }
    return best;
}

static gboolean read_laid_out(const char *at, StampStyle *style, Stamp *stamp)
{
    static const char letters[] = "YMDhms";
    Civil civil = {.year = -1};
    int *const parts[] = {&civil.year, &civil.month, &civil.day, &civil.hour, &civil.minute, &civil.second};

    for (const char *layout = style->layout; *layout;) {
        const char *letter = strchr(letters, *layout);
        int width = 1;

        while (letter && width < 4 && layout[width] == *layout)
            width++;
        if (!letter ? *at++ != *layout : take_digits(&at, *layout == 'Y' ? width : 2, parts[letter - letters]) < width)
            return FALSE;
        if (*layout == 'Y' && width == 2)
            civil.year += 2000;
        layout += width;
    }
    if (civil.year < 0)
        civil.year = style->known % 10000 == civil.month * 100 + civil.day ? style->known / 10000
                                                                           : nearest_year(&civil, style->near);
    return set_seconds(&civil, style, stamp) && read_zone(at, stamp);
}

gboolean stamp_layout_is_valid(const char *layout)
{
    return g_regex_match_simple("^(?=.*M)(?=.*D)(?:(?:YYYY|YY)(?!Y)|([MDhms])\\1?+(?!\\1)|[^YMDhms]){1,40}$", layout, 0,
                                0);
}

static int pair(const char *at)
{
    return (at[0] - '0') * 10 + (at[1] - '0');
}

/* Whether eight bytes are digits wherever `shape` has a 0, and otherwise the same as it. */
static inline gboolean has_shape(const char *text, const char *shape)
{
    gboolean odd = FALSE;

#pragma GCC unroll 8
    for (int i = 0; i < 8; i++)
        odd |= (guint8)(text[i] - shape[i]) > (shape[i] == '0' ? 9 : 0);
    return !odd;
}

/* YYYY-MM-DD hh:mm:ss, perhaps with an offset, which nearly every line of nearly every file has. */
static gboolean read_usual(Span cell, StampStyle *style, Stamp *stamp)
{
    const char *at = cell.text;
    char zone[8] = "";

    if (cell.length < 19 || cell.length >= 19 + sizeof zone || !has_shape(at, "0000-00-") ||
        !has_shape(at + 2, "00-00-00") || (at[10] != ' ' && at[10] != 'T') || !has_shape(at + 11, "00:00:00"))
        return FALSE;
    Civil civil = {
        pair(at) * 100 + pair(at + 2), pair(at + 5), pair(at + 8), pair(at + 11), pair(at + 14), pair(at + 17)};
    if (cell.length == 19)
        return set_seconds(&civil, style, stamp);
    memcpy(zone, at + 19, cell.length - 19);
    return strchr("Z+-", zone[0]) && zone[0] && set_seconds(&civil, style, stamp) && read_zone(zone, stamp);
}

Reading stamp_read(Span cell, StampStyle *style, Stamp *stamp, GError **error)
{
    char text[SPAN_NARROW_SIZE];

    *stamp = (Stamp){0};
    if (!style->layout && read_usual(cell, style, stamp))
        return READ_OK;
    *stamp = (Stamp){0};
    gboolean fits = span_narrow(cell, text);
    if (!style->layout) {
        Reading reading = fits ? read_spelled(text, style, stamp) : READ_BAD;

        if (reading == READ_BAD)
            error_set(error, PAYOPS_ERROR_INPUT, "%s",
                      style->order == ORDER_UNKNOWN
                          ? _("This is not a time. Write it as 2026-03-04 15:30:00, or set time_layout in the profile.")
                          : _("This is not a time, or its day and month are not in the order of the other dates. "
                              "Write it as 2026-03-04 15:30:00."));
        return reading;
    }
    if (style->near == DAY_NONE && !strchr(style->layout, 'Y'))
        error_set(error, PAYOPS_ERROR_USAGE, _("This time has no year. Give the statement's day with --date."));
    else if (!fits || !read_laid_out(text, style, stamp))
        error_set(error, PAYOPS_ERROR_INPUT, _("This is not a time in the profile's layout, %s."), style->layout);
    else
        return READ_OK;
    return READ_BAD;
}
