#include "payops/embedded.h"

#include <gio/gio.h>
#include <stdlib.h>
#include <string.h>

#define PREFIX "/payops/"

const char *embedded_text(const char *path)
{
    g_autofree char *resource = g_strconcat(PREFIX, path, NULL);
    /* Uncompressed resources point into the program's own data, and end with a NUL. */
    g_autoptr(GBytes) bytes = g_resources_lookup_data(resource, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);
    return bytes ? g_bytes_get_data(bytes, NULL) : NULL;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

GStrv embedded_list(const char *folder)
{
    g_autofree char *resource = g_strconcat(PREFIX, folder, NULL);
    g_auto(GStrv) names = g_resources_enumerate_children(resource, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);
    guint count = names ? g_strv_length(names) : 0;
    if (count)
        qsort(names, count, sizeof *names, compare_paths);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (guint i = 0; i < count; i++) {
        g_autofree char *path = g_build_filename(folder, names[i], NULL);
        g_auto(GStrv) inside = g_str_has_suffix(path, "/") ? embedded_list(path) : NULL;
        if (inside)
            g_strv_builder_addv(paths, (const char **)inside);
        else
            g_strv_builder_add(paths, path);
    }
    return g_strv_builder_end(paths);
}
