/*
 * The worker's config file: `[kind]` or `[kind name]`, then `key = value` lines. Each job asks for its own groups and
 * keys at start. A getter never fails: it notes the first fault and returns something harmless, and config_check()
 * then reports that fault, or whatever nobody asked for. No message quotes a value. The Config owns all it returns.
 */
#pragma once

#include <glib.h>

#define SECOND ((gint64)1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)

typedef struct Config Config;
typedef struct ConfigGroup ConfigGroup;

Config *config_load(const char *path, GError **error);

/* `path` is for messages, and relative paths start at its folder. */
Config *config_parse(const char *path, const char *text, GError **error);
void config_free(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)

gboolean config_check(const Config *config, GError **error);

/* `[kind]`, which is empty if the file lacks it. */
ConfigGroup *config_group(Config *config, const char *kind);

/* Every `[kind name]`, and then NULL. */
ConfigGroup *const *config_groups(Config *config, const char *kind);

/* The name in `[kind name]`, or NULL. */
const char *config_name(const ConfigGroup *group);
gboolean config_has(ConfigGroup *group, const char *key);

const char *config_text(ConfigGroup *group, const char *key, const char *fallback);

/* A fault if it is missing, and then "". */
const char *config_need(ConfigGroup *group, const char *key);

/* The values of a key that may be repeated, and then NULL. */
const char *const *config_list(ConfigGroup *group, const char *key);

/* The value of `key`, or the content of the file that `key`_file names, or NULL. It is hidden as by config_hide(). */
const char *config_secret(ConfigGroup *group, const char *key);

/* An absolute path, or NULL. It must pass `test`, unless that is 0. */
const char *config_path(ConfigGroup *group, const char *key, GFileTest test);

/* The value's place among `choices`, which end in NULL; 0 if the key is missing. */
guint config_choice(ConfigGroup *group, const char *key, const char *const *choices);
gboolean config_flag(ConfigGroup *group, const char *key, gboolean fallback);
gint64 config_number(ConfigGroup *group, const char *key, gint64 fallback, gint64 least, gint64 most);

/* In milliseconds, from 250ms, 30s, 5m, 2h or 1d. */
gint64 config_duration(ConfigGroup *group, const char *key, gint64 fallback, gint64 least, gint64 most);

/* As the file would have it. The caller frees it. */
char *config_spell_duration(gint64 milliseconds);

/* In bytes, from 512B, 64kB, 10MB or 2GB. */
gint64 config_size(ConfigGroup *group, const char *key, gint64 fallback);

/* Notes a fault of the job's own finding, as a sentence that follows "FILE:LINE: [group] key: ". */
void config_refuse(ConfigGroup *group, const char *key, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Has config_redact() remove this text. */
void config_hide(ConfigGroup *group, const char *text);

/* `text` as valid UTF-8 without the secrets and hosts, for the caller to free. Any thread may call it. */
char *config_redact(const Config *config, const char *text);
