#include "files.h"

#include <string.h>

#include "payops/error.h"

static int compare_descending(const void *a, const void *b)
{
    return strcmp(*(const char *const *)b, *(const char *const *)a);
}

static GPtrArray *names_in(const char *folder)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; entries && (name = g_dir_read_name(entries));)
        if (*name != '.' && g_utf8_validate(name, -1, NULL))
            g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_descending);
    return names;
}

GStrv files_in_folder(const char *folder)
{
    g_autoptr(GPtrArray) names = names_in(folder);
    g_autoptr(GStrvBuilder) plain = g_strv_builder_new();
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            g_strv_builder_add(plain, names->pdata[i]);
    }
    return g_strv_builder_end(plain);
}

static char *expand_home(const char *path)
{
    return g_str_has_prefix(path, "~/") ? g_strconcat(g_get_home_dir(), path + 1, NULL) : g_strdup(path);
}

GStrv files_complete(const char *typed)
{
    const char *start = strrchr(typed, '/') ? strrchr(typed, '/') + 1 : typed;
    g_autofree char *typed_folder = g_strndup(typed, start - typed);
    g_autofree char *folder = expand_home(*typed_folder ? typed_folder : ".");
    g_autoptr(GPtrArray) names = names_in(folder);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *real = g_build_filename(folder, names->pdata[i], NULL);
        g_autofree char *path =
            g_strconcat(typed_folder, names->pdata[i], g_file_test(real, G_FILE_TEST_IS_DIR) ? "/" : "", NULL);
        if (g_str_has_prefix(names->pdata[i], start))
            g_strv_builder_add(paths, path);
    }
    return g_strv_builder_end(paths);
}

char *files_resolve(const Console *console, const char *name, GError **error)
{
    if (!console->options.files)
        return expand_home(name);
    g_autofree char *path = g_build_filename(console->options.files, name, NULL);
    if (*name == '.' || strchr(name, '/') || g_file_test(path, G_FILE_TEST_IS_SYMLINK)) {
        error_set(error, PAYOPS_ERROR_USAGE, _("Give a plain name: this console keeps to the files in %s."),
                  console->options.files);
        return NULL;
    }
    return g_steal_pointer(&path);
}
