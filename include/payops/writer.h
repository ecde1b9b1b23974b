/* Writes rows and documents to a stream as a table, CSV or JSON. Rows are streamed, so memory stays level. */
#pragma once

#include <stdio.h>

#include "payops/layout.h"

typedef enum { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON } Format;

/* A usage error for an unknown name. */
gboolean format_parse(const char *name, Format *format, GError **error);

typedef struct Writer Writer;

/* A table has the ranked columns, sized by the first rows added; CSV and JSON have all. It borrows its arguments. */
Writer *writer_new(FILE *stream, Format format, const Column *columns, const Look *look);
void writer_free(Writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Writer, writer_free)

/* Both fail if the stream does. */
gboolean writer_add(Writer *writer, const Rows *rows, GError **error);
gboolean writer_finish(Writer *writer, GError **error);

/* All three at once. */
gboolean write_rows(FILE *stream, Format format, const Column *columns, const Rows *rows, const Look *look,
                    GError **error);

/* In JSON, one object with the fields and an array for each other block. In CSV, the first block that is no note. */
gboolean write_document(FILE *stream, Format format, const Document *document, const Look *look, GError **error);
