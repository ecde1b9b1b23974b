#include "payops/error.h"
#include "payops/i18n.h"
#include "reader.h"

static void reader_free(Reader *reader)
{
    g_clear_pointer(&reader->input, unpacker_free);
    g_free(reader);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, reader_free)

static Reader *reader_new(const Limits *limits, const Profile *profile, const char *path,
                          const StatementOptions *options)
{
    Reader *reader = g_new0(Reader, 1);

    reader->limits = *limits;
    reader->profile = profile;
    reader->path = path;
    reader->options = options;
    reader->numbers = (NumberStyle){profile->minus, profile->plus, profile->decimal};
    if (profile->format == SHAPE_JSON && !profile->decimal)
        reader->numbers.mark = '.';
    reader->stamps = (StampStyle){.layout = profile->time_layout, .order = profile->dates, .near = options->date};
    reader->clock.zone = profile->zone ? profile->zone : options->zone;
    return reader;
}

gboolean reader_refuse_field(GError **error)
{
    return error_set(error, PAYOPS_ERROR_INPUT,
                     _("A field is longer than the limit of 64 KiB. Look for a double quote that is never closed."));
}

gboolean reader_refuse_row(GError **error)
{
    return error_set(error, PAYOPS_ERROR_INPUT, _("A row is longer than the limit of 1 MiB. Check --profile."));
}

gboolean reader_refuse_columns(GError **error)
{
    return error_set(error, PAYOPS_ERROR_INPUT, _("A row has more than the limit of %d columns. Export fewer."),
                     MAX_COLUMNS);
}

gboolean reader_skips(const Reader *reader, Span start)
{
    for (char **prefix = reader->profile->skip; prefix && *prefix; prefix++)
        if (span_starts_with(start, *prefix))
            return TRUE;
    return FALSE;
}

static gboolean has_habit(const Reader *reader, Habit habit)
{
    return habit == HABIT_DECIMAL_MARK ? reader->numbers.mark != 0 : reader->stamps.order != ORDER_UNKNOWN;
}

gboolean reader_emit(Reader *reader, const StatementLine *line, GError **error)
{
    if (++reader->facts.lines > reader->limits.lines)
        return error_set(error, PAYOPS_ERROR_INPUT,
                         _("The statement has more than the limit of %u lines. Split it into several files."),
                         (guint)reader->limits.lines);
    if (reader->seeking)
        return !has_habit(reader, reader->seeking) || error_set(error, PAYOPS_ERROR_CANCELLED, "found");
    if (!totals_add(reader, line, error))
        return FALSE;
    reader->is_final = !reader->sink(line, reader->data, error);
    return !reader->is_final;
}

static void add_place(const Reader *reader, const char *member, GError **error)
{
    if (reader->is_final || error_is(*error, PAYOPS_ERROR_CANCELLED))
        return;
    g_autofree char *file = g_filename_display_name(reader->path);
    g_autofree char *shown = member ? span_show(span_of(member)) : NULL;
    g_autofree char *place = shown ? g_strdup_printf("%s (%s)", file, shown) : g_strdup(file);

    if (reader->line == 0)
        g_prefix_error(error, "%s: ", place);
    else
        g_prefix_error(error, reader->profile->format == SHAPE_JSON ? _("%s, record %u: ") : _("%s, line %u: "), place,
                       reader->line);
}

/* Reads the input's current file, unless it is one in a zip that the profile has no use for. */
static gboolean read_file(Reader *reader, gboolean *used, GError **error)
{
    static gboolean (*const formats[])(Reader *, Span, GError **) = {delimited_read, fixed_read, json_read};
    const Profile *profile = reader->profile;
    const char *name = unpacker_file_name(reader->input);
    gboolean has_totals = totals_expect_file(reader, name);
    Span head;

    if (name && profile->files && !has_totals && !unpacker_name_matches(profile->files, name))
        return TRUE;
    g_autoptr(Decoder) decoder = reader->decoder =
        decoder_new(reader->input, reader->options->encoding ? reader->options->encoding : profile->encoding,
                    profile->format == SHAPE_FIXED, reader->options->progress);
    if (!decoder_next(decoder, &head, error))
        return FALSE;
    if (name && profile->starts_with && !has_totals && !span_starts_with(head, profile->starts_with))
        return TRUE;
    *used = TRUE;
    if (!(has_totals ? fixed_read_totals : formats[profile->format])(reader, head, error))
        return FALSE;
    reader->line = 0;
    return has_totals || totals_check(reader, FALSE, error);
}

/* `error` is never NULL. */
static gboolean read_files(Reader *reader, GError **error)
{
    gboolean found = FALSE;
    gboolean used = FALSE;

    reader->input = unpacker_open(reader->path, reader->limits.bytes, error);
    while (reader->input && unpacker_next_file(reader->input, &found, error) && found) {
        if (!read_file(reader, &used, error)) {
            add_place(reader, unpacker_file_name(reader->input), error);
            return FALSE;
        }
    }
    if (!*error && !used)
        error_set(error, PAYOPS_ERROR_INPUT,
                  _("The zip holds no statement of the profile %s. Check --profile and --encoding."),
                  reader->profile->name);
    if (!*error && totals_check(reader, TRUE, error) && unpacker_digest(reader->input, reader->facts.sha256, error))
        return TRUE;
    add_place(reader, NULL, error);
    return FALSE;
}

gboolean reader_look_ahead(Reader *reader, Habit habit, GError **error)
{
    if (reader->has_sought[habit])
        return TRUE;
    /* It can be cancelled, but reports nothing, or the progress bar would run twice. */
    const Progress *progress = reader->options->progress;
    Progress silent = {.cancellable = progress ? progress->cancellable : NULL};
    StatementOptions options = *reader->options;
    options.progress = &silent;
    g_autoptr(Reader) scout = reader_new(&reader->limits, reader->profile, reader->path, &options);
    g_autoptr(GError) stop = NULL;

    reader->has_sought[habit] = TRUE;
    scout->seeking = habit;
    if (!read_files(scout, &stop) && !has_habit(scout, habit)) {
        reader->is_final = TRUE;
        g_propagate_error(error, g_steal_pointer(&stop));
        return FALSE;
    }
    if (habit == HABIT_DECIMAL_MARK)
        reader->numbers.mark = scout->numbers.mark;
    else
        reader->stamps.order = scout->stamps.order;
    return TRUE;
}

gboolean statement_read_within(const Limits *limits, const Profile *profile, const char *path,
                               const StatementOptions *options, StatementSink sink, void *data, StatementFacts *facts,
                               GError **error)
{
    g_autoptr(Reader) reader = reader_new(limits, profile, path, options);
    GError *failure = NULL;

    if (options->encoding && !decoder_check(options->encoding, error))
        return FALSE;
    reader->sink = sink;
    reader->data = data;
    if (!read_files(reader, &failure)) {
        g_propagate_error(error, failure);
        return FALSE;
    }
    /* An empty day may come without any columns to say what it covers. */
    if (!reader->facts.covers_payments && !reader->facts.covers_refunds && !reader->facts.covers_payouts)
        reader->facts.covers_payments = reader->facts.covers_refunds = TRUE;
    if (facts)
        *facts = reader->facts;
    return TRUE;
}

gboolean statement_read(const Profile *profile, const char *path, const StatementOptions *options, StatementSink sink,
                        void *data, StatementFacts *facts, GError **error)
{
    static const Limits limits = {MAX_LINES, MAX_BYTES};

    return statement_read_within(&limits, profile, path, options, sink, data, facts, error);
}

char *statement_sha256(const StatementFacts *facts, char text[STATEMENT_SHA256_TEXT_SIZE])
{
    for (gsize i = 0; i < STATEMENT_SHA256_SIZE; i++)
        g_snprintf(text + 2 * i, 3, "%02x", facts->sha256[i]);
    return text;
}
