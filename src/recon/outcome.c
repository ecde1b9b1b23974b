#include "outcome.h"

#include "payops/error.h"
#include "payops/i18n.h"
#include "payops/text.h"

static char *text_at(json_t *object, const char *key)
{
    return g_strdup(json_string_value(json_object_get(object, key)));
}

static gint64 number_at(json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static void batch_clear(void *batch)
{
    g_free(((ReconBatch *)batch)->action);
}

static void finding_clear(void *pointer)
{
    ReconFinding *finding = pointer;
    g_free(finding->type);
    g_free(finding->currency);
    g_free(finding->surplus);
    g_free(finding->shortage);
}

ReconOutcome *outcome_parse(const char *json, GError **error)
{
    json_error_t failure;
    g_autoptr(json_t) whole = json_loads(json, 0, &failure);
    if (!whole) {
        error_set(error, PAYOPS_ERROR_FAILED, _("The database's answer cannot be read: %s."), failure.text);
        return NULL;
    }
    ReconOutcome *outcome = g_new(ReconOutcome, 1);
    *outcome = (ReconOutcome){.batches = g_array_new(FALSE, FALSE, sizeof(ReconBatch)),
                              .findings = g_array_new(FALSE, FALSE, sizeof(ReconFinding)),
                              .opened = number_at(whole, "opened"),
                              .closed = number_at(whole, "closed"),
                              .held = number_at(whole, "held"),
                              .ticket = text_at(whole, "ticket")};
    g_array_set_clear_func(outcome->batches, batch_clear);
    g_array_set_clear_func(outcome->findings, finding_clear);

    json_t *batches = json_object_get(whole, "batches"), *findings = json_object_get(whole, "findings");
    for (gsize i = 0; i < json_array_size(batches); i++) {
        json_t *item = json_array_get(batches, i);
        ReconBatch batch = {.id = number_at(item, "id"),
                            .date = day_parse(json_string_value(json_object_get(item, "date"))),
                            .action = text_at(item, "action"),
                            .lines = number_at(item, "lines"),
                            .errors = number_at(item, "errors"),
                            .pooled = number_at(item, "pooled"),
                            .three_way = json_is_true(json_object_get(item, "three_way"))};
        g_array_append_val(outcome->batches, batch);
    }
    for (gsize i = 0; i < json_array_size(findings); i++) {
        json_t *item = json_array_get(findings, i);
        ReconFinding finding = {text_at(item, "type"), text_at(item, "currency"), number_at(item, "count"),
                                text_at(item, "surplus"), text_at(item, "shortage")};
        g_array_append_val(outcome->findings, finding);
    }
    return outcome;
}

void recon_outcome_free(ReconOutcome *outcome)
{
    if (!outcome)
        return;
    g_array_unref(outcome->batches);
    g_array_unref(outcome->findings);
    g_free(outcome->ticket);
    g_free(outcome);
}

static char *grouped(gint64 count)
{
    g_autofree char *digits = g_strdup_printf("%" G_GINT64_FORMAT, count);
    return money_restyle(digits, NULL, TRUE);
}

static const char *action_words(const char *action, gboolean dry_run)
{
    static const char *const WORDS[][3] = {
        {"loaded", N_("loaded"), N_("would be loaded")},
        {"added", N_("added to"), N_("would be added to")},
        {"replaced", N_("replaced"), N_("would be replaced")},
        {"rechecked", N_("rechecked"), N_("rechecked")},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(WORDS); i++)
        if (g_str_equal(action, WORDS[i][0]))
            return _(WORDS[i][dry_run ? 2 : 1]);
    return action;
}

static void describe_batch(GString *text, const ReconBatch *batch, const ReconRequest *request)
{
    char date[DAY_TEXT_SIZE];
    g_autofree char *channel = text_visible(request->channel);
    g_autofree char *lines = grouped(batch->lines);
    g_autofree char *errors = grouped(batch->errors);
    g_autofree char *pooled = grouped(batch->pooled);
    g_string_append_printf(text, "%s %s %s", channel, day_format(batch->date, date),
                           action_words(batch->action, request->dry_run));
    if (batch->id)
        g_string_append_printf(text, _(" (batch %lld)"), (long long)batch->id);
    g_string_append_printf(text, _(": lines %s, open errors %s, pool %s\n"), lines, errors, pooled);
}

static void describe_row(GString *text, const char *const cells[5])
{
    static const int WIDTHS[] = {22, 10, 18, 18};
    g_string_append(text, "  ");
    for (gsize i = 0; i < G_N_ELEMENTS(WIDTHS); i++) {
        g_autofree char *cell = text_fit(cells[i], MAX(WIDTHS[i], text_width(cells[i]) + 1), i > 0);
        g_string_append(text, cell);
    }
    g_string_append_printf(text, "%s%s\n", *cells[4] ? " " : "", cells[4]);
}

/* Settlements have a table of their own, since what went to our bank is no shortage. */
static void describe_findings(GString *text, const GArray *findings, gboolean settlements)
{
    const char *const of_errors[] = {_("TYPE"), _("ERRORS"), _("SURPLUS"), _("SHORTAGE"), ""};
    const char *const of_settlements[] = {_("TO BOOK"), _("LINES"), _("FROM THE BANK"), _("TO THE BANK"), ""};
    const char *const *heading = settlements ? of_settlements : of_errors;
    for (guint i = 0; i < findings->len; i++) {
        const ReconFinding *finding = &g_array_index(findings, ReconFinding, i);
        if (g_str_equal(finding->type, "settlement") != settlements)
            continue;
        if (heading)
            describe_row(text, g_steal_pointer(&heading));
        const Currency *currency = currency_find(finding->currency, -1);
        g_autofree char *count = grouped(finding->count);
        g_autofree char *surplus = money_restyle(finding->surplus, currency, TRUE);
        g_autofree char *shortage = money_restyle(finding->shortage, currency, TRUE);
        g_autofree char *code = text_visible(finding->currency);
        describe_row(text, (const char *const[]){i18n_word(finding->type), count, surplus, shortage, code});
    }
}

char *recon_outcome_describe(const ReconOutcome *outcome, const ReconRequest *request)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < outcome->batches->len; i++)
        describe_batch(text, &g_array_index(outcome->batches, ReconBatch, i), request);
    describe_findings(text, outcome->findings, FALSE);
    describe_findings(text, outcome->findings, TRUE);

    g_autofree char *opened = grouped(outcome->opened);
    g_autofree char *closed = grouped(outcome->closed);
    g_autofree char *held = grouped(outcome->held);
    if (outcome->opened || outcome->closed)
        g_string_append_printf(text, _("Errors on all of the channel's days: %s opened, %s closed.\n"), opened, closed);
    if (outcome->ticket)
        g_string_append_printf(text, _("Errors that close once the ticket %s is approved: %s.\n"), outcome->ticket,
                               held);
    else if (outcome->held)
        g_string_append_printf(text, _("Errors that would wait for an approver before closing: %s.\n"), held);
    if (outcome->batches->len > 0 && !g_array_index(outcome->batches, ReconBatch, 0).three_way)
        g_string_append(text, _("Two-way: the source has no postings view, so the ledger was not compared.\n"));
    if (request->dry_run)
        g_string_append(text, _("Dry run: nothing was stored.\n"));
    return g_string_free(text, FALSE);
}
