/* What commands share: the connection, cancelling by Ctrl-C, and printing. */
#include <glib-unix.h>
#include <signal.h>

#include "invocation.h"
#include "payops/error.h"
#include "payops/standing.h"
#include "payops/text.h"

static gboolean on_interrupt(void *cancellable)
{
    g_cancellable_cancel(cancellable);
    /* Removing the source restores the signal's default, so a second Ctrl-C ends the program. */
    return G_SOURCE_REMOVE;
}

static void *await_interrupt(void *context)
{
    g_main_context_iteration(context, TRUE);
    return NULL;
}

/* The main thread blocks in its work, so another turns the signal into a cancellation. Both last as long as we do. */
static GCancellable *interrupt_cancellable(void)
{
    static GCancellable *cancellable;
    static GMainContext *context;
    if (!cancellable) {
        cancellable = g_cancellable_new();
        context = g_main_context_new();
        g_autoptr(GSource) source = g_unix_signal_source_new(SIGINT);
        g_source_set_callback(source, on_interrupt, cancellable, NULL);
        g_source_attach(source, context);
        g_thread_unref(g_thread_new("interrupt", await_interrupt, context));
    }
    return cancellable;
}

const Progress *cli_progress(Cli *cli)
{
    cli->progress = (Progress){progress_bar_draw, NULL, interrupt_cancellable()};
    if (cli->db)
        db_set_cancellable(cli->db, cli->progress.cancellable);
    return &cli->progress;
}

Db *cli_connect(Cli *cli, GError **error)
{
    if (cli->db)
        return cli->db;
    DbTarget target = {.conninfo = cli_option(cli, "db")};
    g_autoptr(GError) failure = NULL;
    cli->db = db_open(&target, &failure);
    g_autofree char *password = error_is(failure, PAYOPS_ERROR_PASSWORD) ? prompt_password(_("Password: ")) : NULL;
    if (password) {
        target.password = password;
        cli->db = db_open(&target, error);
    } else if (failure) {
        g_propagate_error(error, g_steal_pointer(&failure));
    }
    if (cli->db)
        db_set_cancellable(cli->db, cli->progress.cancellable);
    return cli->db;
}

/* Nobody should take old data for new, or a standby that was only the last resort for the primary. */
static void mention_standby(Db *db)
{
    g_autoptr(Standing) standing = standing_read(db, NULL);
    if (standing && standing->is_standby && (!standing->is_current || db_has_several_hosts(db)))
        cli_say(_("This is a read-only standby, %s."), standing->lag);
}

static Db *open_for(Cli *cli, const Screen *screen, GError **error)
{
    g_assert(!cli->catalog || !screen);
    if (cli->catalog)
        return cli->db;
    cli->catalog = cli_connect(cli, error) ? catalog_load_for(cli->db, screen, error) : NULL;
    if (cli->catalog && cli->catalog->is_read_only)
        mention_standby(cli->db);
    return cli->catalog ? cli->db : NULL;
}

Db *cli_open(Cli *cli, GError **error)
{
    return open_for(cli, NULL, error);
}

const Listing *cli_open_screen(Cli *cli, const char *name, GError **error)
{
    return open_for(cli, screen_find(name), error) ? catalog_find(cli->catalog, name, error) : NULL;
}

const Catalog *cli_catalog(const Cli *cli)
{
    return cli->catalog;
}

Format cli_format(const Cli *cli)
{
    return cli->format;
}

Look cli_look(const Cli *cli, FILE *stream)
{
    if (cli->catalog)
        return (Look){cli->catalog->zone, catalog_now(cli->catalog), stream_width(stream)};
    return (Look){cli->local_zone, g_get_real_time() / G_USEC_PER_SEC, stream_width(stream)};
}

gboolean cli_print_rows(const Cli *cli, const Column *columns, const Rows *rows, GError **error)
{
    Look look = cli_look(cli, stdout);
    progress_bar_clear();
    return write_rows(stdout, cli->format, columns, rows, &look, error);
}

gboolean cli_print_document(const Cli *cli, const Document *document, GError **error)
{
    Look look = cli_look(cli, stdout);
    progress_bar_clear();
    return write_document(stdout, cli->format, document, &look, error);
}

gboolean cli_print_text(const char *text, GError **error)
{
    progress_bar_clear();
    return write_text(stdout, text, error);
}

void cli_say(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *visible = text_visible(text);
    progress_bar_clear();
    fprintf(stderr, "%s\n", visible);
}
