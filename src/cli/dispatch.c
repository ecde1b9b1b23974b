/* From the words of a command line to the command, screen or console that they ask for. */
#include <locale.h>
#include <string.h>

#include "invocation.h"
#include "payops/error.h"
#include "payops/text.h"
#include "payops/tui.h"

#define X(name) extern const Command command_##name;
#include "commands.inc"
#undef X

#define X(name) &command_##name,
const Command *const commands[] = {
#include "commands.inc"
    NULL,
};
#undef X

/* The command with the longest name that `words` begin with. `used` gets the length of that name in words. */
static const Command *find_command(const char *const *words, guint *used)
{
    for (*used = MIN(g_strv_length((GStrv)words), 2); *used; (*used)--) {
        g_autofree char *name = g_strjoin(" ", words[0], *used == 2 ? words[1] : NULL, NULL);
        for (const Command *const *command = commands; *command; command++)
            if (g_str_equal((*command)->name, name))
                return *command;
    }
    return NULL;
}

static gboolean refuse_command(const Cli *cli, const char *word, const GError *failure, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; cli->catalog && i < cli->catalog->customs->len; i++)
        g_ptr_array_add(names, (char *)((Screen *)cli->catalog->customs->pdata[i])->name + strlen(CUSTOM_PREFIX));
    for (const Screen *const *screen = screen_all(); *screen; screen++)
        g_ptr_array_add(names, (char *)(*screen)->name);
    for (const Command *const *command = commands; *command; command++)
        g_ptr_array_add(names, (char *)(*command)->name);
    g_ptr_array_add(names, NULL);
    const char *nearest = text_nearest(word, (const char *const *)names->pdata);
    if (nearest)
        return error_set(error, PAYOPS_ERROR_USAGE, _("\"%s\" is no command or screen. Did you mean %s?"), word,
                         nearest);
    if (error && !cli->catalog)
        cli_say(_("Custom screens could not be looked up. %s"), failure->message);
    return error_set(error, PAYOPS_ERROR_USAGE, _("\"%s\" is no command or screen. Try `payops --help`."), word);
}

/* A word that the program does not know may be one of the database's own screens. */
static const Screen *find_custom(Cli *cli, const char *word, GError **error)
{
    g_autoptr(GError) failure = NULL;
    const Listing *listing = cli_open(cli, &failure) ? catalog_find(cli->catalog, word, &failure) : NULL;
    if (listing)
        return listing->screen;
    if (g_str_has_prefix(word, CUSTOM_PREFIX) || (cli->catalog && error_is(failure, PAYOPS_ERROR_DENIED)))
        g_propagate_error(error, g_steal_pointer(&failure));
    else
        refuse_command(cli, word, failure, error);
    return NULL;
}

static gboolean check_writable(const Cli *cli, GError **error)
{
    return !cli_flag(cli, "read-only") || cli_flag(cli, "dry-run") ||
           error_set(error, PAYOPS_ERROR_REFUSED, _("Nothing can be changed under --read-only."));
}

static gboolean open_console(Cli *cli, const Screen *screen, const char *const *filter, GError **error)
{
    TuiOptions options = {screen ? screen->name : NULL, filter, cli_option(cli, "files"), cli_flag(cli, "read-only")};
    if (!options_check(cli, console_options, NULL, error) || !tui_check_terminal(error))
        return FALSE;
    Db *db = cli_connect(cli, error);
    return db && tui_run(db, &options, error);
}

static gboolean run_screen(Cli *cli, const Screen *screen, const char *const *words, GError **error)
{
    if (*words && g_str_equal(*words, "list"))
        return options_check(cli, list_options, NULL, error) && browse_list(cli, screen, words + 1, error);
    if (*words && g_str_equal(*words, "show"))
        return options_check(cli, show_options, NULL, error) && browse_show(cli, screen, words + 1, error);
    if (!*words && screen->is_overview && (cli_option(cli, "format") || !stream_width(stdout)))
        return options_check(cli, NULL, NULL, error) && browse_show(cli, screen, words, error);
    /* The workflow may have steps that no descriptor names. */
    if (*words && (action_find(screen, *words) || cli_flag(cli, "reason") || cli_flag(cli, "dry-run")))
        return check_writable(cli, error) && act_run(cli, screen, *words, words + 1, error);
    return open_console(cli, screen, words, error);
}

static gboolean dispatch(Cli *cli, GError **error)
{
    const char *const *words = (const char *const *)cli->words;
    gboolean help_word = *words && g_str_equal(*words, "help");
    words += help_word;
    guint used = 0;
    const Command *command = find_command(words, &used);
    const Screen *screen = *words ? screen_find(*words) : NULL;
    gboolean wants_help = help_word || cli_flag(cli, "help");
    if (*words && !command && !screen && !(screen = find_custom(cli, *words, wants_help ? NULL : error)) && !wants_help)
        return FALSE;
    if (wants_help) {
        if (command)
            help_command(command);
        else if (screen)
            help_screen(screen);
        else
            help_overview();
        return TRUE;
    }
    if (command)
        return options_check(cli, command->options, NULL, error) && (!command->writes || check_writable(cli, error)) &&
               command->run(cli, words + used, error);
    if (screen)
        return run_screen(cli, screen, words + 1, error);
    return open_console(cli, NULL, NULL, error);
}

int cli_main(int argc G_GNUC_UNUSED, char **argv)
{
    setlocale(LC_CTYPE, "");
    i18n_choose(NULL, NULL);
    Cli cli = {
        .options = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .local_zone = g_time_zone_new_local(),
    };
    g_autoptr(GError) error = NULL;
    gboolean done = options_parse(&cli, argv, &error) && dispatch(&cli, &error);
    progress_bar_clear();
    if (error)
        cli_say("payops: %s", error->message);

    g_strfreev(cli.words);
    g_hash_table_unref(cli.options);
    g_time_zone_unref(cli.local_zone);
    db_free(cli.db);
    catalog_unref(cli.catalog);
    return done ? 0 : error_is(error, PAYOPS_ERROR_USAGE) ? 2 : 1;
}
