#include "native.h"

typedef struct {
    const char *kind; /* as payops.describe() names it */
    NativeKind native;
    ColumnType shown_as; /* where no descriptor says */
} Kind;

static const Kind *kind_of(json_t *column)
{
    static const Kind kinds[] = {
        {"text", NATIVE_TEXT, COLUMN_TEXT},  {"integer", NATIVE_INTEGER, COLUMN_NUMBER},
        {"uuid", NATIVE_UUID, COLUMN_WORD},  {"enum", NATIVE_ENUM, COLUMN_WORD},
        {"time", NATIVE_OTHER, COLUMN_TIME}, {"zoneless", NATIVE_ZONELESS, COLUMN_TIME},
        {"date", NATIVE_OTHER, COLUMN_DATE}, {"flag", NATIVE_OTHER, COLUMN_FLAG},
        {"json", NATIVE_OTHER, COLUMN_JSON}, {NULL, NATIVE_OTHER, COLUMN_TEXT},
    };
    const Kind *kind = kinds;
    while (kind->kind && g_strcmp0(kind->kind, member_text(column, "kind")) != 0)
        kind++;
    return kind;
}

Native *native_new(json_t *column)
{
    json_t *labels = json_object_get(column, "labels");
    Native *native = g_new(Native, 1);
    gboolean is_numeric = g_strcmp0(member_text(column, "type"), "numeric") == 0;
    native->kind = is_numeric ? NATIVE_NUMERIC : kind_of(column)->native;
    native->labels = g_new0(char *, json_array_size(labels) + 1);
    for (gsize i = 0; i < json_array_size(labels); i++)
        native->labels[i] = g_strdup(json_string_value(json_array_get(labels, i)));
    return native;
}

void native_free(void *data)
{
    g_strfreev(((Native *)data)->labels);
    g_free(data);
}

ColumnType native_shown_as(json_t *column)
{
    return kind_of(column)->shown_as;
}
