#include "archive.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "payops/error.h"
#include "payops/i18n.h"

#define DRAFT ".draft-"

gboolean archive_failed(GError **error)
{
    return error_set(error, PAYOPS_ERROR_FAILED, _("Cannot use the archive: %s. Check the key archive in [worker]."),
                     g_strerror(errno));
}

gboolean archive_prepare(const char *folder, GError **error)
{
    if (g_mkdir_with_parents(folder, 0750) != 0)
        return archive_failed(error);
    g_autoptr(GDir) files = g_dir_open(folder, 0, error);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_has_prefix(name, DRAFT))
            unlink(path);
    }
    return files != NULL;
}

Draft *draft_new(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, DRAFT "XXXXXX", NULL);
    int descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0440);
    if (descriptor < 0) {
        archive_failed(error);
        return NULL;
    }
    Draft *draft = g_new(Draft, 1);
    *draft = (Draft){g_steal_pointer(&path), fdopen(descriptor, "w+")};
    return draft;
}

gboolean draft_keep(Draft *draft, const char *path, GError **error)
{
    if (fflush(draft->stream) != 0 || fsync(fileno(draft->stream)) != 0 || rename(draft->path, path) != 0)
        return archive_failed(error);
    g_clear_pointer(&draft->path, g_free);
    g_autofree char *name = g_path_get_dirname(path);
    int folder = open(name, O_RDONLY | O_CLOEXEC);
    if (folder < 0)
        return archive_failed(error);
    gboolean synced = fsync(folder) == 0 || archive_failed(error);
    close(folder);
    return synced;
}

void draft_free(Draft *draft)
{
    if (draft->path)
        unlink(draft->path);
    fclose(draft->stream);
    g_free(draft->path);
    g_free(draft);
}

char *archive_sha256(FILE *stream, GError **error)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    guchar block[1 << 16];
    gboolean rewound = fseek(stream, 0, SEEK_SET) == 0;
    while (rewound && !feof(stream) && !ferror(stream))
        g_checksum_update(sum, block, (gssize)fread(block, 1, sizeof block, stream));
    if (rewound && !ferror(stream))
        return g_strdup(g_checksum_get_string(sum));
    archive_failed(error);
    return NULL;
}
