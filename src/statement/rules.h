/* What a profile holds once it is parsed. docs/profiles.md describes every key. */
#pragma once

#include "formula.h"
#include "stamp.h"
#include "vocabulary.h"

#define BIT(place) (1U << (place))
#define KIND_COUNT (LINE_BALANCE + 1)
#define ALL_KINDS ((1U << KIND_COUNT) - 1)

typedef enum { SHAPE_DELIMITED, SHAPE_FIXED, SHAPE_JSON } Shape;

typedef enum {
    FIELD_KIND,
    FIELD_STATUS,
    FIELD_ORDER_NO,
    FIELD_REFUND_NO,
    FIELD_CHANNEL_REF,
    FIELD_CURRENCY,
    FIELD_FEE_CURRENCY,
    FIELD_SETTLED_CURRENCY,
    FIELD_BUYER_CURRENCY,
    FIELD_ZONE,
    FIELD_OCCURRED_AT, /* from here on a formula may have + */
    FIELD_OCCURRED_AT_UTC,
    FIELD_AMOUNT,
    FIELD_FEE,
    FIELD_SETTLED_AMOUNT,
    FIELD_BUYER_AMOUNT,
    FIELD_COUNT,
} LineField;

extern const char *const field_names[FIELD_COUNT + 1];

/* A file covers a kind if it has `column`, or with `negated` if it has not. With no column it counts as having it. */
typedef struct {
    int column;
    gboolean negated;
} Coverage;

/* One control total. The file states it under one of `labels`, or where `pattern` matches; with neither it is 0. */
typedef struct {
    char *name;
    GStrv labels; /* folded */
    GRegex *pattern;
    char *file;  /* the file of a zip that states it for all the others; NULL if each file states its own */
    Formula sum; /* none counts rows */
    guint kinds;
    gboolean major_units; /* although the rows have minor ones */
    gboolean required;
} TotalRule;

typedef struct {
    const Currency *currency;
    int decimals;
} WrittenDecimals;

struct Profile {
    char *name;
    char *text;
    char *about;
    Shape format;
    char *encoding;
    const Currency *currency;
    GTimeZone *zone;

    char *files;
    char *starts_with;
    GRegex *empty_day;
    GStrv skip;

    char separator;
    gboolean unquoted;
    char prefix;
    GStrv header;
    guint row_width;
    GStrv records;
    char *more;

    char decimal;
    char *minus;
    char *plus;
    gboolean minor_units;
    GArray *written_decimals;
    DateOrder dates;
    char *time_layout;
    GStrv no_id;
    gboolean any_id;
    gboolean distinct_refund_no;

    NamedColumns columns;
    guint optional; /* a bit for each field */
    Formula common[FIELD_COUNT];
    Formula of_kind[KIND_COUNT][FIELD_COUNT];
    Vocabulary kinds, statuses, currencies, zones; /* a currency is its index in currency_all, a zone its offset */
    Coverage covers[KIND_COUNT];                   /* of payments, refunds and payouts */
    GArray *totals;
};

/* Fills a new profile from the groups of its key file. */
gboolean rules_read(Profile *profile, GKeyFile *file, GError **error);

/* Takes one key of [profile]. */
gboolean setting_read(Profile *profile, const char *key, const char *value, GError **error);

/* The items of a comma-separated value. The caller frees the array. */
GStrv setting_list(const char *value);

/* The place of `value` among `choices`, which end in NULL; or -1. */
int setting_choice(const char *value, const char *const *choices, GError **error);

gboolean setting_pattern(const char *value, GRegex **pattern, GError **error);
const Currency *setting_currency(const char *value, GError **error);
