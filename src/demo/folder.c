#include "folder.h"

#include "payops/error.h"
#include "payops/i18n.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 16 };

void descriptor_close(Descriptor descriptor)
{
    close(descriptor);
}

gboolean folder_fail(GError **error, const char *path)
{
    const char *cause = g_strerror(errno);
    return error_set(error, PAYOPS_ERROR_FAILED, _("Cannot use %s: %s. Mend that, or name another folder with --dir."),
                     path, cause);
}

char *folder_path(const char *folder, const char *name)
{
    return g_build_filename(folder, name, NULL);
}

gboolean folder_has(const char *folder, const char *name)
{
    g_autofree char *path = folder_path(folder, name);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

gboolean folder_write(const char *folder, const char *name, const char *text, GError **error)
{
    g_autofree char *path = folder_path(folder, name);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                    S_IRUSR | S_IWUSR, error);
}

/* Root's place does not follow $HOME, which under sudo may be someone else's. */
static char *place(const char *wanted)
{
    if (wanted)
        return g_canonicalize_filename(wanted, NULL);
    if (geteuid() == 0)
        return g_strdup("/var/lib/payops-demo");
    return g_build_filename(g_get_user_data_dir(), "payops", "demo", NULL);
}

static gboolean only_we_can_rename_in(const struct stat *status)
{
    gboolean others_write = (status->st_mode & S_IWOTH) || ((status->st_mode & S_IWGRP) && status->st_gid != getegid());
    return (status->st_uid == 0 || status->st_uid == geteuid()) && (!others_write || (status->st_mode & S_ISVTX));
}

/* Whoever can rename a folder above ours can put their own in its place. Folders yet to be made are passed over. */
static gboolean check_ancestors(const char *path, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);
    struct stat status;
    if (g_str_equal(parent, path))
        return TRUE;
    if (stat(parent, &status) == 0 && !only_we_can_rename_in(&status))
        return error_set(error, PAYOPS_ERROR_FAILED,
                         _("Another user can change %s, so a demo inside it would not be private. "
                           "Name another folder with --dir."),
                         parent);
    return check_ancestors(parent, error);
}

static gboolean check_owner(const char *path, GError **error)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return folder_fail(error, path);
    if (status.st_uid != geteuid())
        return error_set(error, PAYOPS_ERROR_FAILED, _("%s belongs to another user. Name another folder with --dir."),
                         path);
    return TRUE;
}

/* Both the name and what it leads to must be ours, since the name may be a link. */
static char *resolve(const char *path, GError **error)
{
    if (!check_owner(path, error))
        return NULL;
    g_autofree char *real = realpath(path, NULL);
    if (!real) {
        folder_fail(error, path);
        return NULL;
    }
    return check_owner(real, error) && check_ancestors(real, error) ? g_steal_pointer(&real) : NULL;
}

char *folder_find(const char *wanted, GError **error)
{
    g_autofree char *path = place(wanted);
    if (folder_has(path, FOLDER_MARK))
        return resolve(path, error);
    error_set(error, PAYOPS_ERROR_MISSING, _("There is no demo in %s. Name its folder with --dir."), path);
    return NULL;
}

static gboolean check_free(const char *folder, GError **error)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, error);
    if (!entries)
        return FALSE;
    /* In this order, because a demo that starts at the same moment makes the mark before anything else. */
    if (!g_dir_read_name(entries) || folder_has(folder, FOLDER_MARK))
        return TRUE;
    return error_set(error, PAYOPS_ERROR_FAILED,
                     _("%s holds files that are not the demo's. Name a new or empty folder with --dir."), folder);
}

static gboolean touch(const char *folder, const char *name, GError **error)
{
    g_autofree char *path = folder_path(folder, name);
    g_auto(Descriptor) file = open(path, O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return file >= 0 || folder_fail(error, path);
}

static gboolean make_private(const char *folder, GError **error)
{
    struct stat status;
    if (stat(folder, &status) != 0)
        return folder_fail(error, folder);
    /* Such as an empty /tmp, which must stay open to all; or one where anybody could have put our mark. */
    if (!only_we_can_rename_in(&status) || (status.st_mode & S_IWOTH))
        return error_set(error, PAYOPS_ERROR_FAILED,
                         _("Other users can write in %s. Name a new or private folder with --dir."), folder);
    return chmod(folder, S_IRWXU) == 0 || folder_fail(error, folder);
}

char *folder_claim(const char *wanted, GError **error)
{
    g_autofree char *path = place(wanted);
    if (!check_ancestors(path, error))
        return NULL;
    if (g_mkdir_with_parents(path, S_IRWXU) != 0) {
        folder_fail(error, path);
        return NULL;
    }
    g_autofree char *folder = resolve(path, error);
    if (!folder || !check_free(folder, error) || !make_private(folder, error) || !touch(folder, FOLDER_MARK, error) ||
        !touch(folder, FOLDER_CONSOLES, error) || !touch(folder, FOLDER_LIVE, error))
        return NULL;
    return g_steal_pointer(&folder);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int type,
                        G_GNUC_UNUSED struct FTW *walk)
{
    return remove(path);
}

gboolean folder_remove(const char *folder, const char *name, GError **error)
{
    g_autofree char *path = folder_path(folder, name);
    return nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) == 0 || errno == ENOENT ||
           folder_fail(error, path);
}

Descriptor folder_lock(const char *folder, const char *name, int operation, GError **error)
{
    g_autofree char *path = folder_path(folder, name);
    Descriptor entry = open(path, O_RDONLY | O_CLOEXEC);
    if (entry >= 0 && flock(entry, operation) == 0)
        return entry;
    folder_fail(error, path);
    if (entry >= 0)
        close(entry);
    return -1;
}

gboolean folder_is_locked(const char *folder, const char *name)
{
    g_autofree char *path = folder_path(folder, name);
    g_auto(Descriptor) entry = open(path, O_RDONLY | O_CLOEXEC);
    return entry >= 0 && flock(entry, LOCK_EX | LOCK_NB) != 0;
}
