#include "payops/document.h"

static void block_free(void *data)
{
    Block *block = data;
    rows_unref(block->rows);
    g_free(block->more_filter);
    g_free(block);
}

Document *document_new(void)
{
    return g_ptr_array_new_with_free_func(block_free);
}

void document_free(Document *document)
{
    if (document)
        g_ptr_array_unref(document);
}

Block *document_add(Document *document, BlockKind kind, const char *name, const char *title, const Column *columns,
                    Rows *rows)
{
    Block *block = g_new(Block, 1);
    *block = (Block){kind, name, title, columns, rows_ref(rows)};
    g_ptr_array_add(document, block);
    return block;
}

void document_add_message(Document *document, const json_t *message)
{
    static const Column columns[] = {{"note", "", COLUMN_MESSAGE, 1}, {0}};
    g_autofree char *text = json_is_null(message) ? NULL : json_dumps(message, JSON_ENCODE_ANY);
    if (!text)
        return;
    for (guint i = 0; i < document->len; i++) {
        Block *block = document->pdata[i];
        if (block->columns == columns) {
            rows_add(block->rows, WORDS(text));
            return;
        }
    }
    g_autoptr(Rows) rows = rows_new(WORDS("note"));
    rows_add(rows, WORDS(text));
    document_add(document, BLOCK_NOTES, "notes", NULL, columns, rows);
}

void document_add_note(Document *document, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(json_t) note = json_string(valid);
    document_add_message(document, note);
}
