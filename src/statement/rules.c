/* The groups of a profile's key file. */
#include "payops/error.h"
#include "payops/i18n.h"
#include "reader.h"

#define TOTAL_GROUP "total "

typedef gboolean (*KeyReader)(Profile *profile, const char *group, const char *key, const char *value, GError **error);

const char *const field_names[FIELD_COUNT + 1] = {
    "kind",
    "status",
    "order_no",
    "refund_no",
    "channel_ref",
    "currency",
    "fee_currency",
    "settled_currency",
    "buyer_currency",
    "zone",
    "occurred_at",
    "occurred_at_utc",
    "amount",
    "fee",
    "settled_amount",
    "buyer_amount",
    NULL,
};

static const char *const kind_names[] = {"payment", "refund", "reversal", "dispute", "payout",
                                         "fee",     "other",  "balance",  NULL};
static const char *const status_names[] = {"success", "failed", "pending", NULL};

const char *line_kind_name(LineKind kind)
{
    return kind_names[kind];
}

const char *line_status_name(LineStatus status)
{
    return status_names[status];
}

/* A bit for each kind in the list, or 0. */
static guint read_kinds(const char *list, GError **error)
{
    g_auto(GStrv) names = setting_list(list);
    guint kinds = 0;

    for (char **name = names; *name; name++) {
        int kind = setting_choice(*name, kind_names, error);

        if (kind < 0)
            return 0;
        kinds |= 1U << kind;
    }
    if (!kinds)
        setting_choice(list, kind_names, error);
    return kinds;
}

static gboolean read_setting(Profile *profile, G_GNUC_UNUSED const char *group, const char *key, const char *value,
                             GError **error)
{
    return setting_read(profile, key, value, error);
}

static gboolean read_place(Profile *profile, G_GNUC_UNUSED const char *group, const char *key, const char *value,
                           GError **error)
{
    g_auto(GStrv) numbers = setting_list(value);
    guint64 offset;
    guint64 width;

    if (profile->format != SHAPE_FIXED || !profile->row_width)
        return error_set(error, PAYOPS_ERROR_INPUT, _("Fields need format = fixed and row_width under [profile]."));
    if (g_strv_length(numbers) != 2 || !g_ascii_string_to_unsigned(numbers[0], 10, 0, MAX_ROW, &offset, NULL) ||
        !g_ascii_string_to_unsigned(numbers[1], 10, 1, MAX_FIELD, &width, NULL) || offset + width > profile->row_width)
        return error_set(error, PAYOPS_ERROR_INPUT,
                         _("Give an offset from 0 and a width that fit the row, as in: 35, 10."));
    int column = columns_add(&profile->columns, key, error);
    if (column < 0)
        return FALSE;
    profile->columns.at[column].offset = (guint)offset;
    profile->columns.at[column].width = (guint)width;
    return TRUE;
}

/* [columns] is for every kind; a group such as [refund] or [payout, fee] overrides it. */
static gboolean read_formula(Profile *profile, const char *group, const char *key, const char *value, GError **error)
{
    gboolean common = g_str_equal(group, "columns");
    guint kinds = common ? ALL_KINDS : read_kinds(group, error);
    int field = kinds ? setting_choice(key, field_names, error) : -1;
    Formula formula = {0};

    if (field < 0 || (*value && !formula_parse(&formula, value, &profile->columns, error)))
        return FALSE;
    if (field == FIELD_KIND && !common)
        return error_set(error, PAYOPS_ERROR_INPUT, _("The kind belongs under [columns]."));
    if (field < FIELD_OCCURRED_AT && formula_has_arithmetic(&formula))
        return error_set(error, PAYOPS_ERROR_INPUT,
                         _("Only amounts and times can be added. Put a name that holds + or - in double quotes."));
    if (common)
        profile->common[field] = formula;
    for (int kind = 0; kind < KIND_COUNT; kind++)
        if (kinds & 1U << kind)
            profile->of_kind[kind][field] = formula;
    return TRUE;
}

static gboolean add_words(Vocabulary *vocabulary, const char *list, int meaning, GError **error)
{
    g_auto(GStrv) words = setting_list(list);

    for (char **word = words; *word; word++)
        if (!vocabulary_add(vocabulary, *word, meaning, error))
            return FALSE;
    return TRUE;
}

static gboolean read_words(Profile *profile, const char *group, const char *key, const char *value, GError **error)
{
    gboolean of_kinds = g_str_equal(group, "kinds");
    int meaning = setting_choice(key, of_kinds ? kind_names : status_names, error);

    return meaning >= 0 && add_words(of_kinds ? &profile->kinds : &profile->statuses, value, meaning, error);
}

static int currency_index(const char *code)
{
    const Currency *currency = currency_find(code, -1);
    gsize count;

    return currency ? (int)(currency - currency_all(&count)) : WORD_UNKNOWN;
}

static gboolean read_currency_words(Profile *profile, G_GNUC_UNUSED const char *group, const char *key,
                                    const char *value, GError **error)
{
    return setting_currency(key, error) && add_words(&profile->currencies, value, currency_index(key), error);
}

static gboolean read_zone_words(Profile *profile, G_GNUC_UNUSED const char *group, const char *key, const char *value,
                                GError **error)
{
    int offset;

    if (!stamp_read_offset(key, &offset))
        return error_set(error, PAYOPS_ERROR_INPUT, _("Give an offset and its names, as in: +01:00 = CET, BST."));
    return add_words(&profile->zones, value, offset, error);
}

static gboolean read_coverage(Profile *profile, G_GNUC_UNUSED const char *group, const char *key, const char *value,
                              GError **error)
{
    static const LineKind kinds[] = {LINE_PAYMENT, LINE_REFUND, LINE_PAYOUT};
    int kind = setting_choice(key, (const char *const[]){"payments", "refunds", "payouts", NULL}, error);

    if (kind < 0)
        return FALSE;
    Coverage *coverage = &profile->covers[kinds[kind]];
    coverage->column = -1;
    coverage->negated = g_str_equal(value, "never") || g_str_has_prefix(value, "without ");
    if (g_str_equal(value, "never") || g_str_equal(value, "always"))
        return TRUE;
    if (!coverage->negated && !g_str_has_prefix(value, "with "))
        return error_set(error, PAYOPS_ERROR_INPUT, _("Write always, never, with COLUMN or without COLUMN."));
    coverage->column = columns_add(&profile->columns, strchr(value, ' ') + 1, error);
    return coverage->column >= 0;
}

/* The total of this name, which is the last one or a new one. */
static TotalRule *total_named(Profile *profile, const char *name, GError **error)
{
    GArray *totals = profile->totals;

    if (totals->len == 0 || !g_str_equal(g_array_index(totals, TotalRule, totals->len - 1).name, name)) {
        if (totals->len == MAX_TOTALS) {
            error_set(error, PAYOPS_ERROR_INPUT, _("A profile may have at most %d totals."), MAX_TOTALS);
            return NULL;
        }
        TotalRule total = {.name = g_strdup(name), .kinds = ALL_KINDS, .required = TRUE};
        g_array_append_val(totals, total);
    }
    return &g_array_index(totals, TotalRule, totals->len - 1);
}

static gboolean read_sum(Profile *profile, TotalRule *total, const char *value, GError **error)
{
    return g_str_equal(value, "rows") || formula_parse(&total->sum, value, &profile->columns, error);
}

static gboolean read_summary(Profile *profile, G_GNUC_UNUSED const char *group, const char *key, const char *value,
                             GError **error)
{
    if (profile->format != SHAPE_DELIMITED)
        return error_set(error, PAYOPS_ERROR_INPUT, _("Only a delimited file has a summary. Use [total NAME]."));
    TotalRule *total = total_named(profile, key, error);
    if (!total)
        return FALSE;
    total->required = profile->totals->len == 1;
    total->labels = g_strsplit(key, "|", -1);
    for (char **label = total->labels; *label; label++) {
        g_autofree char *spelled = *label;

        *label = span_fold(span_of(spelled));
    }
    return read_sum(profile, total, value, error);
}

static gboolean read_total(Profile *profile, const char *group, const char *key, const char *value, GError **error)
{
    enum { PATTERN, SUM, KINDS, FILE_NAME, UNITS };
    TotalRule *total = total_named(profile, group, error);

    if (!total)
        return FALSE;
    switch (setting_choice(key, (const char *const[]){"pattern", "sum", "kinds", "file", "units", NULL}, error)) {
    case PATTERN:
        return setting_pattern(value, &total->pattern, error) &&
               (g_regex_get_capture_count(total->pattern) > 0 ||
                error_set(error, PAYOPS_ERROR_INPUT, _("Put the number that the file states in (brackets).")));
    case SUM:
        return read_sum(profile, total, value, error);
    case KINDS:
        return (total->kinds = read_kinds(value, error)) != 0;
    case FILE_NAME:
        g_free(total->file);
        total->file = g_strdup(value);
        return TRUE;
    case UNITS:
        return total->major_units = setting_choice(value, (const char *const[]){"major", NULL}, error) == 0;
    default:
        return FALSE;
    }
}

static gboolean read_group(Profile *profile, GKeyFile *file, const char *group, KeyReader read, GError **error)
{
    g_auto(GStrv) keys = g_key_file_get_keys(file, group, NULL, NULL);

    for (char **key = keys; key && *key; key++) {
        g_autofree char *value = g_key_file_get_value(file, group, *key, NULL);
        /* An empty value takes back what an extended profile, or [columns], said. */
        gboolean is_unset = !*g_strstrip(value) && read != read_formula;

        if (is_unset || read(profile, group, *key, value, error))
            continue;
        g_prefix_error(error, "[%s] %s: ", group, *key);
        return FALSE;
    }
    return TRUE;
}

/* In the order in which they are read, since each may rely on those before it. */
static const struct {
    const char *name;
    KeyReader read;
} groups[] = {
    {"profile", read_setting},  {"fields", read_place},      {"columns", read_formula},
    {"kinds", read_words},      {"statuses", read_words},    {"currencies", read_currency_words},
    {"zones", read_zone_words}, {"coverage", read_coverage}, {"summary", read_summary},
};

static gboolean read_named_group(Profile *profile, GKeyFile *file, const char *group, GError **error)
{
    for (gsize i = 0; i < G_N_ELEMENTS(groups); i++)
        if (g_str_equal(group, groups[i].name))
            return TRUE;
    if (g_str_has_prefix(group, TOTAL_GROUP))
        return read_group(profile, file, group, read_total, error);
    if (!read_kinds(group, NULL))
        return error_set(error, PAYOPS_ERROR_INPUT,
                         _("[%s] is no group of a profile. There are profile, fields, columns, kinds, statuses, "
                           "currencies, zones, coverage, summary, total NAME, and each kind, such as refund."),
                         group);
    return read_group(profile, file, group, read_formula, error);
}

static void add_uniform_words(Vocabulary *vocabulary, const char *const *names)
{
    if (vocabulary->words->len == 0 && vocabulary->otherwise == WORD_UNKNOWN)
        for (int i = 0; names[i]; i++)
            vocabulary_add(vocabulary, names[i], i, NULL);
}

static gboolean check_whole(const Profile *profile, GError **error)
{
    const Formula *payment = profile->of_kind[LINE_PAYMENT];

    if (!profile->common[FIELD_AMOUNT].count)
        return error_set(error, PAYOPS_ERROR_INPUT, _("It names no amount. Add amount = COLUMN under [columns]."));
    if (!payment[FIELD_ORDER_NO].count && !payment[FIELD_CHANNEL_REF].count)
        return error_set(error, PAYOPS_ERROR_INPUT, _("It names no id. Add order_no or channel_ref under [columns]."));
    for (guint i = 0; i < profile->totals->len; i++) {
        const TotalRule *total = &g_array_index(profile->totals, TotalRule, i);

        if (!total->labels && !total->pattern && (total->file || !total->sum.count))
            return error_set(error, PAYOPS_ERROR_INPUT, _("[%s] needs a pattern that finds it."), total->name);
    }
    return TRUE;
}

gboolean rules_read(Profile *profile, GKeyFile *file, GError **error)
{
    g_auto(GStrv) names = g_key_file_get_groups(file, NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(groups); i++) {
        profile->columns.exact = profile->format == SHAPE_JSON;
        profile->columns.closed = profile->format == SHAPE_FIXED && groups[i].read != read_place;
        if (!read_group(profile, file, groups[i].name, groups[i].read, error))
            return FALSE;
    }
    for (char **name = names; *name; name++)
        if (!read_named_group(profile, file, *name, error))
            return FALSE;
    add_uniform_words(&profile->kinds, kind_names);
    add_uniform_words(&profile->statuses, status_names);
    profile->currencies.standard = currency_index;
    vocabulary_add(&profile->zones, "UTC", 0, NULL);
    vocabulary_add(&profile->zones, "GMT", 0, NULL);
    return check_whole(profile, error);
}
