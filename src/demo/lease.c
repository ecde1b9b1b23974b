#include "lease.h"

#include "folder.h"
#include "server.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct Lease {
    pid_t watcher;
    Descriptor line; /* nothing is ever written: the watcher waits for it to close */
};

gboolean lease_discard_unseeded(const char *folder, GError **error)
{
    return folder_has(folder, FOLDER_SEEDED) ||
           (server_stop(folder, error) && folder_remove(folder, FOLDER_DATA, error) &&
            folder_remove(folder, FOLDER_STATEMENTS, error) && folder_remove(folder, FOLDER_FETCHED, error));
}

/* Whatever ends the console, by terminal, process group or name, must not end its watcher. */
static void detach(Descriptor line)
{
    setsid();
    prctl(PR_SET_NAME, "demo-watcher");
    signal(SIGHUP, SIG_IGN);
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    Descriptor nothing = open("/dev/null", O_WRONLY);
    dup2(line, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    dup2(nothing, STDERR_FILENO);
}

G_NORETURN static void watch(const char *folder, Descriptor line, Descriptor share)
{
    detach(line);
    char byte;
    while (read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR) {
    }

    if (folder_lock(folder, FOLDER_MARK, LOCK_EX, NULL) < 0)
        _exit(EXIT_FAILURE);
    close(share);
    lease_discard_unseeded(folder, NULL);
    if (!folder_has(folder, FOLDER_STARTED) && !folder_is_locked(folder, FOLDER_CONSOLES))
        server_stop(folder, NULL);
    _exit(EXIT_SUCCESS);
}

Lease *lease_take(const char *folder, GError **error)
{
    g_auto(Descriptor) share = folder_lock(folder, FOLDER_CONSOLES, LOCK_SH, error);
    if (share < 0)
        return NULL;
    Descriptor ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        folder_fail(error, folder);
        return NULL;
    }
    pid_t watcher = fork();
    if (watcher == 0) {
        close(ends[1]);
        watch(folder, ends[0], share);
    }
    if (watcher < 0) {
        folder_fail(error, folder);
        close(ends[0]);
        close(ends[1]);
        return NULL;
    }
    close(ends[0]);
    Lease *lease = g_new(Lease, 1);
    *lease = (Lease){watcher, ends[1]};
    return lease;
}

void lease_end(Lease *lease)
{
    close(lease->line);
    while (waitpid(lease->watcher, NULL, 0) < 0 && errno == EINTR) {
    }
    g_free(lease);
}
