#include "payops/cli.h"
#include "payops/error.h"
#include "payops/recon.h"

enum { DEFAULT_BUFFER_DAYS = 3, MAX_BUFFER_DAYS = 90 };

/*
 * Whoever loads the channel's statements later has no copy of a profile's file, so it is stored with the channel.
 * Each of the two may open a ticket instead.
 */
static gboolean add_channel(const Cli *cli, Db *db, Sql *call, const char *name, GError **error)
{
    const char *given = cli_option(cli, "profile");
    g_autoptr(Profile) profile = recon_find_profile(db, given, TRUE, error);
    if (!profile || !db_begin(db, "", error))
        return FALSE;
    sql_bind(call, profile_name(profile));
    g_autofree char *profile_ticket = NULL;
    gboolean is_known = g_str_equal(profile_name(profile), given) ||
                        recon_store_profile(db, profile, cli_option(cli, "reason"), &profile_ticket, error);
    g_autoptr(Rows) added = is_known ? db_run(db, call, error) : NULL;
    if (!db_finish(db, added != NULL, error))
        return recon_explain_denial("payops_admin", error);

    const char *tickets[] = {profile_ticket, rows_get(added, 0, "ticket")};
    for (gsize i = 0; i < G_N_ELEMENTS(tickets); i++)
        if (tickets[i])
            cli_say(_("This changes how statements in use are read, so it waits for approval of the ticket %s."),
                    tickets[i]);
    if (!tickets[0] && !tickets[1])
        cli_say(_("The channel %s is ready for payops reconcile."), name);
    return TRUE;
}

static gboolean run(Cli *cli, const char *const *words, GError **error)
{
    if (!words[0])
        return error_set(error, PAYOPS_ERROR_USAGE,
                         _("Name the channel as the orders name it, as in: channels add wechat."));
    const char *profile = cli_no_words(words + 1, error) ? cli_require(cli, "profile", error) : NULL;
    const char *zone_name = profile ? cli_require(cli, "zone", error) : NULL;
    g_autoptr(GTimeZone) zone = zone_name ? zone_find(zone_name, error) : NULL;
    const Currency *currency = NULL;
    gint64 buffer_days = DEFAULT_BUFFER_DAYS;
    if (!zone || !recon_read_currency(cli_option(cli, "currency"), &currency, error) ||
        !cli_number(cli, "buffer-days", 0, MAX_BUFFER_DAYS, &buffer_days, error))
        return FALSE;

    g_autoptr(Sql) call = SQL("select payops.add_channel($1, $6, $2, $3, $5, $4) as ticket", words[0], zone_name,
                              currency ? currency->code : NULL, cli_option(cli, "reason"));
    sql_bind_number(call, buffer_days);
    Db *db = cli_open(cli, error);
    return db && add_channel(cli, db, call, words[0], error);
}

const Command command_channels_add = {
    .name = "channels add",
    .usage = "NAME --profile PROFILE --zone ZONE [--currency CODE] [--buffer-days N]",
    .help = N_("Register a channel, or change its profile or currency"),
    .options =
        (const Option[]){
            {"profile", "PROFILE", N_("Its statements' format: a profile's name, or a file to store")},
            {"zone", "ZONE", N_("Where its business day is cut, such as Asia/Shanghai")},
            {"currency", "CODE", N_("The currency of lines that name none")},
            {"buffer-days", "N", N_("How many days late a line may come; 3 by default")},
            {"reason", "TEXT", N_("Why, for the audit log and the approver")},
            {0},
        },
    .run = run,
    .writes = TRUE,
};
