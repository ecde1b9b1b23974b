#include "payops/cli.h"
#include "payops/error.h"
#include "payops/recon.h"

static const Column columns[] = {
    {"id", N_("Batch"), COLUMN_WORD, 1},      {"channel", N_("Channel"), COLUMN_WORD, 1},
    {"date", N_("Date"), COLUMN_DATE, 1},     {"action", N_("Action"), COLUMN_CODE, 1},
    {"lines", N_("Lines"), COLUMN_NUMBER, 1}, {"errors", N_("Errors"), COLUMN_NUMBER, 1},
    {"pooled", N_("Pool"), COLUMN_NUMBER, 1}, {"held", N_("Held open"), COLUMN_NUMBER, 1},
    {"ticket", N_("Ticket"), COLUMN_WORD, 1}, {0},
};

static gboolean print_rows(const Cli *cli, const ReconOutcome *outcome, const ReconRequest *request, GError **error)
{
    g_autoptr(Rows) rows =
        rows_new(WORDS("id", "channel", "date", "action", "lines", "errors", "pooled", "held", "ticket"));
    for (guint i = 0; i < outcome->batches->len; i++) {
        const ReconBatch *batch = &g_array_index(outcome->batches, ReconBatch, i);
        const gint64 numbers[] = {batch->id, batch->lines, batch->errors, batch->pooled, outcome->held};
        char date[DAY_TEXT_SIZE], text[G_N_ELEMENTS(numbers)][MONEY_TEXT_SIZE];
        for (gsize n = 0; n < G_N_ELEMENTS(numbers); n++)
            g_snprintf(text[n], sizeof text[n], "%" G_GINT64_FORMAT, numbers[n]);
        rows_add(rows, WORDS(batch->id ? text[0] : NULL, request->channel, day_format(batch->date, date), batch->action,
                             text[1], text[2], text[3], text[4], outcome->ticket));
    }
    return cli_print_rows(cli, columns, rows, error);
}

static gboolean read_request(const Cli *cli, ReconRequest *request, GError **error)
{
    request->channel = cli_require(cli, "channel", error);
    const char *days = request->channel ? cli_require(cli, "date", error) : NULL;
    if (!days || !recon_request_set_days(request, days, error) ||
        !recon_read_currency(cli_option(cli, "currency"), &request->currency, error))
        return FALSE;
    if (cli_flag(cli, "add") && cli_flag(cli, "replace"))
        return error_set(error, PAYOPS_ERROR_USAGE, _("Give --add or --replace, not both."));
    request->mode = cli_flag(cli, "add") ? RECON_ADD : cli_flag(cli, "replace") ? RECON_REPLACE : RECON_LOAD;
    if (request->mode != RECON_LOAD && !request->files[0])
        return error_set(error, PAYOPS_ERROR_USAGE, _("--add and --replace need a file. Leave them out to recheck."));
    request->profile = cli_option(cli, "profile");
    request->encoding = cli_option(cli, "encoding");
    request->reason = cli_option(cli, "reason");
    request->dry_run = cli_flag(cli, "dry-run");
    return TRUE;
}

static gboolean run(Cli *cli, const char *const *words, GError **error)
{
    ReconRequest request = {.files = words};
    Db *db = read_request(cli, &request, error) ? cli_open(cli, error) : NULL;
    g_autoptr(ReconOutcome) outcome = db ? recon_run(db, &request, cli_progress(cli), error) : NULL;
    if (!outcome)
        return FALSE;
    if (cli_format(cli) != FORMAT_TABLE)
        return print_rows(cli, outcome, &request, error);
    g_autofree char *text = recon_outcome_describe(outcome, &request);
    return cli_print_text(text, error);
}

const Command command_reconcile = {
    .name = "reconcile",
    .usage = "--channel NAME --date DAY[..DAY] [--add|--replace] [--dry-run] [FILE…]",
    .help = N_("Reconcile a day's statement; without a file, recheck the day"),
    .options =
        (const Option[]){
            {"channel", "NAME", N_("The channel whose statement it is")},
            {"date", "DAY[..DAY]", N_("Its day in the channel's zone; a range is split by each line's day")},
            {"profile", "PROFILE", N_("A profile's name or file, if not the channel's")},
            {"encoding", "ENCODING", N_("The file's encoding, if not the profile's")},
            {"currency", "CODE", N_("The currency of lines that name none, if not the channel's")},
            {"add", NULL, N_("Add the files to a day that is loaded")},
            {"replace", NULL, N_("Replace the day's statement, and keep the old revision")},
            {"dry-run", NULL, N_("Print the outcome and store nothing")},
            {"reason", "TEXT", N_("Why, for the audit log and a replacement's ticket")},
            {0},
        },
    .run = run,
    .writes = TRUE,
};
