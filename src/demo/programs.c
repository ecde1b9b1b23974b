#include "programs.h"

#include "payops/error.h"
#include "payops/i18n.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

enum { OLDEST_MAJOR = 15 };

static const char *const LAYOUTS[] = {
    "/usr/lib/postgresql/*/bin/postgres",  /* Debian, Ubuntu */
    "/usr/pgsql-*/bin/postgres",           /* PostgreSQL's own RPMs */
    "/usr/lib*/postgresql?*/bin/postgres", /* SUSE, Gentoo */
    "/usr/libexec/postgresql*/postgres",   /* Alpine */
    "/usr/local/pgsql/bin/postgres",       /* built from source */
};

/* 0 if `server` is not PostgreSQL's. */
static int major_of(const char *server)
{
    static const char LEAD[] = "(PostgreSQL) ";
    const char *argv[] = {server, "--version", NULL};
    g_autofree char *output = NULL;
    if (!g_spawn_sync("/", (char **)argv, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &output, NULL, NULL, NULL))
        return 0;
    const char *version = strstr(output, LEAD);
    return version ? (int)strtol(version + strlen(LEAD), NULL, 10) : 0;
}

static const char *chosen_folder(void)
{
    const char *folder = g_getenv("PAYOPS_POSTGRES");
    return folder && *folder ? folder : NULL;
}

/* The one on the PATH comes first. A chosen one is the only one. */
static GPtrArray *list_servers(void)
{
    GPtrArray *servers = g_ptr_array_new_with_free_func(g_free);
    if (chosen_folder()) {
        g_autofree char *folder = g_canonicalize_filename(chosen_folder(), NULL);
        g_ptr_array_add(servers, g_build_filename(folder, "postgres", NULL));
        return servers;
    }
    g_autofree char *on_path = g_find_program_in_path("postgres");
    if (on_path)
        g_ptr_array_add(servers, realpath(on_path, NULL));
    for (gsize i = 0; i < G_N_ELEMENTS(LAYOUTS); i++) {
        glob_t found;
        if (glob(LAYOUTS[i], 0, NULL, &found) != 0)
            continue;
        for (gsize k = 0; k < found.gl_pathc; k++)
            g_ptr_array_add(servers, g_strdup(found.gl_pathv[k]));
        globfree(&found);
    }
    return servers;
}

char *programs_find(int major, GError **error)
{
    g_autoptr(GPtrArray) servers = list_servers();
    const char *best = NULL;
    int newest = OLDEST_MAJOR - 1;
    for (guint i = 0; i < servers->len; i++) {
        const char *server = servers->pdata[i];
        int found = server ? major_of(server) : 0;
        if (found > newest && (major == 0 || found == major)) {
            best = server;
            newest = found;
        }
    }
    if (best)
        return g_path_get_dirname(best);
    if (chosen_folder())
        error_set(error, PAYOPS_ERROR_MISSING,
                  major ? _("PAYOPS_POSTGRES names %s, which holds no server of PostgreSQL %d, the version of the "
                            "demo's data. Change it, or unset it.")
                        : _("PAYOPS_POSTGRES names %s, which holds no server of PostgreSQL %d or later. Change it, or "
                            "unset it."),
                  chosen_folder(), major ? major : OLDEST_MAJOR);
    else if (major)
        error_set(error, PAYOPS_ERROR_MISSING,
                  _("The demo's data was made by PostgreSQL %d, which is not installed. "
                    "Install it, or start a new demo in another folder with --dir."),
                  major);
    else
        error_set(error, PAYOPS_ERROR_MISSING,
                  _("The demo needs the server of PostgreSQL %d or later. "
                    "Install it (on Debian, the package postgresql), or put its programs on the PATH."),
                  OLDEST_MAJOR);
    return NULL;
}
