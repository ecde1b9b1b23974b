/* Inside format/: a workbook, which waits in unnamed files until it is whole. */
#pragma once

#include "payops/writer.h"

typedef struct Workbook Workbook;

typedef enum {
    SHEET_LIST,   /* names and codes as programs read them */
    SHEET_PART,   /* titles and words as people do */
    SHEET_FIELDS, /* the same for one row, with a line for each of its columns */
} SheetKind;

/* It borrows `look`. Its files go in `folder`. */
Workbook *xlsx_new(const Look *look, const char *folder, GError **error);
void xlsx_free(Workbook *book);

/* Ends the sheet before. It borrows `columns`; `title` may be NULL. */
gboolean xlsx_begin_sheet(Workbook *book, SheetKind kind, const char *title, const Column *columns, GError **error);

/* Fails for what a sheet cannot hold. */
gboolean xlsx_add(Workbook *book, const Rows *rows, GError **error);

/* Nothing reaches `stream` before this. */
gboolean xlsx_finish(Workbook *book, FILE *stream, GError **error);
