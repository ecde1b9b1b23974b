#include "payops/demo.h"

#include <string.h>
#include <sys/file.h>

#include "folder.h"
#include "lease.h"
#include "live.h"
#include "payops/i18n.h"
#include "payops/install.h"
#include "seed.h"
#include "server.h"
#include "stamp.h"

#define DATABASE "payops"
#define CREATE_DATABASE ("create database " DATABASE " strategy file_copy")
#define RELOAD "select pg_reload_conf()"
#define SERVICE_FILE "pg_service.conf"

struct Demo {
    char *folder;
    char *statements;
    GString *exports;
    Lease *lease;
    Live *live;
};

static void export(Demo *demo, const char *name, const char *value)
{
    g_autofree char *quoted = g_shell_quote(value);
    g_string_append_printf(demo->exports, "export %s=%s\n", name, quoted);
    g_setenv(name, value, TRUE);
}

/*
 * What was meant for the user's own database must never send the demo's commands there. In their shell a service or
 * an address would outrank PGHOST, so the exports blank these.
 */
static gboolean point_at_server(Demo *demo, const char *login, GError **error)
{
    g_autofree char *host = server_host(demo->folder, error);
    gboolean has_address = g_getenv("PGHOSTADDR") != NULL;
    gboolean has_service = g_getenv("PGSERVICE") != NULL;
    if (!host)
        return FALSE;
    g_auto(GStrv) names = g_listenv();
    for (GStrv name = names; *name; name++)
        if (g_str_has_prefix(*name, "PG"))
            g_unsetenv(*name);

    export(demo, "PGHOST", host);
    export(demo, "PGPORT", SERVER_PORT);
    export(demo, "PGDATABASE", DATABASE);
    export(demo, "PGUSER", login);
    if (has_address)
        export(demo, "PGHOSTADDR", "");
    if (!has_service)
        return TRUE;
    /* libpq takes an empty name for a name too, so it gets a service that sets nothing. */
    g_autofree char *services = folder_path(demo->folder, SERVICE_FILE);
    export(demo, "PGSERVICEFILE", services);
    export(demo, "PGSERVICE", "demo");
    return folder_write(demo->folder, SERVICE_FILE, "[demo]\n", error);
}

static Db *open_as_superuser(const char *database, GError **error)
{
    return db_open(&(DbTarget){.conninfo = database, .user = SERVER_SUPERUSER}, error);
}

/* Each in a transaction of its own, which these statements need. */
static gboolean administer(const char *const *statements, GError **error)
{
    g_autoptr(Db) db = open_as_superuser("postgres", error);
    for (; db && *statements; statements++)
        if (!db_script(db, *statements, *statements, error))
            return FALSE;
    return db != NULL;
}

static gboolean install(GError **error)
{
    g_autoptr(Db) db = open_as_superuser(DATABASE, error);
    /* The bodies are the program's own, and each is checked when it first runs. */
    return db && db_script(db, "set-up", "set check_function_bodies = off", error) && install_database(db, TRUE, error);
}

static gboolean create(Demo *demo, const DemoOptions *options, const Progress *progress, GError **error)
{
    /* The server need not wait for the disk to take a thousand new files. All that the user changes is synced. */
    static const char *const BEFORE[] = {"alter system set fsync = off", RELOAD, CREATE_DATABASE, NULL};
    static const char *const AFTER[] = {"checkpoint", "alter system reset fsync", RELOAD, NULL};
    DemoRecipe recipe = options->recipe;
    if (!recipe.seed)
        recipe.seed = G_STRINGIFY(DEMO_DEFAULT_SEED);
    if (!progress_step(progress, _("Making a private database"), 0, error) ||
        !lease_discard_unseeded(demo->folder, error) || !server_create(demo->folder, error) ||
        !server_start(demo->folder, error) || !point_at_server(demo, options->login, error) ||
        !administer(BEFORE, error) || !install(error))
        return FALSE;
    g_autoptr(Db) db = open_as_superuser(DATABASE, error);
    return db && seed_play(db, demo->folder, &recipe, progress, error) && administer(AFTER, error) &&
           stamp_write(demo->folder, &recipe, error);
}

static gboolean reopen(Demo *demo, const DemoOptions *options, GError **error)
{
    return stamp_check(demo->folder, &options->recipe, error) && server_start(demo->folder, error) &&
           point_at_server(demo, options->login, error) &&
           (stamp_is_current(demo->folder) || (install(error) && stamp_note_upgrade(demo->folder, error)));
}

static gboolean bring_up(Demo *demo, const DemoOptions *options, const Progress *progress, GError **error)
{
    g_auto(Descriptor) lock = folder_lock(demo->folder, FOLDER_MARK, LOCK_EX, error);
    if (lock < 0)
        return FALSE;
    return folder_has(demo->folder, FOLDER_SEEDED) ? reopen(demo, options, error)
                                                   : create(demo, options, progress, error);
}

Demo *demo_open(const DemoOptions *options, const Progress *progress, GError **error)
{
    g_autoptr(Demo) demo = g_new0(Demo, 1);
    demo->exports = g_string_new(NULL);
    demo->folder = folder_claim(options->folder, error);
    if (!demo->folder)
        return NULL;
    demo->statements = folder_path(demo->folder, FOLDER_STATEMENTS);
    demo->lease = lease_take(demo->folder, error);
    return demo->lease && bring_up(demo, options, progress, error) ? g_steal_pointer(&demo) : NULL;
}

gboolean demo_keep(const Demo *demo, GError **error)
{
    return folder_write(demo->folder, FOLDER_STARTED, "", error);
}

void demo_go_live(Demo *demo)
{
    demo->live = live_start(demo->folder);
}

void demo_close(Demo *demo)
{
    g_clear_pointer(&demo->live, live_stop);
    g_clear_pointer(&demo->lease, lease_end);
    g_string_free(demo->exports, TRUE);
    g_free(demo->statements);
    g_free(demo->folder);
    g_free(demo);
}

const char *demo_statements(const Demo *demo)
{
    return demo->statements;
}

const char *demo_exports(const Demo *demo)
{
    return demo->exports->str;
}

gboolean demo_stop(const char *folder, GError **error)
{
    g_autofree char *found = folder_find(folder, error);
    g_auto(Descriptor) lock = found ? folder_lock(found, FOLDER_MARK, LOCK_EX, error) : -1;
    return lock >= 0 && folder_remove(found, FOLDER_STARTED, error) && server_stop(found, error);
}
