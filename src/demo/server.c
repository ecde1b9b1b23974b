#include "server.h"

#include "folder.h"
#include "payops/error.h"
#include "payops/i18n.h"
#include "programs.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOG "server.log"
#define SHORTCUT "shortcut"
#define SOCKET "/.s.PGSQL." SERVER_PORT
#define PID_FILE FOLDER_DATA "/postmaster.pid"

/*
 * Every program gets the data folder, locked, as this descriptor. The lock tells that a server runs more surely than
 * a process id can. For root, the descriptor is also the server's only way into a folder that is closed to its user.
 */
#define DATA_DESCRIPTOR 9

enum {
    POLLS_PER_SECOND = 200,
    PATIENCE_SECONDS = 600, /* recovery, or the last checkpoint, of ten million orders */
    PID_FILE_STATUS_LINE = 7,
};

typedef struct {
    uid_t uid;
    gid_t gid;
} Account;

/* PostgreSQL refuses to run as root, and initdb as a user without a name. */
static gboolean find_account(Account *account, GError **error)
{
    *account = (Account){geteuid(), getegid()};
    if (account->uid != 0)
        return TRUE;
    const struct passwd *entry = getpwnam("postgres");
    if (!entry)
        entry = getpwnam("nobody");
    if (!entry)
        return error_set(error, PAYOPS_ERROR_MISSING,
                         _("PostgreSQL cannot run as root, and there is no user postgres or nobody. "
                           "Run the demo as an ordinary user."));
    *account = (Account){entry->pw_uid, entry->pw_gid};
    return TRUE;
}

/* Runs in the child. Its own session keeps the terminal's Ctrl-C and hang-up away from it. */
static void become(gpointer data)
{
    const Account *account = data;
    setsid();
    if (geteuid() == 0 && (setgroups(0, NULL) != 0 || setgid(account->gid) != 0 || setuid(account->uid) != 0))
        _exit(EXIT_FAILURE);
}

static char **environment_for(const char *folder)
{
    g_autofree char *data =
        geteuid() == 0 ? g_strdup("/proc/self/fd/" G_STRINGIFY(DATA_DESCRIPTOR)) : folder_path(folder, FOLDER_DATA);
    char **environment = g_environ_setenv(NULL, "PGDATA", data, TRUE);
    environment = g_environ_setenv(environment, "LC_ALL", "C", TRUE);
    const char *libraries = g_getenv("LD_LIBRARY_PATH");
    return libraries ? g_environ_setenv(environment, "LD_LIBRARY_PATH", libraries, TRUE) : environment;
}

/* NULL if the file is not there. */
static char *read_entry(const char *folder, const char *name)
{
    g_autofree char *path = folder_path(folder, name);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

/* Starts one of PostgreSQL's programs, writing to the log. With a `child` the caller must wait for it. */
static gboolean spawn(const char *folder, Descriptor data, const char *const *argv, GPid *child, GError **error)
{
    g_autofree char *version = read_entry(folder, FOLDER_DATA "/PG_VERSION");
    g_autofree char *programs = programs_find(version ? (int)strtol(version, NULL, 10) : 0, error);
    Account account;
    if (!programs || !find_account(&account, error))
        return FALSE;

    g_autofree char *log_path = folder_path(folder, LOG);
    g_auto(Descriptor) log = open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (log < 0)
        return folder_fail(error, log_path);

    g_auto(GStrv) command = g_strdupv((char **)argv);
    g_free(command[0]);
    command[0] = g_build_filename(programs, argv[0], NULL);
    g_auto(GStrv) environment = environment_for(folder);
    const int target = DATA_DESCRIPTOR;
    GSpawnFlags flags = G_SPAWN_STDOUT_TO_DEV_NULL | (child ? G_SPAWN_DO_NOT_REAP_CHILD : 0);
    return g_spawn_async_with_pipes_and_fds("/", (const char *const *)command, (const char *const *)environment, flags,
                                            become, &account, -1, -1, log, &data, &target, 1, child, NULL, NULL, NULL,
                                            error);
}

static gboolean fail_with_log(const char *folder, const char *what, GError **error)
{
    g_autofree char *log = read_entry(folder, LOG);
    return error_set(error, PAYOPS_ERROR_FAILED, _("%s Mend what its log says, or name another folder with --dir: %s"),
                     what, log ? g_strdelimit(g_strstrip(log), "\n\t", ' ') : "");
}

/* TRUE if the program ran and ended well. `error` is set only if it could not be run. */
static gboolean run(const char *folder, Descriptor data, const char *const *argv, GError **error)
{
    GPid child = 0;
    int status;
    return spawn(folder, data, argv, &child, error) && waitpid(child, &status, 0) == child && status == 0;
}

gboolean server_create(const char *folder, GError **error)
{
    static const char *const INITDB[] = {
        "initdb",
        "--username",
        SERVER_SUPERUSER,
        "--auth-local=trust",
        "--auth-host=reject",
        "--encoding=UTF8",
        "--locale=C",
        "--no-sync",
        NULL,
    };
    g_autofree char *path = folder_path(folder, FOLDER_DATA);
    Account account;
    if (!find_account(&account, error) || !folder_remove(folder, LOG, error))
        return FALSE;
    if (mkdir(path, S_IRWXU) != 0 || chown(path, account.uid, account.gid) != 0)
        return folder_fail(error, path);

    g_auto(Descriptor) data = folder_lock(folder, FOLDER_DATA, LOCK_EX, error);
    if (data < 0)
        return FALSE;
    g_autoptr(GError) cause = NULL;
    if (run(folder, data, INITDB, &cause))
        return TRUE;
    if (!cause)
        return fail_with_log(folder, _("PostgreSQL could not make the demo's cluster."), error);
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
}

/* A killed server leaves its file behind, still saying "ready", so only the new server's own counts. */
static gboolean is_ready(const char *folder, const char *stale)
{
    g_autofree char *text = read_entry(folder, PID_FILE);
    if (!text || g_strcmp0(text, stale) == 0)
        return FALSE;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    return g_strv_length(lines) > PID_FILE_STATUS_LINE && g_str_has_prefix(lines[PID_FILE_STATUS_LINE], "ready");
}

static gboolean is_running(const char *folder)
{
    return folder_is_locked(folder, FOLDER_DATA);
}

static gboolean launch(const char *folder, GError **error)
{
    /* The socket is named relative to the data, so that the folder's name may be of any length. */
    static const char *const POSTGRES[] = {
        "postgres",
        "-p",
        SERVER_PORT,
        "--listen_addresses=",
        "--unix_socket_directories=.",
        "--unix_socket_permissions=0700",
        "--cluster_name=payops-demo",
        "--wal_level=minimal",
        "--max_wal_senders=0",
        "--log_checkpoints=off",
        NULL,
    };
    g_auto(Descriptor) data = folder_lock(folder, FOLDER_DATA, LOCK_EX, error);
    /* A `demo start` from before a crash or a reboot has no claim on this server. */
    return data >= 0 && folder_remove(folder, FOLDER_STARTED, error) && folder_remove(folder, LOG, error) &&
           spawn(folder, data, POSTGRES, NULL, error);
}

gboolean server_start(const char *folder, GError **error)
{
    g_autofree char *stale = NULL;
    if (!is_running(folder)) {
        stale = read_entry(folder, PID_FILE);
        if (!launch(folder, error))
            return FALSE;
    }
    for (int poll = 0; poll < PATIENCE_SECONDS * POLLS_PER_SECOND && is_running(folder); poll++) {
        if (is_ready(folder, stale))
            return TRUE;
        g_usleep(G_USEC_PER_SEC / POLLS_PER_SECOND);
    }
    return fail_with_log(folder, _("The demo's server did not start."), error);
}

/* The private folder in /tmp that leads to this demo's socket, if it is still there and still ours. */
static char *find_shortcut(const char *folder)
{
    g_autofree char *shortcut = read_entry(folder, SHORTCUT);
    struct stat status;
    if (!shortcut || lstat(shortcut, &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
        return NULL;
    g_autofree char *link = folder_path(shortcut, FOLDER_DATA);
    g_autofree char *target = g_file_read_link(link, NULL);
    g_autofree char *data = folder_path(folder, FOLDER_DATA);
    return g_strcmp0(target, data) == 0 ? g_steal_pointer(&shortcut) : NULL;
}

char *server_host(const char *folder, GError **error)
{
    /* A socket's path has about a hundred bytes, and libpq reads a comma as the start of another host. */
    g_autofree char *data = folder_path(folder, FOLDER_DATA);
    if (strlen(data) + sizeof SOCKET <= sizeof((struct sockaddr_un *)NULL)->sun_path && !strpbrk(data, ",\n"))
        return g_steal_pointer(&data);

    g_autofree char *shortcut = find_shortcut(folder);
    if (shortcut)
        return folder_path(shortcut, FOLDER_DATA);
    char made[] = "/tmp/payops-demo-XXXXXX";
    if (!g_mkdtemp(made)) {
        folder_fail(error, made);
        return NULL;
    }
    g_autofree char *link = folder_path(made, FOLDER_DATA);
    if (symlink(data, link) != 0) {
        folder_fail(error, link);
        return NULL;
    }
    return folder_write(folder, SHORTCUT, made, error) ? g_steal_pointer(&link) : NULL;
}

static gboolean remove_shortcut(const char *folder, GError **error)
{
    g_autofree char *shortcut = find_shortcut(folder);
    if (shortcut && folder_remove(shortcut, FOLDER_DATA, NULL))
        rmdir(shortcut);
    return folder_remove(folder, SHORTCUT, error);
}

/* pg_ctl signals as the server's user, so a wrong process id in the data can never make root hit a bystander. */
static void ask_to_stop(const char *folder)
{
    static const char *const PG_CTL[] = {"pg_ctl", "stop", "--mode=fast", "--no-wait", NULL};
    g_autofree char *path = folder_path(folder, FOLDER_DATA);
    g_auto(Descriptor) data = open(path, O_RDONLY | O_CLOEXEC);
    if (data >= 0)
        run(folder, data, PG_CTL, NULL);
}

gboolean server_stop(const char *folder, GError **error)
{
    for (int poll = 0; is_running(folder); poll++) {
        if (poll == PATIENCE_SECONDS * POLLS_PER_SECOND)
            return fail_with_log(folder, _("The demo's server did not stop."), error);
        /* Again every second: a server that has only just been launched cannot be told yet. */
        if (poll % POLLS_PER_SECOND == 0)
            ask_to_stop(folder);
        g_usleep(G_USEC_PER_SEC / POLLS_PER_SECOND);
    }
    return remove_shortcut(folder, error);
}
