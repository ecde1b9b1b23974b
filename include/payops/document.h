/* What a detail view, a preview or a report holds, apart from how it is shown: titled blocks of rows. */
#pragma once

#include "payops/rows.h"
#include "payops/screen.h"

typedef enum {
    BLOCK_FIELDS, /* the first row, as labels and values */
    BLOCK_TABLE,
    BLOCK_NOTES, /* the first column of each row, as a paragraph */
} BlockKind;

/* The strings and columns are borrowed, but for `more_filter`. */
typedef struct {
    BlockKind kind;
    const char *name;  /* its key in JSON; NULL for fields, which stand in the object itself */
    const char *title; /* in N_(), or NULL */
    const Column *columns;
    Rows *rows;
    const char *more_screen; /* the list that has all of a table's rows, or NULL */
    char *more_filter;
    gboolean cut_short; /* that list has more */
} Block;

/* An array of Block. */
typedef GPtrArray Document;

Document *document_new(void);
void document_free(Document *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Document, document_free)

/* Takes a reference to `rows`. */
Block *document_add(Document *document, BlockKind kind, const char *name, const char *title, const Column *columns,
                    Rows *rows);

/* Adds a pay_base.message() under the key "notes". People read it in their language, and programs in English. */
void document_add_message(Document *document, const json_t *message);

/* The same for a sentence that is already translated, and so only for people. */
void document_add_note(Document *document, const char *format, ...) G_GNUC_PRINTF(2, 3);
