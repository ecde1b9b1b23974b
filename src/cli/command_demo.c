#include "invocation.h"
#include "payops/demo.h"
#include "payops/error.h"
#include "payops/time.h"
#include "payops/tui.h"

#define NUMBER_SIZE sizeof "-9223372036854775808"

static const char *const LOGINS[] = {"viewer", "ops",    "oncall",   "finance", "finance2",
                                     "admin",  "worker", "postgres", NULL};

/* The recipe's parts, each in its one spelling. */
typedef struct {
    char seed[NUMBER_SIZE];
    char orders[NUMBER_SIZE];
    char until[sizeof "2026-12-31T23:59:59Z"];
} Spelled;

static gboolean read_number(const Cli *cli, const char *name, gint64 least, gint64 most, char *room, const char **text,
                            GError **error)
{
    gint64 number = -1;
    if (!cli_number(cli, name, least, most, &number, error))
        return FALSE;
    g_snprintf(room, NUMBER_SIZE, "%" G_GINT64_FORMAT, number);
    *text = number < 0 ? NULL : room;
    return TRUE;
}

static gboolean read_until(const Cli *cli, Spelled *spelled, DemoRecipe *recipe, GError **error)
{
    if (!cli_option(cli, "until"))
        return TRUE;
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) until = time_parse(cli_option(cli, "until"), utc);
    if (!until || g_date_time_to_unix(until) < 0 || g_date_time_to_unix(until) > g_get_real_time() / G_USEC_PER_SEC)
        return error_set(error, PAYOPS_ERROR_USAGE,
                         _("--until takes a past time with its offset, such as 2026-12-31T14:00:00+08:00."));
    g_autofree char *text = g_date_time_format(until, "%FT%TZ");
    g_strlcpy(spelled->until, text, sizeof spelled->until);
    recipe->until = spelled->until;
    return TRUE;
}

static Demo *open_demo(Cli *cli, GError **error)
{
    DemoOptions options = {.folder = cli_option(cli, "dir"), .login = cli_option(cli, "as")};
    DemoRecipe *recipe = &options.recipe;
    Spelled spelled;
    if (!options.login)
        options.login = DEMO_DEFAULT_LOGIN;
    if (!g_strv_contains(LOGINS, options.login)) {
        g_autofree char *logins = g_strjoinv(", ", (GStrv)LOGINS);
        error_set(error, PAYOPS_ERROR_USAGE, _("The demo has no login \"%s\". Choose from: %s."), options.login,
                  logins);
        return NULL;
    }
    if (!read_number(cli, "seed", 0, G_MAXINT64, spelled.seed, &recipe->seed, error) ||
        !read_number(cli, "orders", DEMO_FEWEST_ORDERS, DEMO_MOST_ORDERS, spelled.orders, &recipe->orders, error) ||
        !read_until(cli, &spelled, recipe, error))
        return NULL;
    /* Not cli_progress(), which starts a thread. Ctrl-C simply ends us, and the demo cleans up after that. */
    Demo *demo = demo_open(&options, &(Progress){.report = progress_bar_draw}, error);
    progress_bar_clear();
    return demo;
}

static gboolean open_console(Cli *cli, GError **error)
{
    g_autoptr(Demo) demo = tui_check_terminal(error) ? open_demo(cli, error) : NULL;
    g_autoptr(Db) db = demo ? db_open(&(DbTarget){0}, error) : NULL;
    if (db && !cli_flag(cli, "still") && !cli_flag(cli, "read-only"))
        demo_go_live(demo);
    return db &&
           tui_run(db, &(TuiOptions){.files = demo_statements(demo), .read_only = cli_flag(cli, "read-only")}, error);
}

static gboolean start(Cli *cli, GError **error)
{
    g_autoptr(Demo) demo = open_demo(cli, error);
    if (!demo || !demo_keep(demo, error) || !cli_print_text(demo_exports(demo), error))
        return FALSE;
    cli_say(_("The demo runs until `payops demo stop`. Its statements are in %s."), demo_statements(demo));
    return TRUE;
}

static gboolean run(Cli *cli, const char *const *words, GError **error)
{
    if (cli_option(cli, "db"))
        return error_set(error, PAYOPS_ERROR_USAGE, _("The demo has a database of its own. Leave out --db."));
    if (g_strcmp0(cli_option(cli, "dir"), "") == 0)
        return error_set(error, PAYOPS_ERROR_USAGE, _("--dir needs the name of a folder."));
    if (g_strcmp0(*words, "start") == 0)
        return cli_no_words(words + 1, error) && start(cli, error);
    if (g_strcmp0(*words, "stop") == 0)
        return cli_no_words(words + 1, error) && demo_stop(cli_option(cli, "dir"), error);
    return cli_no_words(words, error) && open_console(cli, error);
}

const Command command_demo = {
    .name = "demo",
    .usage = "[start|stop] [--as LOGIN] [--dir DIR] [--orders N] [--seed N] [--until TIME] [--still]",
    .help = N_("Open the console on a private database with a week of payments; start and stop run only its server"),
    .options =
        (const Option[]){
            {"as", "LOGIN", N_("Who you are, if not ops"), LOGINS},
            {"dir", "DIR", N_("Keep the data in this folder")},
            {"orders", "N", N_("Make this many orders in all; those beyond a week's become history")},
            {"seed", "N", N_("Make other data; the same seed gives the same data")},
            {"until", "TIME", N_("End the week at this time instead of now")},
            {"still", NULL, N_("Open the console without a worker and live payments")},
            {0},
        },
    .run = run,
};
