/*
 * A libFuzzer target for the profile parser and every reader. An input is a built-in profile's name or a profile's
 * text, a NUL, and a statement. Besides crashes and leaks, it looks for broken promises of statement.h.
 */
#include "payops/statement.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* GLib's own fatal warnings end in a trap, on which libFuzzer saves no input. */
static void abort_on_log(const char *domain, GLogLevelFlags level, const char *message, void *data)
{
    g_log_default_handler(domain, level, message, data);
    if (level & (G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING))
        abort();
}

static void check_id(Span id)
{
    g_assert(id.text && id.length <= LINE_MAX_ID && g_utf8_validate_len(id.text, id.length, NULL));
    for (const char *at = id.text; at < id.text + id.length; at = g_utf8_next_char(at))
        g_assert(!g_unichar_iscntrl(g_utf8_get_char(at)));
}

static gboolean check_line(const StatementLine *line, void *count, G_GNUC_UNUSED GError **error)
{
    Span ours = line->kind == LINE_REFUND ? line->refund_no : line->order_no;

    check_id(line->order_no);
    check_id(line->refund_no);
    check_id(line->channel_ref);
    g_assert(line->currency && line->number > 0 && line->kind <= LINE_BALANCE && line->status <= LINE_PENDING);
    g_assert(line->kind > LINE_REFUND || line->amount >= 0);
    g_assert(line->kind > LINE_REVERSAL || ours.length > 0 || line->channel_ref.length > 0);
    g_assert(line->occurred_at == LINE_NO_TIME || ABS(line->occurred_at) < G_GINT64_CONSTANT(10000000000));
    ++*(guint64 *)count;
    return TRUE;
}

static void check_error(const GError *error)
{
    g_assert(error && g_utf8_validate(error->message, -1, NULL));
}

/* NULL for what is no built-in's name. They are parsed once, as that takes longer than reading an input. */
static const Profile *builtin(const char *name)
{
    static GHashTable *profiles;

    if (!profiles) {
        profiles = g_hash_table_new(g_str_hash, g_str_equal);
        g_autofree char **names = profile_builtin_names();
        for (char **known = names; *known; known++)
            g_hash_table_insert(profiles, *known, profile_load(*known, NULL));
    }
    return g_hash_table_lookup(profiles, name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static GTimeZone *zone;
    const uint8_t *end = memchr(data, 0, size);
    g_autoptr(GError) error = NULL;
    StatementFacts facts;
    guint64 count = 0;

    if (!end)
        return 0;
    if (!zone) {
        zone = zone_find("Europe/Berlin", NULL);
        g_log_set_default_handler(abort_on_log, NULL);
    }
    const char *text = (const char *)data;
    g_autoptr(Profile) parsed = builtin(text) ? NULL : profile_parse("fuzzed", text, &error);
    const Profile *profile = parsed ? parsed : builtin(text);
    if (!profile) {
        check_error(error);
        return 0;
    }
    int file = memfd_create("statement", 0);
    size_t length = size - (size_t)(end + 1 - data);
    if (write(file, end + 1, length) != (ssize_t)length)
        g_error("The input could not be stored.");
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    StatementOptions options = {.currency = currency_find("EUR", -1), .zone = zone, .date = day_parse("2026-03-04")};
    if (statement_read(profile, path, &options, check_line, &count, &facts, &error))
        g_assert(!error && facts.lines == count);
    else
        check_error(error);
    close(file);
    return 0;
}
