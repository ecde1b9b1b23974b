#include "export.h"

#include "payops/error.h"
#include "payops/i18n.h"

/* The signature, the flags, and the length of an extension that no server sends. */
enum { COPY_HEADER_SIZE = 19, NUMERIC_HEADER_SIZE = 8, NUMERIC_NEGATIVE = 0x4000, NUMERIC_BASE = 10000 };

typedef struct {
    guint columns;
    ExportFunc func;
    void *data;
    gboolean begun;
    Span values[EXPORT_MAX_COLUMNS]; /* those that the query lacks stay null */
} Export;

static gint16 read_16(const char *at)
{
    gint16 value = 0;
    memcpy(&value, at, sizeof value);
    return GINT16_FROM_BE(value);
}

static gint32 read_32(const char *at)
{
    gint32 value = 0;
    memcpy(&value, at, sizeof value);
    return GINT32_FROM_BE(value);
}

static gboolean malformed(GError **error)
{
    return error_set(error, PAYOPS_ERROR_FAILED, _("The server sent a row that cannot be read. Run the batch again."));
}

static gboolean receive(const char *at, gsize size, void *data, GError **error)
{
    Export *export = data;
    const char *end = at + size;
    gsize header = export->begun ? 0 : COPY_HEADER_SIZE;
    export->begun = TRUE;
    if (size < header + 2)
        return malformed(error);
    int columns = read_16(at + header);
    at += header + 2;
    if (columns == -1)
        return TRUE;
    if (columns < 1 || columns > (int)export->columns)
        return malformed(error);

    Span *values = export->values;
    for (int i = 0; i < columns; i++) {
        if (end - at < 4 || read_32(at) > end - at - 4)
            return malformed(error);
        gint32 length = read_32(at);
        values[i] = length < 0 ? (Span){NULL, 0} : (Span){at + 4, (gsize)length};
        at += 4 + values[i].length;
    }
    return export->func(values, export->data, error);
}

gboolean export_rows(Db *db, const char *query, guint columns, ExportFunc func, void *data, GError **error)
{
    g_autofree char *statement = g_strdup_printf("copy (%s) to stdout (format binary)", query);
    Export export = {.columns = columns, .func = func, .data = data};
    return db_copy_out(db, statement, receive, &export, error);
}

gboolean export_numeric(Span numeric, gint64 *value)
{
    *value = 0;
    if (numeric.length < NUMERIC_HEADER_SIZE)
        return FALSE;
    int digits = read_16(numeric.text), weight = read_16(numeric.text + 2), sign = read_16(numeric.text + 4);
    if ((sign != 0 && sign != NUMERIC_NEGATIVE) || numeric.length != NUMERIC_HEADER_SIZE + 2 * (gsize)digits)
        return FALSE;

    /* The first digit counts NUMERIC_BASE to the power `weight`, so this many reach down to ten-thousandths. */
    int places = weight + 2;
    gint64 size = 0;
    for (int i = 0; i < places; i++) {
        int digit = i < digits ? read_16(numeric.text + NUMERIC_HEADER_SIZE + 2 * (gsize)i) : 0;
        if (__builtin_mul_overflow(size, NUMERIC_BASE, &size) || __builtin_add_overflow(size, digit, &size))
            return FALSE;
    }
    *value = sign ? -size : size;
    return digits <= places;
}
