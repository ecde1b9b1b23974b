/* `payops SCREEN ACTION`: preview, ask, act, and report each record's outcome. */
#include "invocation.h"
#include "payops/action.h"
#include "payops/error.h"
#include "payops/filter.h"
#include "payops/message.h"
#include "payops/page.h"
#include "payops/saved.h"

/* The ids that `words` are, or that they find as a filter. */
static GStrv choose_records(Cli *cli, const Listing *listing, const char *const *words, GError **error)
{
    gboolean is_filter = FALSE;
    for (const char *const *word = words; *word; word++)
        is_filter |= filter_is_term(listing, *word);
    if (!is_filter)
        return g_strdupv((GStrv)words);

    g_autofree char *filter = saved_expand_words(cli->catalog, listing, words, error);
    if (!filter)
        return NULL;
    g_auto(GStrv) ids =
        page_ids(cli->db, cli->catalog, &(Page){listing, filter, .limit = ACTION_MAX_RECORDS + 1}, error);
    if (!ids)
        return NULL;
    if (!*ids)
        error_set(error, PAYOPS_ERROR_FAILED, _("The filter finds no %s."), listing->screen->name);
    return *ids ? g_steal_pointer(&ids) : NULL;
}

static gboolean take_option(const Cli *cli, Request *request, const Field *field, GError **error)
{
    g_autofree char *option = option_of_field(field);
    const char *value = cli_option(cli, option);
    if (value && !g_utf8_validate(value, -1, NULL))
        return error_set(error, PAYOPS_ERROR_USAGE, _("The value of --%s is not UTF-8."), option);
    request_set(request, field->name, value && field_holds_codes(field) ? i18n_code(field->vocabulary, value) : value);
    return field->optional || !request_needs(request, field) || cli_require(cli, option, error);
}

static Request *read_request(Cli *cli, const Screen *screen, const char *verb, const char *const *words, GError **error)
{
    const Action *action = action_find(screen, verb);
    const Field *fields = action ? action->fields : NULL;
    gboolean rowless = action && action->rowless;
    if (!options_check(cli, action_options, fields, error) || (rowless && !cli_no_words(words, error)))
        return NULL;
    if (!rowless && !*words) {
        error_set(error, PAYOPS_ERROR_USAGE, _("Name the records, by id or by a filter: payops %s %s ID…"),
                  screen->name, verb);
        return NULL;
    }
    g_autoptr(Request) request = request_new(screen->name, verb, NULL);
    for (const Field *field = fields; field && field->name; field++)
        if (!take_option(cli, request, field, error))
            return NULL;
    if (!take_option(cli, request, &(Field){.name = "reason", .optional = cli_flag(cli, "dry-run")}, error))
        return NULL;

    const Listing *listing = cli_open_screen(cli, screen->name, error);
    GStrv ids = listing ? choose_records(cli, listing, words, error) : NULL;
    if (!ids)
        return NULL;
    g_strfreev(request->ids);
    request->ids = ids;
    return g_steal_pointer(&request);
}

/* With `large`, that preview's amount must be typed. */
static gboolean confirm(const char *verb, const Preview *large, GError **error)
{
    g_autofree char *question =
        large ? g_strdup_printf(_("\nTo %s, type the amount, %s: "), i18n_word(verb), large->confirm_amount)
              : g_strdup_printf(_("\nGo on, and %s? [y/N] "), i18n_word(verb));
    g_autofree char *answer = prompt_line(question);
    if (!answer)
        return error_set(error, PAYOPS_ERROR_REFUSED,
                         _("Nothing was done: there is no terminal to ask on. Add --yes to act."));
    gboolean agreed = large ? preview_is_confirmed_by(large, answer) : g_strv_contains(WORDS("y", "Y", "yes"), answer);
    return agreed || error_set(error, PAYOPS_ERROR_CANCELLED, _("Nothing was done."));
}

static gboolean ask(const Cli *cli, const Request *request, const Preview *preview, GError **error)
{
    Look look = cli_look(cli, stderr);
    if (!write_document(stderr, FORMAT_TABLE, preview->document, &look, error))
        return FALSE;
    return confirm(request->verb, preview->confirm_amount ? preview : NULL, error);
}

gboolean act_confirm(const char *verb, GError **error)
{
    return confirm(verb, NULL, error);
}

static gboolean print_preview(const Cli *cli, const Preview *preview, GError **error)
{
    static const Column columns[] = {{"expected", N_("Version"), COLUMN_WORD, 1}, {0}};
    if (rows_count(preview->records) == 1)
        document_add(preview->document, BLOCK_FIELDS, NULL, NULL, columns, preview->records);
    return cli_print_document(cli, preview->document, error);
}

/* The records to act on: as previewed just now, or as an earlier preview showed the one. */
static Rows *expected_records(const Cli *cli, const Preview *preview, GError **error)
{
    if (!cli_option(cli, "expect"))
        return rows_ref(preview->records);
    if (rows_count(preview->records) != 1) {
        error_set(error, PAYOPS_ERROR_USAGE, _("--expect goes with one record."));
        return NULL;
    }
    Rows *records = rows_new(WORDS("id", "expected"));
    rows_add(records, WORDS(rows_get(preview->records, 0, "id"), cli_option(cli, "expect")));
    return records;
}

static gboolean report(const Cli *cli, const Rows *outcomes, GError **error)
{
    guint bad = 0;
    for (guint row = 0; row < rows_count(outcomes); row++)
        bad += !outcome_is_good(outcomes, row);
    if (bad && rows_count(outcomes) == 1) {
        g_autofree char *why = message_text(rows_get(outcomes, 0, "message"));
        return (cli->format == FORMAT_TABLE || cli_print_rows(cli, columns_outcomes, outcomes, error)) &&
               error_set(error, PAYOPS_ERROR_REFUSED, "%s", why ? why : rows_get(outcomes, 0, "outcome"));
    }
    return cli_print_rows(cli, columns_outcomes, outcomes, error) &&
           (!bad || error_set(error, PAYOPS_ERROR_REFUSED, _("%u of %u records were left as they are."), bad,
                              rows_count(outcomes)));
}

static gboolean perform(Cli *cli, const Request *request, const Preview *preview, GError **error)
{
    const char *given_id = cli_option(cli, "request-id");
    if (given_id && !g_uuid_string_is_valid(given_id))
        return error_set(error, PAYOPS_ERROR_USAGE, _("--request-id takes a UUID."));
    g_autofree char *request_id = given_id ? g_strdup(given_id) : g_uuid_string_random();
    g_autoptr(Rows) records = expected_records(cli, preview, error);
    g_autoptr(Rows) outcomes =
        records ? action_perform(cli->db, request, records, request_id, cli_progress(cli), error) : NULL;
    return outcomes && report(cli, outcomes, error);
}

gboolean act_run(Cli *cli, const Screen *screen, const char *verb, const char *const *words, GError **error)
{
    g_autoptr(Request) request = read_request(cli, screen, verb, words, error);
    if (!request)
        return FALSE;
    gboolean dry_run = cli_flag(cli, "dry-run");
    if (cli->catalog->is_read_only && !dry_run)
        return error_set(error, PAYOPS_ERROR_READ_ONLY, "%s", _(DB_READ_ONLY));
    g_autoptr(GError) refusal = NULL;
    g_autoptr(Preview) preview = action_preview(cli->db, request, &refusal);
    if (preview && dry_run && preview->allowed)
        return print_preview(cli, preview, error);
    if (preview && !dry_run && cli_flag(cli, "yes"))
        return perform(cli, request, preview, error);
    if (preview && preview->allowed)
        return ask(cli, request, preview, error) && perform(cli, request, preview, error);

    if (preview)
        error_set(&refusal, PAYOPS_ERROR_REFUSED, "%s", preview->refusal);
    if (!dry_run && error_is(refusal, PAYOPS_ERROR_REFUSED))
        action_record_refusal(cli->db, request, NULL);
    g_propagate_error(error, g_steal_pointer(&refusal));
    return FALSE;
}
