/*
 * One pass over one statement. A format (delimited.c, fixed.c, json.c) finds rows and fills `cells`; line.c makes a
 * uniform line of them; statement.c checks totals, calls the sink, and adds the file and line to any error.
 */
#pragma once

#include "decoder.h"
#include "rules.h"

#define MAX_LINES G_GUINT64_CONSTANT(100000000)
#define MAX_BYTES (G_GUINT64_CONSTANT(32) << 30)
#define MAX_FIELD ((gsize)64 * 1024)
#define MAX_ROW ((gsize)1024 * 1024)
#define MAX_COLUMNS 512
#define MAX_JSON_DOCUMENT ((gsize)48 * 1024 * 1024)
#define MAX_JSON_DEPTH 64
#define MAX_TOTALS 32

/* The two limits that take minutes to reach, so that tests can lower them. */
typedef struct {
    guint64 lines;
    guint64 bytes;
} Limits;

/* Something that only the rest of the file can tell about an ambiguous value. */
typedef enum { HABIT_NONE, HABIT_DECIMAL_MARK, HABIT_DATE_ORDER, HABIT_COUNT } Habit;

typedef struct {
    Formula formula; /* the rule's, bound to the file's columns */
    Decimal sum;
    Decimal stated;
    gboolean is_stated;
    gboolean is_expected;
} Tally;

typedef struct {
    const Profile *profile;
    const char *path;
    const StatementOptions *options;
    Limits limits;
    StatementSink sink;
    void *data;

    Unpacker *input;
    Decoder *decoder;  /* while a file is read */
    guint32 line;      /* where the current row starts; 0 for what concerns the whole file */
    gboolean is_final; /* the error is not about the current row, and needs no place added */

    Span cells[MAX_PROFILE_COLUMNS]; /* trimmed, by the profile's column */
    gboolean present[MAX_PROFILE_COLUMNS];
    Formula formulas[KIND_COUNT][FIELD_COUNT];
    guint lacking[KIND_COUNT]; /* a bit for each field that the kind needs and the file has no column for */

    char ids[FIELD_CHANNEL_REF - FIELD_ORDER_NO + 1][LINE_MAX_ID]; /* those that are not as their cells spell them */

    NumberStyle numbers;
    StampStyle stamps;
    Clock clock;
    Memo kinds, statuses, currencies, zones;
    Habit seeking; /* set in a pass that only looks ahead */
    gboolean has_sought[HABIT_COUNT];

    Tally tallies[MAX_TOTALS];
    StatementFacts facts;
} Reader;

/* statement.c */

gboolean statement_read_within(const Limits *limits, const Profile *profile, const char *path,
                               const StatementOptions *options, StatementSink sink, void *data, StatementFacts *facts,
                               GError **error);

/* Counts a line and passes it on. `cells` must still be the line's. */
gboolean reader_emit(Reader *reader, const StatementLine *line, GError **error);

/* Reads the file once more from its start, as far as a value that shows the habit. There may be none. */
gboolean reader_look_ahead(Reader *reader, Habit habit, GError **error);

/* Whether the row that starts like this frames the lines rather than being one. */
gboolean reader_skips(const Reader *reader, Span start);

gboolean reader_refuse_field(GError **error);
gboolean reader_refuse_row(GError **error);
gboolean reader_refuse_columns(GError **error);

/* line.c */

/* Takes up the columns in `present`, or with `everything` all of them. Fails if one that every line needs is missing.
 */
gboolean line_bind(Reader *reader, gboolean everything, GError **error);

gboolean line_read(Reader *reader, StatementLine *line, GError **error);

/* field.c: each reads a formula over the current cells, and names the column and value in its error. */

/* The column of the first choice that has a value, or else the first column; -1 without a formula. */
static inline int field_column(const Reader *reader, const Formula *formula)
{
    for (int i = 0; i < formula->count; i++)
        if (reader->cells[formula->terms[i].column].length > 0)
            return formula->terms[i].column;
    return formula->count > 0 ? formula->terms[0].column : -1;
}

static inline Span field_text(const Reader *reader, const Formula *formula)
{
    int column = field_column(reader, formula);

    return column < 0 ? SPAN_NONE : reader->cells[column];
}

/* Adds the column and its value to an error that is set already, and returns FALSE. */
gboolean field_blame(const Reader *reader, int column, GError **error);

/* How many decimals a whole number of this currency has in a file of minor units. */
int field_decimals(const Profile *profile, const Currency *currency);

/* `found` says whether any cell had a value. A symbol beside one must fit `currency`, which may be NULL. */
gboolean field_sum(Reader *reader, const Formula *formula, const Currency *currency, Decimal *sum, gboolean *found,
                   GError **error);

gboolean field_time(Reader *reader, const Formula *formulas, gint64 *time, GError **error);

/* totals.c */

/* Starts a file of rows, whose columns are known. */
void totals_bind(Reader *reader);

gboolean totals_add(Reader *reader, const StatementLine *line, GError **error);

/* Whether this file of a zip states totals for the others. */
gboolean totals_expect_file(Reader *reader, const char *name);

/* Looks for totals in text that is not a row. */
gboolean totals_scan(Reader *reader, Span text, GError **error);

/* Whether these cells are the header of a summary; then `totals_of_cells` has the total for each, or -1. */
gboolean totals_find_labels(const Reader *reader, const Span *cells, int count, int *totals_of_cells);

gboolean totals_state(Reader *reader, int total, Span value, GError **error);

/* Compares the totals of the file just read, or with `whole` those that span a zip. */
gboolean totals_check(Reader *reader, gboolean whole, GError **error);

/* The formats. `head` is the file's first chunk. */

gboolean delimited_read(Reader *reader, Span head, GError **error);
gboolean fixed_read(Reader *reader, Span head, GError **error);
gboolean json_read(Reader *reader, Span head, GError **error);

/* Passes every line of the file to totals_scan. */
gboolean fixed_read_totals(Reader *reader, Span head, GError **error);
