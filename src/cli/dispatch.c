/* From the words of a command line to the command, screen or console that they ask for. */
#include <locale.h>
#include <string.h>
#include <unistd.h>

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

const Command *command_find(const char *const *words, guint *used)
{
    for (*used = MIN(g_strv_length((GStrv)words), 2); *used; (*used)--) {
        g_autofree char *name = g_strjoin(" ", words[0], *used == 2 ? words[1] : NULL, NULL);
        for (const Command *const *command = commands; *command; command++)
            if (g_str_equal((*command)->name, name))
                return *command;
    }
    return NULL;
}

const char *command_under(const Command *command, const char *first)
{
    gboolean is_under = g_str_has_prefix(command->name, first) && command->name[strlen(first)] == ' ';
    return is_under ? command->name + strlen(first) + 1 : NULL;
}

/* What may follow `first`: the second words of commands, and the verbs of `screen`, which may be NULL. */
static GStrv second_words(const char *first, const Screen *screen)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    if (screen)
        g_strv_builder_add_many(words, "list", "show", NULL);
    for (const Action *action = screen ? screen->actions : NULL; action && action->verb; action++)
        g_strv_builder_add(words, action->verb);
    for (const Command *const *command = commands; *command; command++)
        if (command_under(*command, first))
            g_strv_builder_add(words, command_under(*command, first));
    return g_strv_builder_end(words);
}

static gboolean refuse_second_word(const char *first, const Screen *screen, const char *given, GError **error)
{
    g_auto(GStrv) words = second_words(first, screen);
    const char *nearest = given ? text_nearest(given, (const char *const *)words) : NULL;
    g_autofree char *all = g_strjoinv(", ", words);
    if (nearest)
        return error_set(error, PAYOPS_ERROR_USAGE, _("There is no `payops %s %s`. Did you mean %s?"), first, given,
                         nearest);
    return error_set(error, PAYOPS_ERROR_USAGE, _("After `payops %s` comes one of: %s."), first, all);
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
    g_autofree char *second = g_strconcat(" ", word, NULL);
    g_ptr_array_add(names, "help");
    g_ptr_array_add(names, "--version");
    g_ptr_array_add(names, NULL);
    const char *nearest = text_nearest(word, (const char *const *)names->pdata);
    for (const Command *const *command = commands; *command; command++)
        if (g_strcmp0(strchr((*command)->name, ' '), second) == 0)
            nearest = (*command)->name;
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
    const Listing *listing = cli_open_screen(cli, word, &failure);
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
    if (*words && g_str_equal(*words, "show") && screen->is_overview && !cli_no_words(words + 1, error))
        return FALSE;
    if (*words && g_str_equal(*words, "show"))
        return options_check(cli, show_options, NULL, error) && browse_show(cli, screen, words + 1, error);
    if (!*words && screen->is_overview && (cli_option(cli, "format") || !stream_width(stdout)))
        return options_check(cli, NULL, NULL, error) && browse_show(cli, screen, words, error);
    /* The workflow may have steps that no descriptor names. */
    if (*words && (action_find(screen, *words) || cli_flag(cli, "reason") || cli_flag(cli, "dry-run")))
        return check_writable(cli, error) && act_run(cli, screen, *words, words + 1, error);
    /* Whoever gives these, or has no terminal, meant to print or to act. */
    gboolean is_command = cli_flag(cli, "format") || cli_flag(cli, "limit") || cli_flag(cli, "output") ||
                          cli_flag(cli, "yes") || (*words && !isatty(STDOUT_FILENO));
    return is_command ? refuse_second_word(screen->name, screen, *words, error)
                      : open_console(cli, screen, words, error);
}

/* A word such as "db", which only begins the names of commands. */
static gboolean is_group(const char *word)
{
    g_auto(GStrv) words = second_words(word, NULL);
    return *words != NULL;
}

static gboolean run_named(Cli *cli, const char *const *words, gboolean wants_help, GError **error)
{
    guint used = 0;
    const Command *command = command_find(words, &used);
    const Screen *screen = screen_find(*words);
    if (command && !wants_help)
        return options_check(cli, command->options, NULL, error) && (!command->writes || check_writable(cli, error)) &&
               command->run(cli, words + used, error);
    if (command) {
        help_command(command);
        return TRUE;
    }
    if (!screen && is_group(*words)) {
        if (!wants_help)
            return refuse_second_word(*words, NULL, words[1], error);
        help_group(*words);
        return TRUE;
    }
    if (**words == '-')
        return error_set(error, PAYOPS_ERROR_USAGE,
                         _("There is no option %s. Options are whole words, such as --help and --version."), *words);
    screen = screen ? screen : find_custom(cli, *words, error);
    if (!screen || !wants_help)
        return screen && run_screen(cli, screen, words + 1, error);
    const Action *action = words[1] ? action_find(screen, words[1]) : NULL;
    if (action)
        help_action(screen, action);
    else
        help_screen(screen);
    return TRUE;
}

static gboolean dispatch(Cli *cli, GError **error)
{
    const char *const *words = (const char *const *)cli->words;
    gboolean wants_help = cli_flag(cli, "help");
    for (; *words && g_str_equal(*words, "help"); words++)
        wants_help = TRUE;
    if (cli_flag(cli, "version"))
        help_version();
    else if (*words)
        return run_named(cli, words, wants_help, error);
    else if (wants_help)
        help_overview();
    else
        return open_console(cli, NULL, NULL, error);
    return TRUE;
}

int cli_main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    /* These two are for scripts/install and the shells. The man page is in English. */
    if (argc == 2 && g_str_equal(argv[1], "--man")) {
        manual_print();
        return 0;
    }
    i18n_choose(NULL, NULL);
    if (argc == 3 && g_str_equal(argv[1], "--complete")) {
        complete_line(argv[2]);
        return 0;
    }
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
