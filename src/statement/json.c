/*
 * JSON: a list, an object that holds the list, a single record, or any run of these (JSON Lines). Jansson builds a
 * whole tree at many times the size of its text, so the records are cut out here and parsed one at a time.
 */
#include "payops/error.h"
#include "payops/i18n.h"
#include "payops/rows.h"
#include "reader.h"

#define NUMBER_SIZE G_ASCII_DTOSTR_BUF_SIZE

typedef struct {
    Reader *reader;
    GString *outer; /* the document without its records */
    GString *record;
    GString *target; /* one of these two, or NULL between records */
    gsize size;
    int depth;
    int list_depth; /* the depth inside the list of records, while it is open; else 0 */
    gboolean had_list;
    gboolean in_string;
    gboolean escaped;
    gboolean has_more;
    guint32 documents;
    guint32 records;
    char numbers[MAX_PROFILE_COLUMNS][NUMBER_SIZE];
} Json;

static json_t *parse(GString *text, GError **error)
{
    json_error_t fault;
    json_t *value = json_loadb(text->str, text->len, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &fault);

    g_string_truncate(text, 0);
    if (!value) {
        g_autofree char *detail = span_show(span_of(fault.text));

        error_set(error, PAYOPS_ERROR_INPUT, _("This is not valid JSON: %s. Download the file again."), detail);
    }
    return value;
}

static const json_t *follow(const json_t *value, const char *path)
{
    for (const char *dot; (dot = strchr(path, '.')); path = dot + 1)
        value = json_object_getn(value, path, (gsize)(dot - path));
    return json_object_get(value, path);
}

static gboolean read_cell(const json_t *value, char number[NUMBER_SIZE], Span *cell, GError **error)
{
    *cell = SPAN_NONE;
    if (json_is_string(value)) {
        *cell = span_trim((Span){json_string_value(value), json_string_length(value)});
    } else if (json_is_boolean(value)) {
        *cell = span_of(json_is_true(value) ? "true" : "false");
    } else if (json_is_integer(value)) {
        *cell =
            (Span){number, (gsize)g_snprintf(number, NUMBER_SIZE, "%" JSON_INTEGER_FORMAT, json_integer_value(value))};
    } else if (json_is_real(value)) {
        /* Jansson has made it a double, which gives back any decimal of up to 15 digits exactly. */
        *cell = span_of(g_ascii_formatd(number, NUMBER_SIZE, "%.15g", json_real_value(value)));
        if (g_ascii_strtod(number, NULL) != json_real_value(value))
            return error_set(error, PAYOPS_ERROR_INPUT,
                             _("A JSON fraction keeps only 15 digits. Write it as a string."));
    }
    return cell->length <= MAX_FIELD || reader_refuse_field(error);
}

static gboolean take_record(Json *json, GString *text, GError **error)
{
    Reader *reader = json->reader;
    const NamedColumns *columns = &reader->profile->columns;
    StatementLine line;

    reader->line = ++json->records;
    g_autoptr(json_t) record = parse(text, error);
    if (!record)
        return FALSE;
    for (int i = 0; i < columns->count; i++)
        if (!read_cell(follow(record, columns->at[i].name), json->numbers[i], &reader->cells[i], error))
            return field_blame(reader, i, error);
    if (!line_read(reader, &line, error) || !reader_emit(reader, &line, error))
        return FALSE;
    reader->line = 0;
    return TRUE;
}

static gboolean end_document(Json *json, GError **error)
{
    const char *more = json->reader->profile->more;

    json->documents++;
    json->size = 0;
    json->target = NULL;
    if (!json->had_list)
        return take_record(json, json->outer, error);
    json->had_list = FALSE;
    g_autoptr(json_t) outer = parse(json->outer, error);
    json->has_more = more && json_is_true(follow(outer, more));
    return outer != NULL;
}

/* Whether the [ that has just been added to `outer` opens the records. */
static gboolean opens_records(const Json *json)
{
    char **path = json->reader->profile->records;
    const char *start = json->outer->str;
    const char *end = start + json->outer->len - 1;

    if (json->depth == 1)
        return TRUE;
    if (!path || (int)g_strv_length(path) != json->depth - 1)
        return FALSE;
    while (end > start && (end[-1] == ':' || g_ascii_isspace(end[-1])))
        end--;
    g_autofree char *key = g_strdup_printf("\"%s\"", path[json->depth - 2]);
    return (gsize)(end - start) >= strlen(key) && memcmp(end - strlen(key), key, strlen(key)) == 0;
}

static gboolean take_bracket(Json *json, char c, GError **error)
{
    if (c == '{' || c == '[') {
        if (++json->depth > MAX_JSON_DEPTH)
            return error_set(error, PAYOPS_ERROR_INPUT, _("The JSON nests deeper than the limit of %d levels."),
                             MAX_JSON_DEPTH);
        if (c == '[' && json->target == json->outer && opens_records(json)) {
            json->list_depth = json->depth;
            json->had_list = TRUE;
            json->target = NULL;
        }
        return TRUE;
    }
    if (--json->depth == 0)
        return end_document(json, error);
    if (json->depth != json->list_depth)
        return TRUE;
    json->target = NULL;
    return take_record(json, json->record, error);
}

/* Decides where a byte between records or documents belongs. */
static gboolean choose_target(Json *json, Span rest, GError **error)
{
    char c = rest.text[0];

    if (json->list_depth && c == '{') {
        json->target = json->record;
    } else if (json->list_depth ? c == ']' : c == '{' || c == '[') {
        json->target = json->outer;
        json->list_depth = 0;
    } else if (!g_ascii_isspace(c) && !(json->list_depth && c == ',')) {
        g_autofree char *text = span_show(rest);

        return error_set(error, PAYOPS_ERROR_INPUT,
                         _("A JSON object should start at \"%s\". Check --profile and --encoding."), text);
    }
    return TRUE;
}

static gboolean take_chunk(Json *json, Span chunk, GError **error)
{
    for (gsize i = 0; i < chunk.length; i++) {
        char c = chunk.text[i];

        if (!json->target && !choose_target(json, span_after(chunk, i), error))
            return FALSE;
        if ((json->depth > 0 || json->target) && ++json->size > MAX_JSON_DOCUMENT)
            return error_set(error, PAYOPS_ERROR_INPUT,
                             _("A JSON document may be at most 48 MiB. Write it as JSON Lines, one record on a line."));
        if (!json->target)
            continue;
        if (json->target->len == MAX_ROW)
            return reader_refuse_row(error);
        g_string_append_c(json->target, c);
        if (json->in_string) {
            json->in_string = json->escaped || c != '"';
            json->escaped = !json->escaped && c == '\\';
        } else if (c == '"') {
            json->in_string = TRUE;
        } else if ((c == '{' || c == '}' || c == '[' || c == ']') && !take_bracket(json, c, error)) {
            return FALSE;
        }
    }
    return TRUE;
}

gboolean json_read(Reader *reader, Span head, GError **error)
{
    g_autoptr(GString) outer = g_string_new(NULL);
    g_autoptr(GString) record = g_string_new(NULL);
    Json json = {.reader = reader, .outer = outer, .record = record};

    if (!line_bind(reader, TRUE, error))
        return FALSE;
    for (Span chunk = head; chunk.length > 0;)
        if (!take_chunk(&json, chunk, error) || !decoder_next(reader->decoder, &chunk, error))
            return FALSE;
    if (json.depth > 0 || json.documents == 0)
        return error_set(error, PAYOPS_ERROR_INPUT, _("The JSON ends before it is complete. Download the file again."));
    if (json.has_more)
        return error_set(error, PAYOPS_ERROR_INPUT,
                         _("\"%s\" says that more pages follow. Fetch them all, and join them in order in one file."),
                         reader->profile->more);
    return TRUE;
}
