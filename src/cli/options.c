/* Reading options, which may stand anywhere on the line. */
#include <string.h>
#include <unistd.h>

#include "invocation.h"
#include "payops/error.h"
#include "payops/text.h"

const Option common_options[] = {
    {"db", "CONNINFO", N_("A connection string or URI; without it, the PG… variables, as for psql")},
    {"format", "table|csv|json|xlsx", N_("How results are printed")},
    {"lang", "en|zh_CN", N_("The language; without it, that of LANG")},
    {"read-only", NULL, N_("Refuse every action")},
    {"help", NULL, N_("Describe a command, a screen or an action")},
    {0},
};

const Option console_options[] = {
    {"files", "DIR", N_("The only folder that the console reads and writes")},
    {"version", NULL, N_("Print the version, and that of the schema it needs")},
    {0},
};

const Option list_options[] = {
    {"limit", "N", N_("How many rows to list: 50 unless given, 0 for all")},
    {"output", "FILE", N_("Write all rows to a new file, in the format that its name ends in")},
    {0},
};

const Option show_options[] = {
    {"output", "FILE", N_("Write the record and all its sections to a new .xlsx, .csv or .json file")},
    {0},
};

const Option action_options[] = {
    {"reason", "TEXT", N_("Why; it goes in the audit trail")},
    {"yes", NULL, N_("Act without asking")},
    {"dry-run", NULL, N_("Show the preview, and change nothing")},
    {"expect", "VERSION", N_("Act only on the version that a --dry-run showed")},
    {"request-id", "UUID", N_("Makes a script's retry safe: the same id acts once")},
    {0},
};

char *option_of_field(const Field *field)
{
    return g_strdelimit(g_strdup(field->name), "_", '-');
}

static gboolean store_option(const char *name, const char *value, void *data, GError **error)
{
    Cli *cli = data;
    name += strspn(name, "-");
    if (g_hash_table_contains(cli->options, name))
        return error_set(error, PAYOPS_ERROR_USAGE, _("--%s is given twice."), name);
    return g_hash_table_insert(cli->options, g_strdup(name), g_strdup(value ? value : ""));
}

static void add_entry(GOptionGroup *group, const char *name, gboolean takes_value)
{
    /* As a file name a value arrives untouched, whatever the locale. */
    const GOptionEntry entries[] = {
        {g_intern_string(name), 0, takes_value ? G_OPTION_FLAG_FILENAME : G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK,
         (void *)store_option},
        {0},
    };
    g_option_group_add_entries(group, entries);
}

/* Gathers names, each with whether it takes a value. */
static void gather(GHashTable *known, const Option *options, const Field *fields)
{
    for (; options && options->name; options++)
        g_hash_table_insert(known, g_strdup(options->name), GINT_TO_POINTER(options->value != NULL));
    for (; fields && fields->name; fields++)
        g_hash_table_insert(known, option_of_field(fields), GINT_TO_POINTER(TRUE));
}

static GHashTable *known_new(const Option *options, const Field *fields)
{
    GHashTable *known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    gather(known, common_options, NULL);
    gather(known, options, fields);
    return known;
}

static GHashTable *every_option(void)
{
    GHashTable *known = known_new(console_options, NULL);
    gather(known, list_options, NULL);
    gather(known, action_options, NULL);
    for (const Command *const *command = commands; *command; command++)
        gather(known, (*command)->options, NULL);
    for (const Screen *const *screen = screen_all(); *screen; screen++)
        for (const Action *action = (*screen)->actions; action && action->verb; action++)
            gather(known, NULL, action->fields);
    return known;
}

gboolean option_takes_value(const char *name)
{
    g_autoptr(GHashTable) known = every_option();
    return g_hash_table_lookup(known, name) != NULL;
}

static gboolean refuse_option(GHashTable *known, const char *given, GError **error)
{
    g_autofree char *name = g_strndup(given, strcspn(given, "="));
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(known, NULL);
    const char *nearest = text_nearest(name, names);
    if (nearest)
        return error_set(error, PAYOPS_ERROR_USAGE, _("There is no option --%s here. Did you mean --%s?"), name,
                         nearest);
    return error_set(error, PAYOPS_ERROR_USAGE, _("There is no option --%s here. Add --help to see those there are."),
                     name);
}

/* GLib would drop the value, and so read --yes=no as --yes. */
static gboolean check_flags(GHashTable *known, char **argv, GError **error)
{
    for (char **word = argv + 1; *word && !g_str_equal(*word, "--"); word++) {
        if (!g_str_has_prefix(*word, "--"))
            continue;
        g_autofree char *name = g_strndup(*word + 2, strcspn(*word + 2, "="));
        gboolean has_value = strchr(*word, '=') != NULL;
        if (g_hash_table_lookup(known, name))
            word += !has_value && word[1];
        else if (has_value && g_hash_table_contains(known, name))
            return error_set(error, PAYOPS_ERROR_USAGE, _("--%s takes no value. Give it alone, or leave it out."),
                             name);
    }
    return TRUE;
}

gboolean options_parse(Cli *cli, char **argv, GError **error)
{
    g_autoptr(GHashTable) known = every_option();
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    GOptionGroup *group = g_option_group_new("", "", "", cli, NULL);
    g_option_context_set_main_group(context, group);
    g_option_context_set_help_enabled(context, FALSE);
    /* A negated filter begins with a dash. */
    g_option_context_set_ignore_unknown_options(context, TRUE);
    GHashTableIter entries;
    void *name = NULL;
    void *takes_value = NULL;
    g_hash_table_iter_init(&entries, known);
    while (g_hash_table_iter_next(&entries, &name, &takes_value))
        add_entry(group, name, takes_value != NULL);

    g_auto(GStrv) rest = g_strdupv(argv);
    g_autoptr(GError) failure = NULL;
    gboolean parsed = g_option_context_parse_strv(context, &rest, &failure);
    if (!i18n_choose(cli_option(cli, "lang"), error) || !check_flags(known, argv, error))
        return FALSE;
    /* Only the last word can lack its value. GLib says so in English alone. */
    if (g_error_matches(failure, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE))
        return error_set(error, PAYOPS_ERROR_USAGE, _("%s needs a value."), argv[g_strv_length(argv) - 1]);
    if (!parsed)
        return error_set(error, PAYOPS_ERROR_USAGE, "%s", failure->message);

    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    gboolean past_options = FALSE;
    for (GStrv word = rest + 1; *word; word++) {
        if (past_options || !(g_str_has_prefix(*word, "--") || g_str_equal(*word, "-h")))
            g_strv_builder_add(words, *word);
        else if (g_str_equal(*word, "--"))
            past_options = TRUE;
        else if (g_str_equal(*word, "-h"))
            store_option("help", NULL, cli, NULL);
        else
            return refuse_option(known, *word + 2, error);
    }
    cli->words = g_strv_builder_end(words);
    if (cli_option(cli, "format") && !format_parse(cli_option(cli, "format"), &cli->format, error))
        return FALSE;
    return cli->format != FORMAT_XLSX || cli_flag(cli, "output") || !isatty(STDOUT_FILENO) ||
           error_set(error, PAYOPS_ERROR_USAGE, _("A workbook cannot be shown on a terminal. Add > FILE.xlsx."));
}

gboolean options_check(const Cli *cli, const Option *options, const Field *fields, GError **error)
{
    g_autoptr(GHashTable) known = known_new(options, fields);
    g_autofree const char **given = (const char **)g_hash_table_get_keys_as_array(cli->options, NULL);
    for (const char **name = given; *name; name++)
        if (!g_hash_table_contains(known, *name))
            return refuse_option(known, *name, error);
    return TRUE;
}

const char *cli_option(const Cli *cli, const char *name)
{
    return g_hash_table_lookup(cli->options, name);
}

gboolean cli_flag(const Cli *cli, const char *name)
{
    return cli_option(cli, name) != NULL;
}

const char *cli_require(const Cli *cli, const char *name, GError **error)
{
    if (!cli_option(cli, name))
        error_set(error, PAYOPS_ERROR_USAGE, _("This needs --%s. Add --help to see what it takes."), name);
    return cli_option(cli, name);
}

gboolean cli_number(const Cli *cli, const char *name, gint64 least, gint64 most, gint64 *number, GError **error)
{
    const char *text = cli_option(cli, name);
    return !text || g_ascii_string_to_signed(text, 10, least, most, number, NULL) ||
           error_set(error, PAYOPS_ERROR_USAGE, _("--%s takes a whole number from %lld to %lld."), name,
                     (long long)least, (long long)most);
}

gboolean cli_no_words(const char *const *words, GError **error)
{
    return !*words || error_set(error, PAYOPS_ERROR_USAGE, _("\"%s\" is not expected here. Try --help."), *words);
}
