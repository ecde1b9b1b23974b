/* The columns that a profile names, and the formulas over them: `a | b` is the first with a value, `a + b - c` a sum.
 */
#pragma once

#include <glib.h>

#define MAX_PROFILE_COLUMNS 128
#define MAX_TERMS 24

typedef struct {
    char *name;          /* as the profile spells it */
    char *key;           /* what a header's cell must fold to */
    guint offset, width; /* in a fixed-width row */
} NamedColumn;

typedef struct {
    NamedColumn at[MAX_PROFILE_COLUMNS];
    int count;
    gboolean exact;  /* JSON keys differ by any character; headers are compared folded */
    gboolean closed; /* every column is declared already, so a new name is a mistake */
} NamedColumns;

typedef struct {
    guint8 column;
    guint8 negative;
    guint8 ends_choice;
} Term;

/* Choices follow each other in `terms`. A `count` of 0 is no formula. */
typedef struct {
    int count;
    Term terms[MAX_TERMS];
} Formula;

/* The index of the column with this name, which is added if it is new; or -1. */
int columns_add(NamedColumns *columns, const char *name, GError **error);

/* The index of the column with this key, or -1. */
int columns_find(const NamedColumns *columns, const char *key);

void columns_clear(NamedColumns *columns);

gboolean formula_parse(Formula *formula, const char *text, NamedColumns *columns, GError **error);

gboolean formula_has_arithmetic(const Formula *formula);

/* The formula without the choices that use a column which the file lacks. */
Formula formula_bind(const Formula *formula, const gboolean *present);

/* The columns that the file lacks for it, as a message names them. The caller frees the result. */
char *formula_missing(const Formula *formula, const NamedColumns *columns, const gboolean *present);
