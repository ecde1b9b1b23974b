/* The screen reads the view through a subquery, which gives it names that can be typed, types that can be tested, an
 * id. */
#include "custom.h"

#include <string.h>

#include "native.h"
#include "payops/sort.h"

/* Leaves room for a suffix within PostgreSQL's 63. */
#define LONGEST_NAME 56

/* In lower case, with one _ for each run of anything but letters and digits, and numbered if it is taken. */
static const char *plain_name(GStringChunk *strings, GHashTable *taken, const char *prefix, const char *given)
{
    g_autoptr(GString) name = g_string_new(!*prefix && g_ascii_isdigit(*given) ? "_" : "");
    gboolean parted = FALSE;
    for (const char *at = given; *at && name->len < LONGEST_NAME; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        gboolean is_kept = g_unichar_isalnum(c) || g_unichar_ismark(c) || c == '_';
        if (is_kept && parted && name->len)
            g_string_append_c(name, '_');
        if (is_kept)
            g_string_append_unichar(name, g_unichar_tolower(c));
        parted = !is_kept;
    }
    g_string_prepend(g_string_append(name, name->len ? "" : "_"), prefix);
    gsize length = name->len;
    for (int number = 2; g_hash_table_contains(taken, name->str); number++)
        g_string_append_printf(g_string_truncate(name, length), "_%d", number);
    char *kept = g_string_chunk_insert_const(strings, name->str);
    g_hash_table_add(taken, kept);
    return kept;
}

const char *custom_name(GStringChunk *strings, GHashTable *taken, json_t *view)
{
    return plain_name(strings, taken, CUSTOM_PREFIX, member_text(view, "name"));
}

/* "payer_name" reads as "Payer name". */
static const char *title_of(GStringChunk *strings, const char *given)
{
    g_autofree char *title = g_strdelimit(g_strdup(given), "_", ' ');
    *title = g_ascii_toupper(*title);
    return g_string_chunk_insert_const(strings, title);
}

static json_t *column_named(json_t *columns, const char *name)
{
    for (gsize i = 0; i < json_array_size(columns); i++)
        if (g_str_equal(member_text(json_array_get(columns, i), "name"), name))
            return json_array_get(columns, i);
    return NULL;
}

static gboolean is_among(const char *word, const char *const *words)
{
    return word && g_strv_contains(words, word);
}

static gboolean is_decimal(json_t *column)
{
    return is_among(member_text(column, "type"), WORDS("numeric", "float4", "float8", "money"));
}

static ColumnType type_of(json_t *column, const char *name)
{
    const char *kind = member_text(column, "kind");
    gboolean is_id = g_str_equal(name, "id") || g_str_has_suffix(name, "_id") || g_str_has_suffix(name, "_no");
    if (is_id && is_among(kind, WORDS("text", "integer")))
        return COLUMN_WORD;
    if (is_among(name, WORDS("state", "status")) && is_among(kind, WORDS("text", "enum")))
        return COLUMN_STATE;
    return is_decimal(column) ? COLUMN_DECIMAL : native_shown_as(column);
}

/* A number is money only where the names say so, and the view has its currency. */
static void find_amounts(Column *columns)
{
    for (Column *column = columns; column->name; column++) {
        const char *last_word = strrchr(column->name, '_') ? strrchr(column->name, '_') + 1 : column->name;
        g_autofree char *own = g_strconcat(column->name, "_currency", NULL);
        Column *currency = (Column *)column_find(columns, own);
        if (!currency &&
            is_among(last_word, WORDS("amount", "balance", "charged", "difference", "fee", "fees", "held")))
            currency = (Column *)column_find(columns, "currency");
        if (column->type != COLUMN_DECIMAL || !currency)
            continue;
        column->type = COLUMN_AMOUNT;
        column->currency = currency->name;
        currency->rank = 0;
    }
}

static const char *link_of(const char *name)
{
    static const char *const links[][2] = {
        {"order_id", "orders"},  {"refund_id", "refunds"}, {"account_id", "accounts"}, {"ticket_id", "tickets"},
        {"batch_id", "batches"}, {"error_id", "errors"},   {"payout_id", "payouts"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(links); i++)
        if (g_str_equal(name, links[i][0]))
            return links[i][1];
    return NULL;
}

/* A type that filters know nothing of, such as an array or an interval, is read as its text. */
static void add_to_select(Sql *select, json_t *column, const char *name)
{
    gboolean is_known = member_text(column, "kind") != NULL;
    sql_add(select, "v.");
    sql_add_name(select, member_text(column, "name"));
    sql_add(select, "%s as ", is_known ? "" : is_decimal(column) ? "::numeric" : "::text");
    sql_add_name(select, name);
    if (!is_known && !is_decimal(column))
        json_object_set_new(column, "kind", json_string("text"));
    json_object_set_new(column, "name", json_string(name));
}

Screen *custom_new(GStringChunk *strings, const char *name, json_t *view)
{
    static const char *const by_time[] = {"created_at", "id", NULL};
    json_t *found = json_object_get(view, "columns");
    json_t *id = column_named(found, "id");
    gboolean has_id = is_among(member_text(id, "kind"), WORDS("text", "integer", "uuid"));
    gboolean has_time =
        is_among(member_text(column_named(found, "created_at"), "kind"), WORDS("time", "zoneless", "date"));
    json_t *time = has_id && has_time ? column_named(found, "created_at") : NULL;

    /* These mean something to every list. */
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (const char *const *word = WORDS("id", SORT_FIELD, "differs", time ? "created_at" : NULL); *word; word++)
        g_hash_table_add(taken, (char *)*word);

    GArray *columns = g_array_new(TRUE, TRUE, sizeof(Column));
    g_autoptr(Sql) select = sql_new(has_id ? "(select " : "(select row_number() over () as id, ");
    if (!has_id)
        g_array_append_vals(columns, &(Column){"id", N_("Row"), COLUMN_NUMBER, 1}, 1);
    for (gsize i = 0; i < json_array_size(found); i++) {
        json_t *column = json_array_get(found, i);
        const char *given = member_text(column, "name");
        const char *plain = column == id && has_id ? "id"
                            : column == time       ? "created_at"
                                                   : plain_name(strings, taken, "", given);
        Column shown = {plain, title_of(strings, given), type_of(column, plain), (int)i + 1, link_of(plain)};
        g_array_append_val(columns, shown);
        sql_add(select, "%s", i ? ", " : "");
        add_to_select(select, column, plain);
    }
    sql_add(select, " from %s v)", member_text(view, "relation"));
    if (!has_id)
        json_array_append_new(found, json_pack("{ss ss}", "name", "id", "kind", "integer"));
    find_amounts((Column *)(void *)columns->data);

    Screen screen = {
        .name = name,
        .title = title_of(strings, member_text(view, "name")),
        .help =
            g_string_chunk_insert_const(strings, member_text(view, member_text(view, "about") ? "about" : "relation")),
        .relation = g_string_chunk_insert(strings, select->text->str),
        .columns = (Column *)(void *)g_array_free(columns, FALSE),
        .keys = time ? by_time : by_time + 1,
        .ascending = !time,
    };
    return g_memdup2(&screen, sizeof screen);
}

void custom_free(Screen *screen)
{
    g_free((Column *)screen->columns);
    g_free(screen);
}
