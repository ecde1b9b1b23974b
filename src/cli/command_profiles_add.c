#include "payops/cli.h"
#include "payops/error.h"
#include "payops/recon.h"

static gboolean run(Cli *cli, const char *const *words, GError **error)
{
    if (!words[0])
        return error_set(error, PAYOPS_ERROR_USAGE, _("Name the profile's file, as in: profiles add mybank.profile."));
    g_autoptr(Profile) profile = cli_no_words(words + 1, error) ? profile_load(words[0], error) : NULL;
    Db *db = profile ? cli_open(cli, error) : NULL;
    if (!db || !recon_store_profile(db, profile, error))
        return FALSE;
    cli_say(_("Everyone can now use --profile %s."), profile_name(profile));
    return TRUE;
}

const Command command_profiles_add = {
    .name = "profiles add",
    .usage = "FILE",
    .help = N_("Store a statement profile for everyone, under its file's name"),
    .options = (const Option[]){{0}},
    .run = run,
    .writes = TRUE,
};
