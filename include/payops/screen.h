/*
 * Descriptors. screens/NAME.c defines `const Screen screen_NAME`, and that one value drives the console, the command
 * line, export and help. They are plain data: every array ends with a zeroed entry, and every title is in N_().
 */
#pragma once

#include <glib.h>

#include "payops/i18n.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The rank of a field that is seldom wanted: it stands at the end of the detail view. */
#define RANK_MORE (-1)

/* A link that is followed by searching for the id. */
#define LINK_ANYWHERE "*"

/* Begins the name of each screen that is made from a view in payops_custom. */
#define CUSTOM_PREFIX "custom."

typedef enum {
    COLUMN_TEXT,    /* free text: the first to be cut or wrapped */
    COLUMN_WORD,    /* an id or a name, shown whole and never translated */
    COLUMN_CODE,    /* a word of a vocabulary, such as a kind or a type: people see it in their language */
    COLUMN_STATE,   /* a code that is also coloured */
    COLUMN_AMOUNT,  /* numeric in major units, shown with its currency */
    COLUMN_FIGURE,  /* the same, where the currency stands elsewhere in the row */
    COLUMN_NUMBER,  /* an integer */
    COLUMN_DECIMAL, /* any other number that is no money, shown as it is stored */
    COLUMN_TIME,    /* with or without a zone */
    COLUMN_AGE,     /* a time that tables show as "47m"; the filter `age` tests it */
    COLUMN_DATE,    /* a business day */
    COLUMN_FLAG,    /* a boolean */
    COLUMN_MESSAGE, /* a pay_base.message(), shown as its sentence */
    COLUMN_JSON,
} ColumnType;

typedef struct {
    const char *name; /* in the relation, in JSON and in filters, where a final _at or _id may be left off */
    const char *title;
    ColumnType type;
    int rank;                  /* 1 is always in a table, 2 and up join as room allows, 0 is only in the detail view */
    const char *link;          /* the screen on which the value is an id, "@column" that names it, or LINK_ANYWHERE */
    const char *link_id;       /* the column that holds that id, if not this one */
    const char *currency;      /* the column with an amount's currency, if not "currency" */
    const char *const *values; /* all that it can hold, to complete and check filters */
    const char *finder;        /* a function of text[] that stands in for the relation under a filter on this column */
    const char *sorts_by;   /* offers a sort: by this column, which is never null and is indexed together with `id` */
    const char *vocabulary; /* for codes that have another meaning elsewhere; it directly follows `values` */
    const char *name_of;    /* for an account's name, the column with its id: the platform's own are translated */
    gboolean is_slow;       /* costly to work out: a list opens without it, and then fills it in */
} Column;

/* What any view of the source may carry. */
#define COLUMNS_OF_ANY_SOURCE                                                                                          \
    {"updated_at", N_("Updated"), COLUMN_TIME, RANK_MORE}, {"version", N_("Version"), COLUMN_NUMBER, RANK_MORE},       \
    {                                                                                                                  \
        "shard", N_("Shard"), COLUMN_NUMBER, RANK_MORE                                                                 \
    }

/* In any table, the cell that a row's `differs` names is marked, and a link by "@" opens the list under its `filter`,
 * or under NAME_filter where the row has one for that column. */

/*
 * A titled table under a record: either a query with its columns, or the first rows of another screen. In the record's
 * export it is a sheet, where a row that `is_total` is bold.
 */
typedef struct {
    const char *name; /* its key in JSON */
    const char *title;
    const char *query; /* one short line, in which $1 is the record's id; null columns and empty sections are hidden */
    const Column *columns;
    const char *screen;
    const char *filter; /* for `screen`: the column that holds the record's id, or NULL for all rows */
    const char *whole;  /* the query for an export, where `query` gives only the first rows */
    gboolean unexported;
    gboolean gives_objects; /* the query has one column, with each row as a JSON object */
} Section;

typedef struct {
    const char *name; /* the option on the command line, and the key in the action's `args` */
    const char *title;
    gboolean optional;
    const char *const *values; /* fixed choices; payops.offers() may give others */
    const char *const *needed; /* another field's name, then those of its values for which this one is asked */
    gboolean is_code;          /* as COLUMN_CODE; fixed choices always are */
    const char *vocabulary;    /* as a column's */
    const char *hint;          /* in N_(): what it takes, and what leaving it empty means */
} Field;

/* What a person can do. The database's gate runs it, by the names of screen and verb, and always wants a reason. */
typedef struct {
    const char *verb;
    const char *title; /* as on its button: "Approve" */
    char key;          /* in the menu that `a` opens */
    const char *help;
    const Field *fields;
    gboolean rowless; /* it is about no row, as a manual adjustment is */
} Action;

/* The headings under which menus and help list the screens. */
typedef enum {
    GROUP_CUSTOM,
    GROUP_WORK,
    GROUP_PAYMENTS,
    GROUP_RECONCILING,
    GROUP_BOOKS,
    GROUP_RUNNING,
    GROUP_SETUP,
} ScreenGroup;

typedef enum { LOADS_NOTHING, LOADS_STATEMENTS, LOADS_BALANCES } Loads;

typedef struct {
    const char *name;
    const char *title;
    const char *help;
    ScreenGroup group;
    int place;            /* in its group, lowest first */
    const char *relation; /* with its schema; the screen hides without it, and so does a column. It has an `id`. */
    const Column *columns;
    const char *const *keys;     /* the unique, indexed order of the list, in columns that are never null */
    gboolean ascending;          /* otherwise newest first */
    const char *other_id;        /* a second column that `show` and a bare filter word look in */
    const char *const *needs;    /* the list takes a filter on one of these columns */
    const char *const *picks_on; /* without one, the console picks the first one's value on this screen and filter */
    const char *const *found_by; /* the indexed columns that the console's `:` looks in */
    const char *empty;           /* what an empty list says */
    const Section *sections;
    const Action *actions;
    gboolean has_pane;     /* its list opens with the preview pane */
    gboolean is_overview;  /* it is its sections, whose queries take no id, rather than a list */
    gboolean is_report;    /* a record in CSV or JSON is an export too: whole, and audited */
    const char *frozen;    /* a query for the `line`s that are a record's JSON export, if it has such */
    const char *zone_from; /* the column with the zone in which a record's export shows its times */
    const char *dated_by;  /* the column with the time at which its workbook is said to be made, once that is set */
    Loads loads;           /* the files that the console offers to load here */
} Screen;

/* Every screen that the program has, by group and place, and ending with NULL. The catalogue says which the database
 * has. */
const Screen *const *screen_all(void);
const Screen *screen_find(const char *name);

/* In N_(). */
const char *screen_group_title(const Screen *screen);

/* The id, or where that alone would say nothing, as in "Batch 18". The caller frees it. */
char *screen_record_name(const Screen *screen, const char *id);

/* Each gives NULL if there is none. */
const Column *column_find(const Column *columns, const char *name);
const Action *action_find(const Screen *screen, const char *verb);

guint columns_count(const Column *columns);
gboolean column_holds_money(const Column *column);
gboolean column_holds_times(const Column *column);

/* Whether people see, and may type, its values as i18n_word() gives them. */
gboolean column_holds_codes(const Column *column);
gboolean field_holds_codes(const Field *field);

/* Column lists that the preview of an action and several screens share. */
extern const Column columns_sides[];            /* side, state, amount, fee, currency, differs, note */
extern const Column columns_evidence[];         /* at, source, says */
extern const Column columns_changes[];          /* entity, id, from, to */
extern const Column columns_postings[];         /* side, account, name, amount, currency, before, after */
extern const Column columns_obstacles[];        /* what, count, amount, currency, effect, obstacle */
extern const Column columns_story[];            /* at, subject, event, screen, ref */
extern const Column columns_balances_checked[]; /* what balances_check() returns */
extern const Column columns_roll_forward[];     /* payops.roll_step */
