/* `payops metrics`: one scrape, for a textfile collector or a look. It needs no worker. */
#include "payops/cli.h"
#include "payops/error.h"
#include "payops/metrics.h"

/* Where no worker keeps the count of orders fresh, this takes one bounded step of it, as home does. */
#define CATCH_UP                                                                                                       \
    "select payops.count_volume() from payops.home_period where (age_seconds <= 60 and complete) is not true"

static gboolean run(Cli *cli, const char *const *words, GError **error)
{
    if (cli_option(cli, "format"))
        return error_set(error, PAYOPS_ERROR_USAGE, _("Metrics have one format, Prometheus's. Leave out --format."));
    Db *db = cli_no_words(words, error) ? cli_open(cli, error) : NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    return db && (cli_flag(cli, "read-only") || db_call(db, sql_new(CATCH_UP), error)) &&
           metrics_scrape(db, text, error) && cli_print_text(text->str, error);
}

const Command command_metrics = {
    .name = "metrics",
    .usage = "",
    .help = N_("Print the metrics in Prometheus's format"),
    .run = run,
};
