/* Not GKeyFile: its errors quote the line, which may be a secret, and it lets a repeated key pass. */
#include "payops/config.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "payops/error.h"
#include "payops/i18n.h"
#include "payops/text.h"

/* Hiding anything shorter would garble messages, and so give it away. */
enum { SHORTEST_HIDDEN = 4 };

typedef struct {
    const char *key;
    const char *value;
    int line;
} Entry;

struct ConfigGroup {
    Config *config;
    const char *kind;
    const char *name;
    const char *title;
    int line;
    gboolean known;
    GArray *entries;
    GPtrArray *asked; /* keys */
};

struct Config {
    const char *path;
    GPtrArray *groups;
    GPtrArray *kinds; /* that were asked for, as "kind" or "kind NAME" */
    GPtrArray *hidden;
    GPtrArray *owned;
    char *fault;
    gboolean has_secret;
    gboolean is_public;
};

static void *own(Config *config, void *memory)
{
    g_ptr_array_add(config->owned, memory);
    return memory;
}

static void group_free(void *data)
{
    ConfigGroup *group = data;
    g_array_unref(group->entries);
    g_ptr_array_unref(group->asked);
    g_free(group);
}

void config_free(Config *config)
{
    if (!config)
        return;
    g_ptr_array_unref(config->groups);
    g_ptr_array_unref(config->kinds);
    g_ptr_array_unref(config->hidden);
    g_ptr_array_unref(config->owned);
    g_free(config->fault);
    g_free(config);
}

static ConfigGroup *find_group(const Config *config, const char *kind, const char *name)
{
    for (guint i = 0; i < config->groups->len; i++) {
        ConfigGroup *group = config->groups->pdata[i];
        if (g_str_equal(group->kind, kind) && g_strcmp0(group->name, name) == 0)
            return group;
    }
    return NULL;
}

static ConfigGroup *add_group(Config *config, const char *kind, const char *name, int line)
{
    ConfigGroup *group = g_new0(ConfigGroup, 1);
    *group = (ConfigGroup){.config = config,
                           .kind = own(config, g_strdup(kind)),
                           .name = own(config, g_strdup(name)),
                           .title = own(config, g_strjoin(" ", kind, name, NULL)),
                           .line = line,
                           .entries = g_array_new(FALSE, FALSE, sizeof(Entry)),
                           .asked = g_ptr_array_new_null_terminated(0, g_free, TRUE)};
    g_ptr_array_add(config->groups, group);
    return group;
}

static gboolean parse_line(Config *config, const char *text, int line, GError **error)
{
    g_auto(GStrv) head = g_regex_split_simple("^\\[\\s*([a-z_]+)(?:\\s+([^\\s\\],]{1,64}))?\\s*\\]$", text, 0, 0);
    g_auto(GStrv) pair = g_regex_split_simple("^([a-z][a-z0-9_.]{0,39})\\s*=\\s*", text, 0, 0);
    if (head[1]) {
        const char *name = *head[2] ? head[2] : NULL;
        if (find_group(config, head[1], name))
            return error_set(error, PAYOPS_ERROR_INPUT, _("%s stands twice. Join the two."), text);
        add_group(config, head[1], name, line);
        return TRUE;
    }
    if (!pair[1])
        return error_set(error, PAYOPS_ERROR_INPUT, _("Write [group], [group name], key = value, or a # comment."));
    if (config->groups->len == 0)
        return error_set(error, PAYOPS_ERROR_INPUT, _("A key needs a [group] above it."));
    ConfigGroup *group = config->groups->pdata[config->groups->len - 1];
    Entry entry = {own(config, g_strdup(pair[1])), own(config, g_strdup(pair[2])), line};
    g_array_append_val(group->entries, entry);
    return TRUE;
}

Config *config_parse(const char *path, const char *text, GError **error)
{
    g_autoptr(Config) config = g_new0(Config, 1);
    config->groups = g_ptr_array_new_with_free_func(group_free);
    config->kinds = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    config->hidden = g_ptr_array_new_with_free_func(g_free);
    config->owned = g_ptr_array_new_with_free_func(g_free);
    config->path = own(config, g_strdup(path));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (int i = 0; lines[i]; i++) {
        const char *line = g_strstrip(lines[i]);
        if (!*line || *line == '#')
            continue;
        if (g_utf8_validate(line, -1, NULL) ? !parse_line(config, line, i + 1, error)
                                            : !error_set(error, PAYOPS_ERROR_INPUT, _("Save the file as UTF-8."))) {
            g_prefix_error(error, "%s:%d: ", path, i + 1);
            return NULL;
        }
    }
    return g_steal_pointer(&config);
}

Config *config_load(const char *path, GError **error)
{
    g_autofree char *text = NULL;
    struct stat status;
    if (stat(path, &status) != 0) {
        error_set(error, PAYOPS_ERROR_INPUT, _("Cannot read %s: %s."), path, g_strerror(errno));
        return NULL;
    }
    Config *config = g_file_get_contents(path, &text, NULL, error) ? config_parse(path, text, error) : NULL;
    if (config)
        config->is_public = (status.st_mode & (S_IROTH | S_IWOTH)) != 0;
    return config;
}

static gboolean holds(GPtrArray *words, const char *word)
{
    return g_ptr_array_find_with_equal_func(words, word, g_str_equal, NULL);
}

static void remember(GPtrArray *words, const char *word)
{
    if (!holds(words, word))
        g_ptr_array_add(words, g_strdup(word));
}

static char *listed(const GPtrArray *words)
{
    return words->len ? g_strjoinv(", ", (GStrv)words->pdata) : g_strdup("");
}

static gboolean check_group(const ConfigGroup *group, GError **error)
{
    const Config *config = group->config;
    if (!group->known) {
        g_autofree char *kinds = listed(config->kinds);
        return error_set(error, PAYOPS_ERROR_INPUT, _("%s:%d: There is no group [%s]. Choose from: %s."), config->path,
                         group->line, group->title, kinds);
    }
    for (guint i = 0; i < group->entries->len; i++) {
        const Entry *entry = &g_array_index(group->entries, Entry, i);
        if (holds(group->asked, entry->key))
            continue;
        g_autofree char *keys = listed(group->asked);
        const char *nearest = *keys ? text_nearest(entry->key, (const char *const *)group->asked->pdata) : NULL;
        return error_set(error, PAYOPS_ERROR_INPUT,
                         nearest ? _("%s:%d: [%s] has no key %s. Did you mean %s?")
                                 : _("%s:%d: [%s] has no key %s. Choose from: %s."),
                         config->path, entry->line, group->title, entry->key, nearest ? nearest : keys);
    }
    return TRUE;
}

gboolean config_check(const Config *config, GError **error)
{
    g_autoptr(GError) unknown = NULL;
    for (guint i = 0; i < config->groups->len && !unknown; i++)
        check_group(config->groups->pdata[i], &unknown);
    /* Either can cause the other: a misspelt key is missing too, and a bad URL leaves its protocol's keys unasked. */
    if (config->fault || unknown)
        return error_set(error, PAYOPS_ERROR_INPUT, "%s%s%s", config->fault ? config->fault : "",
                         config->fault && unknown ? " " : "", unknown ? unknown->message : "");
    if (config->has_secret && config->is_public)
        return error_set(error, PAYOPS_ERROR_INPUT,
                         _("%s holds secrets and is open to every user. Run chmod o= on it."), config->path);
    return TRUE;
}

ConfigGroup *config_group(Config *config, const char *kind)
{
    remember(config->kinds, kind);
    ConfigGroup *group = find_group(config, kind, NULL);
    if (!group)
        group = add_group(config, kind, NULL, 0);
    group->known = TRUE;
    return group;
}

ConfigGroup *const *config_groups(Config *config, const char *kind)
{
    g_autofree char *pattern = g_strconcat(kind, " NAME", NULL);
    remember(config->kinds, pattern);
    ConfigGroup **found = own(config, g_new0(ConfigGroup *, config->groups->len + 1));
    for (guint i = 0, count = 0; i < config->groups->len; i++) {
        ConfigGroup *group = config->groups->pdata[i];
        if (group->name && g_str_equal(group->kind, kind)) {
            group->known = TRUE;
            found[count++] = group;
        }
    }
    return found;
}

const char *config_name(const ConfigGroup *group)
{
    return group->name;
}

void config_refuse(ConfigGroup *group, const char *key, const char *format, ...)
{
    int line = group->line;
    for (guint i = 0; i < group->entries->len; i++)
        if (g_str_equal(g_array_index(group->entries, Entry, i).key, key))
            line = g_array_index(group->entries, Entry, i).line;
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    if (!group->config->fault)
        group->config->fault =
            g_strdup_printf("%s:%d: [%s] %s: %s", group->config->path, line, group->title, key, text);
}

const char *const *config_list(ConfigGroup *group, const char *key)
{
    remember(group->asked, key);
    const char **values = own(group->config, g_new0(const char *, group->entries->len + 1));
    for (guint i = 0, count = 0; i < group->entries->len; i++) {
        const Entry *entry = &g_array_index(group->entries, Entry, i);
        if (!g_str_equal(entry->key, key))
            continue;
        if (*entry->value)
            values[count++] = entry->value;
        else
            config_refuse(group, key, _("Give it a value, or remove the line."));
    }
    return values;
}

gboolean config_has(ConfigGroup *group, const char *key)
{
    return *config_list(group, key) != NULL;
}

const char *config_text(ConfigGroup *group, const char *key, const char *fallback)
{
    const char *const *values = config_list(group, key);
    if (values[0] && values[1])
        config_refuse(group, key, _("It stands twice. Keep one."));
    return values[0] ? values[0] : fallback;
}

const char *config_need(ConfigGroup *group, const char *key)
{
    if (!config_has(group, key))
        config_refuse(group, key, _("It is missing."));
    return config_text(group, key, "");
}

const char *config_path(ConfigGroup *group, const char *key, GFileTest test)
{
    const char *value = config_text(group, key, NULL);
    if (!value)
        return NULL;
    g_autofree char *file = g_canonicalize_filename(group->config->path, NULL);
    g_autofree char *folder = g_path_get_dirname(file);
    const char *path = own(group->config, g_canonicalize_filename(value, folder));
    if (test && (!g_file_test(path, test) || access(path, R_OK) != 0))
        config_refuse(group, key, _("This user can read no such file or folder."));
    return path;
}

const char *config_secret(ConfigGroup *group, const char *key)
{
    g_autofree char *file_key = g_strconcat(key, "_file", NULL);
    const char *secret = config_text(group, key, NULL);
    const char *path = config_path(group, file_key, G_FILE_TEST_IS_REGULAR);
    char *content = NULL;
    group->config->has_secret |= secret != NULL;
    if (secret && path)
        config_refuse(group, key, _("Give either it or %s."), file_key);
    else if (path && g_file_get_contents(path, &content, NULL, NULL))
        secret = g_strstrip((char *)own(group->config, content));
    if (path && (!secret || !*secret || strpbrk(secret, "\r\n")))
        config_refuse(group, file_key, _("The file must hold one line."));
    config_hide(group, secret);
    return secret;
}

static int longest_first(const void *a, const void *b)
{
    return (int)strlen(*(char *const *)b) - (int)strlen(*(char *const *)a);
}

void config_hide(ConfigGroup *group, const char *text)
{
    if (!text || strlen(text) < SHORTEST_HIDDEN)
        return;
    remember(group->config->hidden, text);
    g_ptr_array_sort(group->config->hidden, longest_first);
}

char *config_redact(const Config *config, const char *text)
{
    g_autoptr(GString) result = g_string_new(text);
    for (guint i = 0; i < config->hidden->len; i++)
        g_string_replace(result, config->hidden->pdata[i], "…", 0);
    return g_utf8_make_valid(result->str, -1);
}
