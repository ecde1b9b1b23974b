#include "payops/balances.h"
#include "payops/cli.h"
#include "payops/error.h"

static gboolean read_request(const Cli *cli, ReconRequest *request, GError **error)
{
    const char *day = cli_require(cli, "date", error);
    if (!day || !recon_read_currency(cli_option(cli, "currency"), &request->currency, error))
        return FALSE;
    request->first = request->last = day_parse(day);
    request->channel = cli_option(cli, "channel");
    request->mode = cli_flag(cli, "replace") ? RECON_REPLACE : RECON_LOAD;
    request->profile = cli_option(cli, "profile");
    request->encoding = cli_option(cli, "encoding");
    request->reason = cli_option(cli, "reason");
    request->dry_run = cli_flag(cli, "dry-run");
    if (request->first == DAY_NONE)
        return error_set(error, PAYOPS_ERROR_USAGE, _("\"%s\" is not a day. Write it as 2026-12-30."), day);
    if (request->files[0])
        return cli_require(cli, "channel", error) != NULL;
    return request->mode == RECON_LOAD ||
           error_set(error, PAYOPS_ERROR_USAGE, _("--replace needs a file. Leave it out to recheck."));
}

static gboolean run(Cli *cli, const char *const *words, GError **error)
{
    ReconRequest request = {.files = words};
    Db *db = read_request(cli, &request, error) ? cli_open(cli, error) : NULL;
    g_autoptr(Rows) outcome = db ? balances_check(db, &request, cli_progress(cli), error) : NULL;
    if (!outcome || !cli_print_rows(cli, columns_balances_checked, outcome, error))
        return FALSE;
    if (request.dry_run)
        fputs(_("Dry run: nothing was stored.\n"), stderr);
    return TRUE;
}

const Command command_balances_check = {
    .name = "balances check",
    .usage = "--date DAY [--channel NAME [--replace] [FILE…]] [--dry-run]",
    .help = N_("Check a day's account balances, or compare them with a channel's"),
    .options =
        (const Option[]){
            {"date", "DAY", N_("The day, in the channel's zone or else the display zone")},
            {"channel", "NAME", N_("The channel whose report on virtual accounts it is; without a file, recheck")},
            {"profile", "PROFILE", N_("A profile's name or file, if not balances")},
            {"encoding", "ENCODING", N_("The file's encoding, if not the profile's")},
            {"currency", "CODE", N_("The currency of lines that name none, if not the channel's")},
            {"replace", NULL, N_("Replace the day's report, and keep the old one")},
            {"dry-run", NULL, N_("Print the outcome and store nothing")},
            {"reason", "TEXT", N_("Why, for the audit log and a replacement's ticket")},
            {0},
        },
    .run = run,
    .writes = TRUE,
};
