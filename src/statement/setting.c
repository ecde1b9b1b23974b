/* The keys of a profile's [profile] group. */
#include "decoder.h"
#include "payops/error.h"
#include "payops/i18n.h"
#include "reader.h"

typedef struct {
    const char *key;
    gboolean (*read)(const char *value, void *member, GError **error);
    gsize member;
} Setting;

GStrv setting_list(const char *value)
{
    g_auto(GStrv) items = g_strsplit(value, ",", -1);
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();

    for (char **item = items; *item; item++)
        if (*g_strstrip(*item))
            g_strv_builder_add(list, *item);
    return g_strv_builder_end(list);
}

int setting_choice(const char *value, const char *const *choices, GError **error)
{
    for (int i = 0; choices[i]; i++)
        if (g_str_equal(value, choices[i]))
            return i;
    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    error_set(error, PAYOPS_ERROR_INPUT, _("\"%s\" is unknown here. Use one of: %s."), value, list);
    return -1;
}

gboolean setting_pattern(const char *value, GRegex **pattern, GError **error)
{
    g_autoptr(GError) fault = NULL;

    g_clear_pointer(pattern, g_regex_unref);
    *pattern = g_regex_new(value, G_REGEX_DEFAULT, G_REGEX_MATCH_DEFAULT, &fault);
    return *pattern || error_set(error, PAYOPS_ERROR_INPUT, "%s.", fault->message);
}

const Currency *setting_currency(const char *value, GError **error)
{
    const Currency *currency = currency_find(value, -1);

    if (!currency)
        error_set(error, PAYOPS_ERROR_INPUT, _("\"%s\" is not an ISO 4217 code, such as USD."), value);
    return currency;
}

static gboolean read_text(const char *value, void *member, G_GNUC_UNUSED GError **error)
{
    *(char **)member = g_strdup(value);
    return TRUE;
}

static gboolean read_list(const char *value, void *member, G_GNUC_UNUSED GError **error)
{
    *(GStrv *)member = setting_list(value);
    return TRUE;
}

static gboolean read_path(const char *value, void *member, G_GNUC_UNUSED GError **error)
{
    *(GStrv *)member = g_strsplit(value, ".", -1);
    return TRUE;
}

static gboolean read_pattern(const char *value, void *member, GError **error)
{
    return setting_pattern(value, member, error);
}

static gboolean read_either(const char *value, const char *off, const char *on, gboolean *member, GError **error)
{
    *member = setting_choice(value, (const char *const[]){off, on, NULL}, error);
    return *member >= 0;
}

static gboolean read_flag(const char *value, void *member, GError **error)
{
    return read_either(value, "false", "true", member, error);
}

static gboolean read_quoted(const char *value, void *member, GError **error)
{
    return read_either(value, "true", "false", member, error);
}

static gboolean read_units(const char *value, void *member, GError **error)
{
    return read_either(value, "major", "minor", member, error);
}

static gboolean read_format(const char *value, void *member, GError **error)
{
    int choice = setting_choice(value, (const char *const[]){"delimited", "fixed", "json", NULL}, error);

    *(Shape *)member = (Shape)MAX(choice, 0);
    return choice >= 0;
}

static gboolean read_dates(const char *value, void *member, GError **error)
{
    int choice = setting_choice(value, (const char *const[]){"dmy", "mdy", NULL}, error);

    *(DateOrder *)member = choice == 0 ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
    return choice >= 0;
}

static gboolean read_decimal(const char *value, void *member, GError **error)
{
    int choice = setting_choice(value, (const char *const[]){"point", "comma", NULL}, error);

    *(char *)member = choice == 0 ? '.' : ',';
    return choice >= 0;
}

static gboolean read_character(const char *value, void *member, GError **error)
{
    if (g_str_equal(value, "tab"))
        value = "\t";
    if (value[1] || value[0] == '"' || g_ascii_isalnum(value[0]) || value[0] == '\r')
        return error_set(error, PAYOPS_ERROR_INPUT,
                         _("Give one ASCII punctuation mark other than \", or the word tab."));
    *(char *)member = value[0];
    return TRUE;
}

static gboolean read_encoding(const char *value, void *member, GError **error)
{
    if (!decoder_check(value, error))
        return FALSE;
    return read_text(value, member, error);
}

static gboolean read_currency(const char *value, void *member, GError **error)
{
    return (*(const Currency **)member = setting_currency(value, error)) != NULL;
}

static gboolean read_zone(const char *value, void *member, GError **error)
{
    int offset;

    *(GTimeZone **)member =
        stamp_read_offset(value, &offset) ? g_time_zone_new_offset(offset) : zone_find(value, error);
    return *(GTimeZone **)member != NULL;
}

static gboolean read_width(const char *value, void *member, GError **error)
{
    guint64 width;

    if (!g_ascii_string_to_unsigned(value, 10, 1, MAX_ROW, &width, NULL))
        return error_set(error, PAYOPS_ERROR_INPUT, _("Give the number of bytes in a row, without its line end."));
    *(guint *)member = (guint)width;
    return TRUE;
}

static gboolean read_time_layout(const char *value, void *member, GError **error)
{
    if (!stamp_layout_is_valid(value))
        return error_set(error, PAYOPS_ERROR_INPUT,
                         _("Build it from YYYY, YY, MM, DD, hh, mm and ss; it needs a month and a day."));
    return read_text(value, member, error);
}

static gboolean read_written_decimals(const char *value, void *member, GError **error)
{
    g_auto(GStrv) items = setting_list(value);

    for (char **item = items; *item; item++) {
        gboolean shaped = strlen(*item) == 5 && (*item)[3] == ' ' && g_ascii_isdigit((*item)[4]);
        WrittenDecimals written = {shaped ? currency_find(*item, 3) : NULL, shaped ? (*item)[4] - '0' : 0};

        if (!written.currency)
            return error_set(error, PAYOPS_ERROR_INPUT, _("Give currencies with their decimals, as in: ISK 2, UGX 2."));
        g_array_append_val(*(GArray **)member, written);
    }
    return TRUE;
}

static gboolean read_optional(const char *value, void *member, GError **error)
{
    g_auto(GStrv) items = setting_list(value);

    for (char **item = items; *item; item++) {
        int field = setting_choice(*item, field_names, error);

        if (field < 0)
            return FALSE;
        if (field == FIELD_AMOUNT)
            return error_set(error, PAYOPS_ERROR_INPUT, _("The amount cannot be optional."));
        *(guint *)member |= 1U << field;
    }
    return TRUE;
}

static const Setting settings[] = {
    {"about", read_text, offsetof(Profile, about)},
    {"format", read_format, offsetof(Profile, format)},
    {"encoding", read_encoding, offsetof(Profile, encoding)},
    {"currency", read_currency, offsetof(Profile, currency)},
    {"zone", read_zone, offsetof(Profile, zone)},
    {"optional", read_optional, offsetof(Profile, optional)},
    {"files", read_text, offsetof(Profile, files)},
    {"starts_with", read_text, offsetof(Profile, starts_with)},
    {"empty_day", read_pattern, offsetof(Profile, empty_day)},
    {"skip", read_list, offsetof(Profile, skip)},
    {"separator", read_character, offsetof(Profile, separator)},
    {"quoted", read_quoted, offsetof(Profile, unquoted)},
    {"prefix", read_character, offsetof(Profile, prefix)},
    {"header", read_list, offsetof(Profile, header)},
    {"row_width", read_width, offsetof(Profile, row_width)},
    {"records", read_path, offsetof(Profile, records)},
    {"more", read_text, offsetof(Profile, more)},
    {"decimal", read_decimal, offsetof(Profile, decimal)},
    {"minus", read_text, offsetof(Profile, minus)},
    {"plus", read_text, offsetof(Profile, plus)},
    {"units", read_units, offsetof(Profile, minor_units)},
    {"decimals", read_written_decimals, offsetof(Profile, written_decimals)},
    {"dates", read_dates, offsetof(Profile, dates)},
    {"time_layout", read_time_layout, offsetof(Profile, time_layout)},
    {"no_id", read_list, offsetof(Profile, no_id)},
    {"any_id", read_flag, offsetof(Profile, any_id)},
    {"distinct_refund_no", read_flag, offsetof(Profile, distinct_refund_no)},
};

gboolean setting_read(Profile *profile, const char *key, const char *value, GError **error)
{
    const char *keys[G_N_ELEMENTS(settings) + 1] = {0};

    for (gsize i = 0; i < G_N_ELEMENTS(settings); i++)
        keys[i] = settings[i].key;
    int found = setting_choice(key, keys, error);
    return found >= 0 && settings[found].read(value, (char *)profile + settings[found].member, error);
}
