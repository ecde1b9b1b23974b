/* `payops statement`: a statement's uniform lines, or their totals, without a database. */
#include "invocation.h"
#include "payops/error.h"
#include "payops/statement.h"

#define ROWS_AT_ONCE 1000

static const Column line_columns[] = {
    {.name = "kind", .title = N_("Kind"), .type = COLUMN_CODE, .rank = 1},
    {.name = "order_no", .title = N_("Order"), .type = COLUMN_WORD, .rank = 1},
    {.name = "refund_no", .title = N_("Refund"), .type = COLUMN_WORD, .rank = 4},
    {.name = "channel_ref", .title = N_("Their ref"), .type = COLUMN_WORD, .rank = 3},
    {.name = "amount", .title = N_("Amount"), .type = COLUMN_AMOUNT, .rank = 1},
    {.name = "currency", .title = N_("Currency"), .type = COLUMN_WORD},
    {.name = "status", .title = N_("Status"), .type = COLUMN_STATE, .rank = 1},
    {.name = "fee", .title = N_("Fee"), .type = COLUMN_AMOUNT, .rank = 2, .currency = "fee_currency"},
    {.name = "fee_currency", .title = N_("Fee in"), .type = COLUMN_WORD},
    {.name = "settled_amount",
     .title = N_("Settled"),
     .type = COLUMN_AMOUNT,
     .rank = 6,
     .currency = "settled_currency"},
    {.name = "settled_currency", .title = N_("Settled in"), .type = COLUMN_WORD},
    {.name = "occurred_at", .title = N_("Time"), .type = COLUMN_TIME, .rank = 5},
    {0},
};

static const Column summary_columns[] = {
    {.name = "currency", .title = N_("Currency"), .type = COLUMN_WORD, .rank = 1},
    {.name = "payments", .title = N_("Payments"), .type = COLUMN_NUMBER, .rank = 1},
    {.name = "payment_amount", .title = NC_("amount", "Paid"), .type = COLUMN_FIGURE, .rank = 1},
    {.name = "refunds", .title = N_("Refunds"), .type = COLUMN_NUMBER, .rank = 1},
    {.name = "refund_amount", .title = N_("Refunded"), .type = COLUMN_FIGURE, .rank = 1},
    {.name = "fee", .title = N_("Fees"), .type = COLUMN_FIGURE, .rank = 1},
    {0},
};

typedef struct {
    const Profile *profile;
    const char *const *files;
    StatementOptions options;
} Job;

typedef struct {
    gboolean seen;
    guint64 counts[2]; /* by LINE_PAYMENT and LINE_REFUND */
    gint64 amounts[2];
    gint64 fee;
} Sums;

typedef struct {
    const Currency *currencies;
    Sums *sums; /* one for each of them */
} Summary;

typedef struct {
    Writer *writer;
    Rows *rows;
} Printer;

static gboolean read_all(const Job *job, StatementSink sink, void *data, GError **error)
{
    for (const char *const *file = job->files; *file; file++)
        if (!statement_read(job->profile, *file, &job->options, sink, data, NULL, error))
            return FALSE;
    return TRUE;
}

static Rows *rows_for(const Column *columns)
{
    const char *names[G_N_ELEMENTS(line_columns)] = {0};

    for (int i = 0; columns[i].name; i++)
        names[i] = columns[i].name;
    return rows_new(names);
}

static gboolean add_to_summary(const StatementLine *line, void *data, GError **error)
{
    const Summary *summary = data;

    if (line->kind > LINE_REFUND || line->status != LINE_SUCCESS)
        return TRUE;
    Sums *sums = &summary->sums[line->currency - summary->currencies];
    Sums *fees = line->fee_currency ? &summary->sums[line->fee_currency - summary->currencies] : sums;
    sums->seen = fees->seen = TRUE;
    sums->counts[line->kind]++;
    if (__builtin_add_overflow(sums->amounts[line->kind], line->amount, &sums->amounts[line->kind]) ||
        __builtin_add_overflow(fees->fee, line->fee, &fees->fee))
        return error_set(error, PAYOPS_ERROR_INPUT, _("The totals pass 18 digits at line %u. Check the amounts."),
                         line->number);
    return TRUE;
}

static gboolean print_summary(const Cli *cli, const Job *job, GError **error)
{
    gsize count;
    const Currency *currencies = currency_all(&count);
    g_autofree Sums *sums = g_new0(Sums, count);
    g_autoptr(Rows) rows = rows_for(summary_columns);

    if (!read_all(job, add_to_summary, &(Summary){currencies, sums}, error))
        return FALSE;
    for (gsize i = 0; i < count; i++) {
        char texts[5][MONEY_TEXT_SIZE];

        if (!sums[i].seen)
            continue;
        for (gsize kind = LINE_PAYMENT; kind <= LINE_REFUND; kind++) {
            g_snprintf(texts[kind * 2], MONEY_TEXT_SIZE, "%" G_GUINT64_FORMAT, sums[i].counts[kind]);
            money_format(sums[i].amounts[kind], &currencies[i], texts[kind * 2 + 1]);
        }
        money_format(sums[i].fee, &currencies[i], texts[4]);
        rows_add(rows, WORDS(currencies[i].code, texts[0], texts[1], texts[2], texts[3], texts[4]));
    }
    return cli_print_rows(cli, summary_columns, rows, error);
}

static const char *id_text(Span id, char text[LINE_MAX_ID + 1])
{
    memcpy(text, id.text, id.length);
    text[id.length] = '\0';
    return id.length > 0 ? text : NULL;
}

static gboolean print_line(const StatementLine *line, void *data, GError **error)
{
    Printer *printer = data;
    char ids[3][LINE_MAX_ID + 1];
    char amounts[3][MONEY_TEXT_SIZE];
    g_autoptr(GDateTime) time =
        line->occurred_at == LINE_NO_TIME ? NULL : g_date_time_new_from_unix_utc(line->occurred_at);
    g_autofree char *occurred_at = time ? g_date_time_format_iso8601(time) : NULL;
    const char *cells[] = {
        line_kind_name(line->kind),
        id_text(line->order_no, ids[0]),
        id_text(line->refund_no, ids[1]),
        id_text(line->channel_ref, ids[2]),
        money_format(line->amount, line->currency, amounts[0]),
        line->currency->code,
        line_status_name(line->status),
        line->fee_currency ? money_format(line->fee, line->fee_currency, amounts[1]) : NULL,
        line->fee_currency ? line->fee_currency->code : NULL,
        line->settled_currency ? money_format(line->settled_amount, line->settled_currency, amounts[2]) : NULL,
        line->settled_currency ? line->settled_currency->code : NULL,
        occurred_at,
    };

    rows_add(printer->rows, cells);
    if (rows_count(printer->rows) < ROWS_AT_ONCE)
        return TRUE;
    g_autoptr(Rows) full = printer->rows;
    printer->rows = rows_for(line_columns);
    return writer_add(printer->writer, full, error);
}

static gboolean accept_line(G_GNUC_UNUSED const StatementLine *line, G_GNUC_UNUSED void *data,
                            G_GNUC_UNUSED GError **error)
{
    return TRUE;
}

static gboolean print_lines(const Cli *cli, const Job *job, GError **error)
{
    /* Reading twice keeps a refused file from leaving lines in a pipe, where they would pass for all of it. */
    if (!read_all(job, accept_line, NULL, error))
        return FALSE;
    progress_bar_clear();
    Progress silent = {.cancellable = job->options.progress->cancellable};
    Job quiet = *job;
    quiet.options.progress = &silent;
    Look look = cli_look(cli, stdout);
    look.zone = job->options.zone;
    g_autoptr(Writer) writer = writer_new(stdout, cli_format(cli), line_columns, &look);
    Printer printer = {writer, rows_for(line_columns)};
    gboolean done = read_all(&quiet, print_line, &printer, error);
    g_autoptr(Rows) last = printer.rows;

    return done && writer_add(writer, last, error) && writer_finish(writer, error);
}

static gboolean read_options(Cli *cli, StatementOptions *options, GError **error)
{
    const char *currency = cli_option(cli, "currency");
    const char *date = cli_option(cli, "date");

    *options = (StatementOptions){.encoding = cli_option(cli, "encoding"),
                                  .currency = currency_find(currency, -1),
                                  .date = date ? day_parse(date) : DAY_NONE,
                                  .progress = cli_progress(cli)};
    if (currency && !options->currency)
        return error_set(error, PAYOPS_ERROR_USAGE, _("--currency takes an ISO 4217 code, such as USD."));
    if (date && options->date == DAY_NONE)
        return error_set(error, PAYOPS_ERROR_USAGE, _("--date takes one day, as in 2026-03-04."));
    return TRUE;
}

static gboolean run(Cli *cli, const char *const *words, GError **error)
{
    const char *name = cli_require(cli, "profile", error);
    g_autoptr(Profile) profile = name ? profile_load(name, error) : NULL;
    Job job = {.profile = profile, .files = words};

    if (!profile || !read_options(cli, &job.options, error))
        return FALSE;
    if (!*words)
        return error_set(error, PAYOPS_ERROR_USAGE, _("Name the statement's file."));
    g_autoptr(GTimeZone) zone = zone_find(cli_option(cli, "zone") ? cli_option(cli, "zone") : "UTC", error);
    if (!zone)
        return FALSE;
    job.options.zone = !cli_option(cli, "zone") && profile_zone(profile) ? profile_zone(profile) : zone;
    return cli_flag(cli, "summary") ? print_summary(cli, &job, error) : print_lines(cli, &job, error);
}

const Command command_statement = {
    .name = "statement",
    .usage = "--profile PROFILE [--summary] FILE…",
    .help = N_("Print a channel's statement as uniform lines; needs no database"),
    .options =
        (const Option[]){
            {"profile", "PROFILE",
             N_("The format: a profile's file, or adyen, alipay, csv, stripe, stripe-json, unionpay, wechat")},
            {"summary", NULL, N_("Print only the totals of successful payments and refunds")},
            {"encoding", "ENCODING", N_("The file's encoding, if it is not the profile's")},
            {"currency", "CODE", N_("The currency of lines that name none")},
            {"date", "DAY", N_("The statement's day, for times without a year")},
            {"zone", "ZONE", N_("The zone of times that name none, and of the output")},
            {0},
        },
    .run = run,
};
