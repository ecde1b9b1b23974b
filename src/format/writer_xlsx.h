/* Inside format/: a workbook of one sheet, which waits in unnamed files until it is whole. */
#pragma once

#include "payops/writer.h"

typedef struct Workbook Workbook;

/* It borrows `columns` and `look`. Its files go in `folder`. */
Workbook *xlsx_new(const Column *columns, const Look *look, const char *folder, GError **error);
void xlsx_free(Workbook *book);

/* Fails for what a sheet cannot hold. */
gboolean xlsx_add(Workbook *book, const Rows *rows, GError **error);

/* Nothing reaches `stream` before this. */
gboolean xlsx_finish(Workbook *book, FILE *stream, GError **error);
