#include "intake.h"

#include "payops/error.h"
#include "payops/i18n.h"

enum {
    MAX_FILES = 1000,
    /* Every zone in use begins its day on a quarter of an hour, so one look-up serves that long. */
    QUARTER = 15 * 60,
    KNOWN_QUARTERS = 4096,
};

struct Intake {
    const ReconRequest *request;
    GTimeZone *zone;
    int reach; /* how many days from the run's own a line may be dated */
    SpillAllowance *allowance;
    json_t *files;
    DayLines only_day;
    Spill *by_day; /* instead, for a range */
    struct {
        gint64 quarter;
        Day day;
    } known[KNOWN_QUARTERS];
};

typedef struct {
    Intake *intake;
    const char *name;
    guint16 number;
    guint64 far;
    guint64 dated;
    Day earliest;
    Day latest;
} File;

void day_lines_init(DayLines *lines, SpillAllowance *allowance)
{
    *lines = (DayLines){spill_new(PARTITIONS, allowance), spill_new(PARTITIONS, allowance), 0};
}

void day_lines_clear(DayLines *lines)
{
    g_clear_pointer(&lines->quoted, spill_free);
    g_clear_pointer(&lines->unquoted, spill_free);
}

gboolean day_lines_add(DayLines *lines, const LineSource *source, GError **error)
{
    gboolean unquoted = entry_is_unquoted(source->line);
    const LineEntry *line = entry_add_line(unquoted ? lines->unquoted : lines->quoted, -1, source, error);
    if (line && unquoted)
        lines->unquoted_kinds |= 1U << line->about;
    return line != NULL;
}

static Day day_at(Intake *intake, gint64 seconds)
{
    if (seconds < QUARTER)
        return day_of(seconds, intake->zone);
    gint64 quarter = seconds / QUARTER;
    __auto_type known = &intake->known[quarter % KNOWN_QUARTERS];
    if (known->quarter != quarter) {
        known->quarter = quarter;
        known->day = day_of(seconds, intake->zone);
    }
    return known->day;
}

static gboolean take_line(const StatementLine *line, void *data, GError **error)
{
    File *file = data;
    Intake *intake = file->intake;
    const ReconRequest *request = intake->request;
    LineSource source = {.line = line, .file = file->number};
    Day day = DAY_NONE;
    if (line->occurred_at != LINE_NO_TIME) {
        day = day_at(intake, line->occurred_at);
        file->dated++;
        file->far += day < request->first - intake->reach || day > request->last + intake->reach;
        file->earliest = MIN(file->earliest, day);
        file->latest = MAX(file->latest, day);
    }
    if (!intake->by_day)
        return day_lines_add(&intake->only_day, &source, error);
    if (day == DAY_NONE)
        return error_set(error, PAYOPS_ERROR_INPUT,
                         _("%s, line %u has no time, so it cannot be given to a day of the range. Load the file for "
                           "one day, or use a profile that reads occurred_at."),
                         file->name, line->number);
    return entry_add_line(intake->by_day, CLAMP(day, request->first, request->last) - request->first, &source, error) !=
           NULL;
}

/* A day's statement may carry a few old lines. A range would have to put them on a day of its own choosing. */
static gboolean check_days(const File *file, GError **error)
{
    if (file->far <= (file->intake->by_day ? 0 : file->dated / 2))
        return TRUE;
    char earliest[DAY_TEXT_SIZE], latest[DAY_TEXT_SIZE];
    return error_set(error, PAYOPS_ERROR_INPUT,
                     _("%s has lines from %s to %s, and %llu of its %llu are too far from the date given. Check the "
                       "file, or give its days as --date FIRST..LAST."),
                     file->name, day_format(file->earliest, earliest), day_format(file->latest, latest),
                     (unsigned long long)file->far, (unsigned long long)file->dated);
}

static json_t *describe_file(const char *name, const StatementFacts *facts)
{
    char sha256[STATEMENT_SHA256_TEXT_SIZE];
    statement_sha256(facts, sha256);
    return json_pack("{ss ss sI s[s*s*s*]}", "name", name, "sha256", sha256, "lines", (json_int_t)facts->lines, "kinds",
                     facts->covers_payments ? "payment" : NULL, facts->covers_refunds ? "refund" : NULL,
                     facts->covers_payouts ? "payout" : NULL);
}

Intake *intake_read(const ReconRequest *request, const Profile *profile, const StatementOptions *options,
                    int buffer_days, SpillAllowance *allowance, GError **error)
{
    g_autoptr(Intake) intake = g_new0(Intake, 1);
    intake->request = request;
    intake->zone = options->zone;
    intake->reach = MAX(buffer_days, 1);
    intake->allowance = allowance;
    intake->files = json_array();
    if (request->first == request->last)
        day_lines_init(&intake->only_day, allowance);
    else
        intake->by_day = spill_new((guint)(request->last - request->first + 1), allowance);

    guint count = request->files ? g_strv_length((char **)request->files) : 0;
    if (count > MAX_FILES) {
        error_set(error, PAYOPS_ERROR_USAGE, _("One run takes at most %d files. Load the rest with --add."), MAX_FILES);
        return NULL;
    }
    for (guint i = 0; i < count; i++) {
        g_autofree char *name = g_filename_display_basename(request->files[i]);
        File file = {intake, name, (guint16)(i + 1), .earliest = G_MAXINT32, .latest = G_MININT32};
        StatementFacts facts;
        if (!statement_read(profile, request->files[i], options, take_line, &file, &facts, error) ||
            !check_days(&file, error))
            return NULL;
        json_array_append_new(intake->files, describe_file(name, &facts));
    }
    return g_steal_pointer(&intake);
}

void intake_free(Intake *intake)
{
    json_decref(intake->files);
    day_lines_clear(&intake->only_day);
    spill_free(intake->by_day);
    g_free(intake);
}

json_t *intake_files(const Intake *intake)
{
    return intake->files;
}

static gboolean partition_line(const SpillEntry *entry, void *data, GError **error)
{
    const LineEntry *line = (const LineEntry *)entry;
    DayLines *lines = data;
    gboolean unquoted = line->unquoted && line->about < ABOUT_LINE;
    if (unquoted)
        lines->unquoted_kinds |= 1U << line->about;
    return spill_copy(unquoted ? lines->unquoted : lines->quoted, entry_partition(entry->hash), entry, error);
}

gboolean intake_take_day(Intake *intake, Day day, DayLines *lines, GError **error)
{
    if (!intake->by_day) {
        *lines = intake->only_day;
        intake->only_day = (DayLines){0};
        return TRUE;
    }
    day_lines_init(lines, intake->allowance);
    return spill_foreach(intake->by_day, (guint)(day - intake->request->first), partition_line, lines, error);
}
