#include "payops/embedded.h"
#include "payops/error.h"
#include "payops/i18n.h"
#include "rules.h"

#include <sys/stat.h>

#define FOLDER "profiles"
#define EXTENSION ".profile"
#define MAX_PROFILE_SIZE ((gsize)64 * 1024)

static void total_rule_clear(void *data)
{
    TotalRule *rule = data;

    g_free(rule->name);
    g_free(rule->file);
    g_strfreev(rule->labels);
    g_clear_pointer(&rule->pattern, g_regex_unref);
}

static Profile *profile_new(const char *name, const char *text)
{
    Profile *profile = g_new0(Profile, 1);

    profile->name = g_strdup(name);
    profile->text = g_strdup(text);
    profile->written_decimals = g_array_new(FALSE, FALSE, sizeof(WrittenDecimals));
    profile->totals = g_array_new(FALSE, FALSE, sizeof(TotalRule));
    g_array_set_clear_func(profile->totals, total_rule_clear);
    profile->covers[LINE_PAYMENT].column = profile->covers[LINE_REFUND].column = -1;
    profile->covers[LINE_PAYOUT] = (Coverage){.column = -1, .negated = TRUE};
    vocabulary_init(&profile->kinds);
    vocabulary_init(&profile->statuses);
    vocabulary_init(&profile->currencies);
    vocabulary_init(&profile->zones);
    return profile;
}

void profile_free(Profile *profile)
{
    if (!profile)
        return;
    char *texts[] = {profile->name,        profile->text, profile->about, profile->encoding, profile->files,
                     profile->starts_with, profile->more, profile->minus, profile->plus,     profile->time_layout};
    GStrv lists[] = {profile->skip, profile->header, profile->records, profile->no_id};

    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(lists[i]);
    g_clear_pointer(&profile->zone, g_time_zone_unref);
    g_clear_pointer(&profile->empty_day, g_regex_unref);
    g_array_unref(profile->written_decimals);
    g_array_unref(profile->totals);
    columns_clear(&profile->columns);
    vocabulary_clear(&profile->kinds);
    vocabulary_clear(&profile->statuses);
    vocabulary_clear(&profile->currencies);
    vocabulary_clear(&profile->zones);
    g_free(profile);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GStrv profile_builtin_names(void)
{
    GStrv names = embedded_list(FOLDER);

    for (char **name = names; *name; name++) {
        g_autofree char *path = *name;

        *name = g_strndup(path + strlen(FOLDER "/"), strlen(path) - strlen(FOLDER "/" EXTENSION));
    }
    qsort(names, g_strv_length(names), sizeof *names, compare_names);
    return names;
}

static const char *builtin_text(const char *name)
{
    g_autofree char *path = g_strconcat(FOLDER "/", name, EXTENSION, NULL);

    return strchr(name, '/') ? NULL : embedded_text(path);
}

static gboolean refuse_name(const char *reason, const char *name, GError **error)
{
    g_auto(GStrv) names = profile_builtin_names();
    g_autofree char *list = g_strjoinv(", ", names);

    return error_set(error, PAYOPS_ERROR_USAGE, reason, name, list);
}

/* GKeyFile would keep the last silently. */
static gboolean check_keys_differ(GKeyFile *file, GError **error)
{
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);

    for (char **group = groups; *group; group++) {
        g_auto(GStrv) keys = g_key_file_get_keys(file, *group, NULL, NULL);

        for (char **key = keys; *key; key++)
            if (g_strv_contains((const char *const *)key + 1, *key))
                return error_set(error, PAYOPS_ERROR_INPUT, _("[%s] %s: It is given twice. Keep one."), *group, *key);
    }
    return TRUE;
}

static GKeyFile *key_file_of(const char *text, GError **error)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GError) fault = NULL;

    if (g_str_has_prefix(text, "\xEF\xBB\xBF"))
        text += 3;
    if (strlen(text) > MAX_PROFILE_SIZE || !g_utf8_validate(text, -1, NULL))
        error_set(error, PAYOPS_ERROR_INPUT, _("A profile is UTF-8 text of at most 64 KiB. Save it as that."));
    else if (!g_key_file_load_from_data(file, text, strlen(text), G_KEY_FILE_KEEP_TRANSLATIONS, &fault))
        error_set(error, PAYOPS_ERROR_INPUT, "%s.", fault->message);
    else if (check_keys_differ(file, error))
        return g_steal_pointer(&file);
    return NULL;
}

/* Lays `own` over the built-in profile that it extends, key by key. */
static GKeyFile *extend(const char *base, GKeyFile *own, GError **error)
{
    if (!builtin_text(base)) {
        refuse_name(_("It extends \"%s\", which is not built in. Use one of: %s."), base, error);
        return NULL;
    }
    GKeyFile *merged = key_file_of(builtin_text(base), error);
    g_auto(GStrv) groups = g_key_file_get_groups(own, NULL);

    for (char **group = groups; merged && *group; group++) {
        g_auto(GStrv) keys = g_key_file_get_keys(own, *group, NULL, NULL);

        for (char **key = keys; *key; key++) {
            g_autofree char *value = g_key_file_get_value(own, *group, *key, NULL);

            g_key_file_set_value(merged, *group, *key, value);
        }
    }
    return merged;
}

static gboolean read_text(Profile *profile, GError **error)
{
    g_autoptr(GKeyFile) own = key_file_of(profile->text, error);

    if (!own)
        return FALSE;
    g_autofree char *base = g_key_file_get_value(own, "profile", "extends", NULL);
    g_key_file_remove_key(own, "profile", "extends", NULL);
    g_autoptr(GKeyFile) file = base ? extend(g_strstrip(base), own, error) : g_key_file_ref(own);
    if (!file || !rules_read(profile, file, error))
        return FALSE;
    /* Whoever names a column expects it, so a misspelt one must not inherit leave to be absent. */
    for (int field = 0; field < FIELD_COUNT && !g_key_file_has_key(own, "profile", "optional", NULL); field++)
        if (g_key_file_has_key(own, "columns", field_names[field], NULL))
            profile->optional &= ~(1U << field);
    if (!profile->encoding)
        profile->encoding = g_strdup("UTF-8");
    return TRUE;
}

Profile *profile_parse(const char *name, const char *text, GError **error)
{
    g_autoptr(Profile) profile = profile_new(name, text);

    if (read_text(profile, error))
        return g_steal_pointer(&profile);
    g_prefix_error(error, _("Profile %s: "), name);
    /* An unknown zone or encoding is wrong usage on a command line, but here it is a fault of the file. */
    if (error && *error)
        (*error)->code = PAYOPS_ERROR_INPUT;
    return NULL;
}

Profile *profile_load(const char *name_or_path, GError **error)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) fault = NULL;
    struct stat status;
    gsize length;

    if (builtin_text(name_or_path))
        return profile_parse(name_or_path, builtin_text(name_or_path), error);
    g_autofree char *name = g_filename_display_basename(name_or_path);
    char *extension = strrchr(name, '.');
    if (extension && extension > name)
        *extension = '\0';
    if (stat(name_or_path, &status) != 0 || !S_ISREG(status.st_mode))
        refuse_name(_("There is no profile \"%s\". Give the path of a profile's file, or one of: %s."), name_or_path,
                    error);
    else if ((gsize)status.st_size <= MAX_PROFILE_SIZE && !g_file_get_contents(name_or_path, &text, &length, &fault))
        error_set(error, PAYOPS_ERROR_INPUT, "%s.", fault->message);
    else if (!text || strlen(text) != length)
        error_set(error, PAYOPS_ERROR_INPUT, _("%s is not a profile, which is UTF-8 text of at most 64 KiB."),
                  name_or_path);
    else
        return profile_parse(name, text, error);
    return NULL;
}

const char *profile_name(const Profile *profile)
{
    return profile->name;
}

const char *profile_about(const Profile *profile)
{
    return profile->about ? profile->about : "";
}

const char *profile_text(const Profile *profile)
{
    return profile->text;
}

GTimeZone *profile_zone(const Profile *profile)
{
    return profile->zone;
}
