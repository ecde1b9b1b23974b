/* `payops verify`: prints what was checked and what is broken. The checks are in sql/ops/30_tickets/60_verify.sql. */
#include "payops/cli.h"
#include "payops/error.h"

/* Enough to find the cause; a ledger that is broken throughout would otherwise fill the memory. */
#define SHOWN_PER_INVARIANT "100"

static const Column summary_columns[] = {
    {"ledger", N_("Ledger"), COLUMN_CODE, 1},
    {"postings", N_("Postings"), COLUMN_CODE, 1},
    {"tickets", N_("Tickets"), COLUMN_NUMBER, 1},
    {"audit_rows", N_("Audit rows"), COLUMN_NUMBER, 1},
    {"head", N_("Head"), COLUMN_WORD, 1},
    {"broken", N_("Broken"), COLUMN_NUMBER, 1},
    {0},
};

static const Column violation_columns[] = {
    {"invariant", N_("Invariant"), COLUMN_WORD, 1},
    {"ref", N_("Where"), COLUMN_WORD, 1},
    {"detail", N_("What is wrong"), COLUMN_MESSAGE, 1},
    {0},
};

static gboolean run(Cli *cli, const char *const *words, GError **error)
{
    Db *db = cli_no_words(words, error) ? cli_open(cli, error) : NULL;
    if (!db || !db_begin(db, "isolation level repeatable read, read only", error))
        return FALSE;

    g_autoptr(Rows) violations = db_query(
        db, SQL("select * from payops.first_violations($1, $2)", cli_option(cli, "head"), SHOWN_PER_INVARIANT), error);
    g_autoptr(Rows) scope = violations ? db_query(db, sql_new("select * from payops.verified()"), error) : NULL;
    db_rollback(db);
    if (!scope)
        return FALSE;

    const char *broken = rows_count(violations) ? rows_get(violations, 0, "total") : "0";
    g_autoptr(Rows) summary = rows_new(WORDS("ledger", "postings", "tickets", "audit_rows", "head", "broken"));
    rows_add(summary, (const char *const[]){
                          rows_is_true(scope, 0, "source") ? "checked" : "not checked: no view violations",
                          rows_is_true(scope, 0, "flows") ? "checked" : "not checked: no flows with a ref",
                          rows_get(scope, 0, "tickets"),
                          rows_get(scope, 0, "audit_rows"),
                          rows_get(scope, 0, "head"),
                          broken,
                      });

    g_autoptr(Document) report = document_new();
    document_add(report, BLOCK_FIELDS, NULL, NULL, summary_columns, summary);
    document_add(report, BLOCK_TABLE, "violations", N_("Violations"), violation_columns, violations);
    if (!cli_print_document(cli, report, error))
        return FALSE;
    return rows_count(violations) == 0 ||
           error_set(error, PAYOPS_ERROR_FAILED,
                     _("Broken: %s. Stop approvals, and have a database administrator look at what is listed."),
                     rows_get(violations, 0, "invariants"));
}

const Command command_verify = {
    .name = "verify",
    .usage = "[--head HASH]",
    .help = N_("Check every money invariant and the audit chain"),
    .options =
        (const Option[]){
            {"head", "HASH", N_("A head that an earlier verify printed; the chain must still hold it")},
            {0},
        },
    .run = run,
};
