/* The config file's choices, numbers, durations and sizes. */
#include "payops/config.h"
#include "payops/i18n.h"

typedef struct {
    const char *name;
    gint64 size;
} Unit;

static const Unit DURATIONS[] = {{"d", 24 * HOUR}, {"h", HOUR}, {"m", MINUTE}, {"s", SECOND}, {"ms", 1}, {0}};
static const Unit SIZES[] = {{"GB", 1 << 30}, {"MB", 1 << 20}, {"kB", 1 << 10}, {"B", 1}, {0}};

guint config_choice(ConfigGroup *group, const char *key, const char *const *choices)
{
    const char *value = config_text(group, key, choices[0]);
    for (guint i = 0; choices[i]; i++)
        if (g_str_equal(choices[i], value))
            return i;
    g_autofree char *all = g_strjoinv(", ", (GStrv)choices);
    config_refuse(group, key, _("Choose from: %s."), all);
    return 0;
}

gboolean config_flag(ConfigGroup *group, const char *key, gboolean fallback)
{
    static const char *const WORDS[] = {"false", "true", NULL};
    return config_has(group, key) ? config_choice(group, key, WORDS) == 1 : fallback;
}

gint64 config_number(ConfigGroup *group, const char *key, gint64 fallback, gint64 least, gint64 most)
{
    const char *value = config_text(group, key, NULL);
    gint64 number = fallback;
    if (!value || g_ascii_string_to_signed(value, 10, least, most, &number, NULL))
        return number;
    config_refuse(group, key, _("Write a whole number from %lld to %lld."), (long long)least, (long long)most);
    return fallback;
}

static char *in_units(gint64 amount, const Unit *unit)
{
    while (amount % unit->size)
        unit++;
    return g_strdup_printf("%" G_GINT64_FORMAT "%s", amount / unit->size, unit->name);
}

static gint64 measure(ConfigGroup *group, const char *key, const Unit *units, gint64 fallback, gint64 least,
                      gint64 most)
{
    const char *value = config_text(group, key, NULL);
    if (!value)
        return fallback;
    char *end = NULL;
    gint64 count = g_ascii_strtoll(value, &end, 10);
    for (const Unit *unit = units; unit->name && g_ascii_isdigit(*value); unit++)
        if (g_str_equal(end + (*end == ' '), unit->name) && count <= most / unit->size && count * unit->size >= least)
            return count * unit->size;
    g_autofree char *from = in_units(least, units);
    g_autofree char *to = in_units(most, units);
    config_refuse(group, key, _("Write a whole number with its unit, from %s to %s."), from, to);
    return fallback;
}

gint64 config_duration(ConfigGroup *group, const char *key, gint64 fallback, gint64 least, gint64 most)
{
    return measure(group, key, DURATIONS, fallback, least, most);
}

char *config_spell_duration(gint64 milliseconds)
{
    return in_units(milliseconds, DURATIONS);
}

gint64 config_size(ConfigGroup *group, const char *key, gint64 fallback)
{
    return measure(group, key, SIZES, fallback, 1, (gint64)1 << 40);
}
