/* Writes rows and documents to a stream as a table, CSV, JSON or xlsx. Rows are streamed, so memory stays level. */
#pragma once

#include <stdio.h>

#include "payops/layout.h"

typedef enum { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON, FORMAT_XLSX } Format;

/* Excel's limit, less the header. */
#define XLSX_MOST_ROWS 1048575
gboolean xlsx_check_rows(guint64 rows, GError **error);

/* A usage error for an unknown name. */
gboolean format_parse(const char *name, Format *format, GError **error);
const char *format_name(Format format);

typedef struct Writer Writer;

/* A table has the ranked columns, sized by the first rows added; the others have all. It borrows its arguments. */
Writer *writer_new(FILE *stream, Format format, const Column *columns, const Look *look);
void writer_free(Writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Writer, writer_free)

/*
 * For several parts: the first is one record's fields, and each later one a table. A workbook has a
 * sheet for each, in the reader's language, and says that it was made at the look's `now`. In CSV each part has its
 * headings, and an empty line ends it.
 */
Writer *writer_new_in_parts(FILE *stream, Format format, const Look *look);

/* Rows that are added from now on belong to this part. It borrows its arguments; `title` is in N_(). */
gboolean writer_begin_part(Writer *writer, const char *name, const char *title, const Column *columns, GError **error);

/* Where a workbook waits, in files with no name, until it is whole. NULL, the default, is $TMPDIR. */
void writer_spool_in(Writer *writer, const char *folder);

/* Both fail if the stream does, or for what Excel cannot hold. */
gboolean writer_add(Writer *writer, const Rows *rows, GError **error);
gboolean writer_finish(Writer *writer, GError **error);

/* All three at once. */
gboolean write_rows(FILE *stream, Format format, const Column *columns, const Rows *rows, const Look *look,
                    GError **error);

/* In JSON, one object with the fields and an array for each other block. In CSV and xlsx, the first block of rows. */
gboolean write_document(FILE *stream, Format format, const Document *document, const Look *look, GError **error);

/* As it is. */
gboolean write_text(FILE *stream, const char *text, GError **error);

/* An array of Line, as plain text. */
gboolean write_lines(FILE *stream, const GPtrArray *lines, GError **error);
