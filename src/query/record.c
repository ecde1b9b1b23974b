#include "payops/record.h"

#include "condition.h"
#include "payops/error.h"
#include "payops/i18n.h"
#include "payops/page.h"

#define RELATED_ROWS 8

static const Column node_columns[] = {{"node", N_("Node"), COLUMN_WORD, 1}, {0}};

static GPtrArray *statements_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)sql_free);
}

static const Listing *related_listing(const Catalog *catalog, const Section *section)
{
    const Listing *listing = catalog_find(catalog, section->screen, NULL);
    return listing && (!section->filter || filter_field(listing, section->filter)) ? listing : NULL;
}

static char *related_filter(const Section *section, const char *id)
{
    return section->filter ? filter_term(section->filter, id) : g_strdup("");
}

const Column *record_section_columns(const Catalog *catalog, const Section *section)
{
    const Listing *listing = section->query ? NULL : related_listing(catalog, section);
    return listing ? listing->columns : section->columns;
}

static gboolean is_shown(const Catalog *catalog, const Section *section)
{
    return record_section_columns(catalog, section) != NULL;
}

/* Rows that came as JSON objects, with a column for each key. */
static Rows *unpacked(const Rows *rows)
{
    g_autoptr(json_t) objects = json_array();
    for (guint row = 0; row < rows_count(rows); row++)
        json_array_append_new(objects, json_loads(rows_cells(rows, row)[0], 0, NULL));
    return rows_from_json(objects);
}

static Sql *section_sql(const Catalog *catalog, const Section *section, const char *id, gboolean whole, GError **error)
{
    if (section->query)
        return id ? SQL(whole && section->whole ? section->whole : section->query, id) : sql_new(section->query);
    g_autofree char *filter = related_filter(section, id);
    guint limit = whole ? G_MAXUINT : RELATED_ROWS + 1;
    return page_sql(catalog, &(Page){related_listing(catalog, section), filter, .limit = limit}, error);
}

typedef struct {
    PageFunc receive;
    void *data;
} Receiver;

static gboolean pass_unpacked(Rows *rows, void *receiver, GError **error)
{
    g_autoptr(Rows) plain = unpacked(rows);
    return ((Receiver *)receiver)->receive(plain, ((Receiver *)receiver)->data, error);
}

gboolean record_section_each(Db *db, const Catalog *catalog, const Section *section, const char *id, PageFunc receive,
                             void *data, GError **error)
{
    Sql *sql = section_sql(catalog, section, id, TRUE, error);
    if (sql && !section->gives_objects)
        return page_each_of(db, sql, receive, data, error);
    return sql && page_each_of(db, sql, pass_unpacked, &(Receiver){receive, data}, error);
}

static void add_section(Document *document, const Catalog *catalog, const Section *section, const char *id, Rows *rows)
{
    if (section->query) {
        g_autoptr(Rows) plain = section->gives_objects ? unpacked(rows) : rows_ref(rows);
        document_add(document, BLOCK_TABLE, section->name, section->title, section->columns, plain);
        return;
    }
    g_autoptr(Rows) first = rows_new(rows_names(rows));
    for (guint row = 0; row < MIN(rows_count(rows), RELATED_ROWS); row++)
        rows_add(first, rows_cells(rows, row));
    const Listing *listing = related_listing(catalog, section);
    Block *block = document_add(document, BLOCK_TABLE, section->name, section->title, listing->columns, first);
    block->more_screen = section->screen;
    block->more_filter = related_filter(section, id);
    block->cut_short = rows_count(rows) > RELATED_ROWS;
}

/* Leaves `document` NULL if no row has this id. */
static gboolean load_by_id(Db *db, const Catalog *catalog, const Listing *listing, const Section *sections,
                           const char *id, Document **document, GError **error)
{
    if (id && (!*id || !condition_fits(listing, "id", id)))
        return TRUE;
    g_autoptr(GPtrArray) statements = statements_new();
    if (id)
        g_ptr_array_add(statements, page_lookup_sql(catalog, listing, "id", id));
    if (id && listing->homes)
        g_ptr_array_add(statements, SQL("select payops_source.node_of($1) as node", id));
    for (const Section *section = sections; section && section->name; section++) {
        if (!is_shown(catalog, section))
            continue;
        Sql *sql = section_sql(catalog, section, id, FALSE, error);
        if (!sql)
            return FALSE;
        g_ptr_array_add(statements, sql);
    }
    g_autoptr(GPtrArray) results = db_run_all(db, statements, error);
    if (!results || (id && !rows_count(results->pdata[0])))
        return results != NULL;

    *document = document_new();
    guint next = 0;
    if (id)
        document_add(*document, BLOCK_FIELDS, NULL, NULL, listing->columns, results->pdata[next++]);
    if (id && listing->homes)
        document_add(*document, BLOCK_FIELDS, NULL, NULL, node_columns, results->pdata[next++]);
    for (const Section *section = sections; section && section->name; section++)
        if (is_shown(catalog, section))
            add_section(*document, catalog, section, id, results->pdata[next++]);
    return TRUE;
}

static Document *load(Db *db, const Catalog *catalog, const Listing *listing, const Section *sections, const char *id,
                      GError **error)
{
    Document *document = NULL;
    if (!load_by_id(db, catalog, listing, sections, id, &document, error) || document)
        return document;

    const char *other_id = listing->screen->other_id;
    if (other_id && listing_native(listing, other_id)) {
        g_autoptr(Rows) found = db_query(db, page_lookup_sql(catalog, listing, other_id, id), error);
        if (!found)
            return NULL;
        if (rows_count(found) > 1) {
            error_set(error, PAYOPS_ERROR_FAILED, _("Several rows of %s go by %s. List them, and name one by its id."),
                      listing->screen->name, id);
            return NULL;
        }
        if (rows_count(found) &&
            (!load_by_id(db, catalog, listing, sections, rows_get(found, 0, "id"), &document, error) || document))
            return document;
    }
    error_set(error, PAYOPS_ERROR_MISSING, _("There is no %s among the %s."), id, listing->screen->name);
    return NULL;
}

Document *record_load(Db *db, const Catalog *catalog, const Listing *listing, const char *id, GError **error)
{
    return load(db, catalog, listing, listing->screen->sections, id, error);
}

Rows *record_row(Db *db, const Catalog *catalog, const Listing *listing, const char *id, GError **error)
{
    g_autoptr(Document) document = load(db, catalog, listing, NULL, id, error);
    return document ? rows_ref(((Block *)document->pdata[0])->rows) : NULL;
}

Rows *record_find(Db *db, const Catalog *catalog, const char *text, GError **error)
{
    g_autoptr(GPtrArray) statements = statements_new();
    g_autoptr(GPtrArray) screens = g_ptr_array_new();
    for (guint i = 0; i < catalog->listings->len; i++) {
        const Listing *listing = catalog->listings->pdata[i];
        for (const char *const *column = listing->screen->found_by; column && *column; column++) {
            if (!listing_native(listing, *column))
                continue;
            g_ptr_array_add(statements, page_lookup_sql(catalog, listing, *column, text));
            g_ptr_array_add(screens, (char *)listing->screen->name);
        }
    }
    g_autoptr(GPtrArray) results = db_run_all(db, statements, error);
    if (!results)
        return NULL;
    Rows *found = rows_new(WORDS("screen", "id"));
    for (guint i = 0; i < results->len; i++)
        for (guint row = 0; row < rows_count(results->pdata[i]); row++)
            rows_add(found, WORDS(screens->pdata[i], rows_get(results->pdata[i], row, "id")));
    return found;
}
