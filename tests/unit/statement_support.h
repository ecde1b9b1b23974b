/* Reads a statement held in a string, and spells the outcome so that a test can compare it with one string. */
#pragma once

#include "../../src/statement/reader.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib/gstdio.h>

#define UNUSED_STATE G_GNUC_UNUSED void **state

typedef struct {
    const char *profile; /* a built-in's name or a profile's text; NULL is csv */
    const char *encoding;
    const char *currency; /* NULL is USD, and "" none */
    const char *zone;
    const char *date;
    const Limits *limits;
    const Progress *progress;
    StatementFacts *facts;
} Setup;

static inline void spell_money(GString *out, const char *label, gint64 amount, const Currency *currency)
{
    char text[MONEY_TEXT_SIZE];

    if (currency)
        g_string_append_printf(out, " %s%s %s", label, money_format(amount, currency, text), currency->code);
}

/* As in "2 refund pending A1/R1/C1 5.00 USD fee 0.10 USD at 2026-03-04T10:00:00Z;". A success goes unsaid. */
static inline gboolean spell_line(const StatementLine *line, void *out, G_GNUC_UNUSED GError **error)
{
    g_string_append_printf(out, "%u %s ", line->number, line_kind_name(line->kind));
    if (line->status != LINE_SUCCESS)
        g_string_append_printf(out, "%s ", line_status_name(line->status));
    g_string_append_printf(out, "%.*s/%.*s/%.*s", (int)line->order_no.length, line->order_no.text,
                           (int)line->refund_no.length, line->refund_no.text, (int)line->channel_ref.length,
                           line->channel_ref.text);
    spell_money(out, "", line->amount, line->currency);
    spell_money(out, "fee ", line->fee, line->fee_currency);
    spell_money(out, "settled ", line->settled_amount, line->settled_currency);
    if (line->occurred_at != LINE_NO_TIME) {
        g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(line->occurred_at);
        g_autofree char *text = g_date_time_format_iso8601(time);

        g_string_append_printf(out, " at %s", text);
    }
    g_string_append_c(out, ';');
    return TRUE;
}

/* The lines, or "refused: " and the message. The caller frees the result. */
static inline char *outcome_of(Setup setup, Span content)
{
    const char *name = setup.profile ? setup.profile : "csv";
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) lines = g_string_new(NULL);
    g_autoptr(GTimeZone) zone = setup.zone ? zone_find(setup.zone, NULL) : NULL;
    g_autoptr(Profile) profile = strchr(name, '\n') ? profile_parse("own", name, &error) : profile_load(name, &error);
    g_autofree char *folder = g_dir_make_tmp("payops-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, "bill", NULL);
    StatementOptions options = {setup.encoding, currency_find(setup.currency ? setup.currency : "USD", -1), zone,
                                setup.date ? day_parse(setup.date) : DAY_NONE, setup.progress};
    Limits limits = setup.limits ? *setup.limits : (Limits){MAX_LINES, MAX_BYTES};

    assert_true(g_file_set_contents_full(path, content.text, (gssize)content.length, 0, 0600, NULL));
    if (profile)
        statement_read_within(&limits, profile, path, &options, spell_line, lines, setup.facts, &error);
    g_unlink(path);
    g_rmdir(folder);
    return error ? g_strconcat("refused: ", error->message, NULL) : g_strdup(lines->str);
}

/* `expected` is a pattern in which * stands for anything; it matches a refusal only if it starts as one. */
static inline void expect_bytes(Setup setup, Span content, const char *expected)
{
    g_autofree char *outcome = outcome_of(setup, content);

    if (!g_pattern_match_simple(expected, outcome) ||
        g_str_has_prefix(expected, "refused") != g_str_has_prefix(outcome, "refused"))
        fail_msg("%.300s\n    gave: %.600s\n    not:  %s", content.text, outcome, expected);
}

static inline void expect(Setup setup, const char *content, const char *expected)
{
    expect_bytes(setup, span_of(content), expected);
}

static inline void expect_csv(const char *content, const char *expected)
{
    expect((Setup){0}, content, expected);
}
