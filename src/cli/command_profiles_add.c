#include "payops/cli.h"
#include "payops/error.h"
#include "payops/recon.h"

static gboolean run(Cli *cli, const char *const *words, GError **error)
{
    if (!words[0])
        return error_set(error, PAYOPS_ERROR_USAGE, _("Name the profile's file, as in: profiles add mybank.profile."));
    g_autoptr(Profile) profile = cli_no_words(words + 1, error) ? profile_load(words[0], error) : NULL;
    Db *db = profile ? cli_open(cli, error) : NULL;
    g_autofree char *ticket = NULL;
    if (!db || !recon_store_profile(db, profile, cli_option(cli, "reason"), &ticket, error))
        return FALSE;
    if (ticket)
        cli_say(_("A channel with batches uses this profile, so it changes once the ticket %s is approved."), ticket);
    else
        cli_say(_("Everyone can now use --profile %s."), profile_name(profile));
    return TRUE;
}

const Command command_profiles_add = {
    .name = "profiles add",
    .usage = "FILE",
    .help = N_("Store a statement profile for everyone, under its file's name"),
    .options = (const Option[]){{"reason", "TEXT", N_("Why, for the audit log and the approver")}, {0}},
    .run = run,
    .writes = TRUE,
};
