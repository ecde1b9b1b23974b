/* Looking at a team's relations without reading much of them, and spelling what was found as SQL. */
#pragma once

#include "payops/db.h"

#define SAMPLE_ROWS "10000"

/* A column with more values than this is no status, and may hold anything. */
#define MOST_VALUES 64

/* A read-only transaction that waits for no lock or query for long. */
gboolean survey_begin(Db *db, GError **error);

/* The rows of sql/attach/columns.sql; none if there is no such relation. */
Rows *survey_columns(Db *db, const char *relation, GError **error);

/*
 * The sorted values of the column in row `column` of `columns`: those that the catalogue knows, and those of a sample.
 * With an index that begins with the column, `by_index` finds them all. It stops a little past MOST_VALUES.
 */
GStrv survey_values(Db *db, const Rows *columns, guint column, gboolean by_index, GError **error);

/* The caller frees what these return. */
char *spell_literal(const char *value);

/* The same SQL, with Unicode escapes for whatever in its quotes could steer a terminal, or end a comment or a $$. */
char *spell_safely(const char *sql);

/* Where the quoted name or literal that begins at `quote` ends. */
const char *spell_skip_quoted(const char *quote);
