/*
 * Keeping an eye on the server: whether it is a standby, how far behind, and whether a new primary still has the
 * actions that this console reported as done.
 */
#include "console.h"
#include "payops/standing.h"

#define MOST_DEEDS 100
#define FRESH_FOR (15 * G_TIME_SPAN_SECOND)

struct Server {
    Standing *standing; /* NULL until it is first known */
    gint64 heard_at;    /* monotonic; 0 after a failure */
    char *checked;      /* the server that is known to have the deeds */
    Rows *deeds;        /* `request`, `action` and `records`, oldest first */
    Job *job;
};

typedef struct {
    gboolean seeks_primary;
    char *checked;
    Rows *deeds;
    Rows *lost; /* set by the job where it has checked the deeds */
} Inquiry;

static const Column columns_lost[] = {
    {"action", N_("Action"), COLUMN_TEXT, 1},
    {"lost", N_("Records lost"), COLUMN_NUMBER, 1},
    {0},
};

static Rows *deeds_new(void)
{
    return rows_new(WORDS("request", "action", "records"));
}

Server *server_new(void)
{
    Server *server = g_new0(Server, 1);
    server->deeds = deeds_new();
    return server;
}

void server_free(Server *server)
{
    job_drop(&server->job);
    standing_free(server->standing);
    g_free(server->checked);
    rows_unref(server->deeds);
    g_free(server);
}

static void inquiry_free(void *data)
{
    Inquiry *inquiry = data;
    g_free(inquiry->checked);
    rows_unref(inquiry->deeds);
    rows_unref(inquiry->lost);
    g_free(inquiry);
}

static Rows *find_lost(Db *db, const Rows *deeds, GError **error)
{
    g_autoptr(Rows) lost = rows_new(WORDS("request", "action", "lost"));
    for (guint row = 0; row < rows_count(deeds); row++) {
        const char *request = rows_get(deeds, row, "request");
        g_autoptr(Rows) found = db_query(
            db, SQL("select $2 - count(*) as lost from payops.outcomes($1)", request, rows_get(deeds, row, "records")),
            error);
        if (!found)
            return NULL;
        if (rows_number(found, 0, "lost") > 0)
            rows_add(lost, WORDS(request, rows_get(deeds, row, "action"), rows_get(found, 0, "lost")));
    }
    return g_steal_pointer(&lost);
}

static void *inquire(const Worksite *site, void *input, GError **error)
{
    Inquiry *inquiry = input;
    if (inquiry->seeks_primary)
        db_seek_primary(site->db);
    Standing *standing = standing_read(site->db, error);
    if (standing && !standing->is_standby && g_strcmp0(standing->server, inquiry->checked) != 0)
        inquiry->lost = find_lost(site->db, inquiry->deeds, NULL);
    return standing;
}

/* The rows are shared with a job, so they are replaced, never changed. */
static void keep_deeds(Server *server, guint from, const Rows *without)
{
    g_autoptr(Rows) old = server->deeds;
    server->deeds = deeds_new();
    for (guint row = from; row < rows_count(old); row++)
        if (!without || rows_find(without, "request", rows_get(old, row, "request")) < 0)
            rows_add(server->deeds, rows_cells(old, row));
}

/* FALSE while a dialog is open, whose typing a box would swallow. */
static gboolean tell_lost(Console *console, Rows *lost)
{
    if (!rows_count(lost))
        return TRUE;
    if (console_top(console) != console_screen(console))
        return FALSE;
    Document *document = document_new();
    document_add_note(document, _("These were reported as done, but the server that is now the primary never received "
                                  "them. Check whether anything outside acted on them, then do them again."));
    document_add(document, BLOCK_TABLE, "lost", NULL, columns_lost, lost);
    report_open(console, _("Lost in a failover"), document);
    keep_deeds(console->server, 0, lost);
    return TRUE;
}

static void answered(void *owner, void *input, void *result, const GError *error)
{
    Console *console = owner;
    Server *server = console->server;
    const Inquiry *inquiry = input;
    server->heard_at = error ? 0 : g_get_monotonic_time();
    if (error)
        return;
    g_autoptr(Standing) before = server->standing;
    server->standing = result;
    if (before && before->is_standby && !server->standing->is_standby && !console->notice)
        console_notify(console, STYLE_GOOD, _("The console is on the primary now."));
    if (inquiry->lost && tell_lost(console, inquiry->lost)) {
        g_free(server->checked);
        server->checked = g_strdup(server->standing->server);
    }
}

void server_inquire(Console *console)
{
    static const JobKind kind = {inquire, answered, inquiry_free, (GDestroyNotify)standing_free};
    Server *server = console->server;
    if (server->job)
        return;
    Inquiry inquiry = {server->standing && server->standing->is_standby, g_strdup(server->checked),
                       rows_ref(server->deeds)};
    job_start(&server->job, console->session, &kind, console, g_memdup2(&inquiry, sizeof inquiry));
}

void server_forget(Server *server)
{
    job_drop(&server->job);
    g_clear_pointer(&server->standing, standing_free);
}

void server_note_deed(Server *server, const char *request_id, const char *title, guint records)
{
    g_autofree char *count = g_strdup_printf("%u", records);
    keep_deeds(server, rows_count(server->deeds) == MOST_DEEDS, NULL);
    rows_add(server->deeds, WORDS(request_id, title, count));
}

gboolean console_is_read_only(const Console *console)
{
    const Standing *standing = console->server->standing;
    return console->options.read_only || (standing ? standing->is_read_only : console_catalog(console)->is_read_only);
}

const char *console_why_read_only(const Console *console)
{
    const Standing *standing = console->server->standing;
    if (!console->options.read_only && standing && standing->is_standby)
        return _("This server is a standby. Changes need the primary.");
    return _("The console is read-only.");
}

char *server_describe(const Console *console, Style *style)
{
    const Standing *standing = console->server->standing;
    *style = STYLE_WARNING;
    if (!standing || !standing->is_standby)
        return console_is_read_only(console) ? g_strdup(_("read-only")) : NULL;
    gboolean is_fresh = console->server->heard_at && g_get_monotonic_time() - console->server->heard_at < FRESH_FOR;
    if (!is_fresh || !standing->is_current)
        *style = STYLE_BAD;
    return g_strdup_printf(_("read-only standby, %s"), is_fresh ? standing->lag : _("lag unknown"));
}
