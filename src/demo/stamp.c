#include "stamp.h"

#include "folder.h"
#include "payops/embedded.h"
#include "payops/error.h"
#include "payops/i18n.h"

#define GROUP "demo"

static const char *const SCHEMA[] = {"sql/migrations", NULL};
static const char *const FUNCTIONS[] = {"sql/install", "sql/base", "sql/core", "sql/source", "sql/ops", NULL};

/* Of the first `most` files. */
static char *digest(const char *const *folders, guint most)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (; *folders; folders++) {
        g_auto(GStrv) paths = embedded_list(*folders);
        for (GStrv path = paths; *path && most; path++, most--)
            g_checksum_update(checksum, (const guchar *)embedded_text(*path), -1);
    }
    return g_strdup(g_checksum_get_string(checksum));
}

/* One that cannot be read is empty, and so of no schema that we know. */
static GKeyFile *load(const char *folder)
{
    g_autofree char *path = folder_path(folder, FOLDER_SEEDED);
    GKeyFile *stamp = g_key_file_new();
    g_key_file_load_from_file(stamp, path, G_KEY_FILE_NONE, NULL);
    return stamp;
}

static gboolean save(const char *folder, GKeyFile *stamp, GError **error)
{
    g_autofree char *functions = digest(FUNCTIONS, G_MAXUINT);
    g_autofree char *schema = digest(SCHEMA, G_MAXUINT);
    g_auto(GStrv) migrations = embedded_list(*SCHEMA);
    g_key_file_set_string(stamp, GROUP, "functions", functions);
    g_key_file_set_string(stamp, GROUP, "schema", schema);
    g_key_file_set_uint64(stamp, GROUP, "migrations", g_strv_length(migrations));
    g_autofree char *text = g_key_file_to_data(stamp, NULL, NULL);
    return folder_write(folder, FOLDER_SEEDED, text, error);
}

static gboolean holds(GKeyFile *stamp, const char *key, const char *wanted)
{
    g_autofree char *value = g_key_file_get_string(stamp, GROUP, key, NULL);
    return !wanted || g_strcmp0(value, wanted) == 0;
}

gboolean stamp_write(const char *folder, const DemoRecipe *recipe, GError **error)
{
    g_autoptr(GKeyFile) stamp = g_key_file_new();
    g_key_file_set_string(stamp, GROUP, "seed", recipe->seed);
    g_key_file_set_string(stamp, GROUP, "orders", recipe->orders ? recipe->orders : "");
    g_key_file_set_string(stamp, GROUP, "until", recipe->until ? recipe->until : "");
    return save(folder, stamp, error);
}

gboolean stamp_check(const char *folder, const DemoRecipe *recipe, GError **error)
{
    g_autoptr(GKeyFile) stamp = load(folder);
    /* Data that has had the first of our migrations can be given the rest. */
    g_autofree char *schema = digest(SCHEMA, g_key_file_get_integer(stamp, GROUP, "migrations", NULL));
    const char *cause;
    if (!holds(stamp, "schema", schema))
        cause = _("The demo's data has another schema version than this program.");
    else if (!holds(stamp, "seed", recipe->seed) || !holds(stamp, "orders", recipe->orders) ||
             !holds(stamp, "until", recipe->until))
        cause = _("The demo's data was made with another --seed, --orders or --until.");
    else
        return TRUE;
    g_autofree char *quoted = g_shell_quote(folder);
    return error_set(error, PAYOPS_ERROR_FAILED,
                     _("%s Name a new folder with --dir, or delete this one: payops demo stop --dir %s && rm -r %s"),
                     cause, quoted, quoted);
}

gboolean stamp_is_current(const char *folder)
{
    g_autoptr(GKeyFile) stamp = load(folder);
    g_autofree char *functions = digest(FUNCTIONS, G_MAXUINT);
    g_autofree char *schema = digest(SCHEMA, G_MAXUINT);
    return holds(stamp, "functions", functions) && holds(stamp, "schema", schema);
}

gboolean stamp_note_upgrade(const char *folder, GError **error)
{
    g_autoptr(GKeyFile) stamp = load(folder);
    return save(folder, stamp, error);
}
