#include "payops/attach.h"
#include "payops/cli.h"
#include "payops/recon.h"

#define TABLE "TABLE"

static const Option options[] = {
    {"orders", TABLE, N_("The table of payments")},
    {"refunds", TABLE, N_("The table of refunds")},
    {"payouts", TABLE, N_("The table of payouts")},
    {"accounts", TABLE, N_("The table of accounts and their balances")},
    {"flows", TABLE, N_("The table of changes to those balances")},
    {"reservations", TABLE, N_("The table of held funds")},
    {"messages", TABLE, N_("The outbox table")},
    {"amounts", "major|minor|hundredths", N_("How amounts are kept; minor is each currency's own, by ISO 4217")},
    {"zone", "ZONE", N_("The zone of times that have none")},
    {"epoch", "s|ms|us", N_("The unit of times that are numbers")},
    {"states", "LIST", N_("What each status means, as in orders.PAID=succeeded,orders.NEW=pending")},
    {"currency", "CODE", N_("The currency, where a table has no such column")},
    {"channel", "NAME", N_("The channel, where a table has no such column")},
    {0},
};

static gboolean run(Cli *cli, const char *const *words, GError **error)
{
    g_autoptr(GHashTable) tables = g_hash_table_new(g_str_hash, g_str_equal);
    for (const Option *option = options; option->name; option++)
        if (g_str_equal(option->value, TABLE) && cli_option(cli, option->name))
            g_hash_table_insert(tables, (char *)option->name, (char *)cli_option(cli, option->name));
    const Currency *currency = NULL;
    if (!cli_no_words(words, error) || (!g_hash_table_size(tables) && !cli_require(cli, "orders", error)) ||
        !recon_read_currency(cli_option(cli, "currency"), &currency, error))
        return FALSE;
    DraftRequest request = {
        .tables = tables,
        .amounts = cli_option(cli, "amounts"),
        .epoch = cli_option(cli, "epoch"),
        .zone = cli_option(cli, "zone"),
        .states = cli_option(cli, "states"),
        .currency = currency ? currency->code : NULL,
        .channel = cli_option(cli, "channel"),
    };
    guint blanks = 0;
    Db *db = cli_connect(cli, error);
    g_autofree char *draft = db ? attach_draft(db, &request, &blanks, error) : NULL;
    if (!draft || !cli_print_text(draft, error))
        return FALSE;
    if (blanks)
        cli_say(_("Blanks to fill in: %u. Until each %s is gone, the draft does nothing."), blanks, DRAFT_BLANK);
    cli_say("%s",
            _("Review the draft and run it with psql. Then run `payops db init --no-core` and `payops db check`."));
    return TRUE;
}

const Command command_db_attach = {
    .name = "db attach",
    .usage = "--orders TABLE [--refunds TABLE …]",
    .help = N_("Print a draft of the views over your own tables; changes nothing"),
    .options = options,
    .run = run,
};
