/* A day's files on their way from a channel to the archive, or back. */
#include <string.h>

#include "archive.h"
#include "daily.h"
#include "payops/error.h"
#include "payops/i18n.h"

#define DEFAULT_ARCHIVE "/var/lib/payops/archive"

enum { DIGITS_IN_NAME = 12, MARKER_SIZE = 1 << 16 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

static const char *const NAMES[] = {"date", "yyyy", "yy", "mm", "dd", "part", NULL};

static Endpoint *read_url(ConfigGroup *group, const char *key)
{
    const char *url = config_need(group, key);
    Endpoint *endpoint = endpoint_read_store(group, key, NAMES);
    if (!strstr(url, "{date}") && !(strstr(url, "{mm}") && strstr(url, "{dd}")))
        config_refuse(group, key, _("It must name the day, by {date} or by {mm} and {dd}."));
    return endpoint;
}

static void read_store(Daily *daily, Config *config, ConfigGroup *group, const char *parts)
{
    const char *archive = config_path(config_group(config, "worker"), "archive", 0);
    g_autofree char *channel = g_uri_escape_string(daily->channel, NULL, TRUE);
    daily->folder = g_build_filename(archive ? archive : DEFAULT_ARCHIVE, daily->kind, channel, NULL);
    daily->files = read_url(group, "url");
    daily->marker = config_has(group, "done_url") ? read_url(group, "done_url") : NULL;
    daily->parts = g_regex_split_simple("\\s*,\\s*", parts ? parts : "-", 0, 0);
    if ((parts != NULL) != (strstr(config_need(group, "url"), "{part}") != NULL))
        config_refuse(group, "url", _("{part} and the key parts go together."));
    if (strstr(config_text(group, "done_url", ""), "{part}"))
        config_refuse(group, "done_url", _("One marker stands for all parts, so it takes no {part}."));
}

void daily_read_store(Daily *daily, Config *config, ConfigGroup *group)
{
    read_store(daily, config, group, NULL);
}

void daily_read_fetching(Daily *daily, Config *config, ConfigGroup *group)
{
    read_store(daily, config, group, config_text(group, "parts", NULL));
    /* An object of S3 is whole or absent. */
    gboolean is_whole = daily->marker || config_has(group, "s3_region");
    daily->settle = config_duration(group, "settle", is_whole ? 0 : 30 * SECOND, 0, HOUR);
    daily->profile = config_text(group, "profile", NULL);
    daily->encoding = config_text(group, "encoding", NULL);
    g_auto(GStrv) ends = g_regex_split_simple("^[^?]*?((?:\\.[a-z]{2,4}){1,2})(?:\\?|$)", config_need(group, "url"),
                                              G_REGEX_CASELESS, 0);
    daily->extension = g_strdup(ends[0] && ends[1] ? ends[1] : "");
}

static gboolean awaited(DueDay *day, const char *why, GError **error)
{
    day->is_awaited = TRUE;
    return error_set(error, PAYOPS_ERROR_FAILED, "%s", why);
}

static gboolean transfer(JobRun *run, Endpoint *endpoint, DueDay *day, const char *part, HttpCall call, GError **error)
{
    g_auto(GStrv) date = g_strsplit(day->text, "-", 3);
    call.values = (const char *const[]){"date",  day->text, "yyyy",  date[0], "yy", date[0] + 2, "mm",
                                        date[1], "dd",      date[2], "part",  part, NULL};
    http_call(endpoint, &call, job_cancellable(run));
    day->is_unreachable = call.error && !call.sent;
    gboolean done = FALSE;
    /* Only 200 is the whole file: 202 is a promise of it, and 206 a part. */
    if (call.download && call.status == 404)
        awaited(day, _("The file is not there yet."), error);
    else if (call.download && call.status > 200)
        error_set(error, PAYOPS_ERROR_FAILED, _("The endpoint answered with status %d."), call.status);
    else
        done = http_succeeded(&call, error);
    http_call_clear(&call);
    return done;
}

static Draft *download(JobRun *run, const Daily *daily, Endpoint *from, DueDay *day, const char *part, GError **error)
{
    g_autoptr(Draft) draft = draft_new(daily->folder, error);
    return draft && transfer(run, from, day, part, (HttpCall){.download = draft->stream}, error)
               ? g_steal_pointer(&draft)
               : NULL;
}

/* The marker's text in lower case if it holds a SHA-256, and otherwise "". */
static char *read_marker(JobRun *run, const Daily *daily, DueDay *day, GError **error)
{
    g_autoptr(Draft) draft = download(run, daily, daily->marker, day, NULL, error);
    if (!draft)
        return NULL;
    g_autofree char *text = g_malloc0(MARKER_SIZE + 1);
    if (fseek(draft->stream, 0, SEEK_SET) != 0 ||
        (!fread(text, 1, MARKER_SIZE, draft->stream) && ferror(draft->stream))) {
        archive_failed(error);
        return NULL;
    }
    return g_regex_match_simple("\\b[0-9a-fA-F]{64}\\b", text, G_REGEX_RAW, 0) ? g_ascii_strdown(text, -1)
                                                                               : g_strdup("");
}

/* Fetches every part into `drafts`, and returns their SHA-256s. */
static GStrv download_parts(JobRun *run, const Daily *daily, DueDay *day, GPtrArray *drafts, GError **error)
{
    g_autoptr(GStrvBuilder) sums = g_strv_builder_new();
    g_ptr_array_set_size(drafts, 0);
    for (GStrv part = daily->parts; *part; part++) {
        Draft *draft = download(run, daily, daily->files, day, *part, error);
        if (!draft)
            return NULL;
        g_ptr_array_add(drafts, draft);
        g_autofree char *sum = archive_sha256(draft->stream, error);
        if (!sum || (ftell(draft->stream) == 0 && !awaited(day, _("The file is still empty."), error)))
            return NULL;
        g_strv_builder_add(sums, sum);
    }
    return g_strv_builder_end(sums);
}

static gboolean has_settled(JobRun *run, const Daily *daily, DueDay *day, GStrv sums, GPtrArray *drafts, GError **error)
{
    if (!job_sleep(run, daily->settle))
        return awaited(day, _("The worker stopped while it waited for the file to settle."), error);
    g_auto(GStrv) later = download_parts(run, daily, day, drafts, error);
    return later && (g_strv_equal((const char *const *)sums, (const char *const *)later) ||
                     awaited(day, _("The file is still being written."), error));
}

GStrv daily_fetch(JobRun *run, const Daily *daily, DueDay *day, GError **error)
{
    if (!archive_prepare(daily->folder, error))
        return NULL;
    g_autofree char *promised = daily->marker ? read_marker(run, daily, day, error) : g_strdup("");
    g_autoptr(GPtrArray) drafts = g_ptr_array_new_with_free_func((GDestroyNotify)draft_free);
    g_auto(GStrv) sums = promised ? download_parts(run, daily, day, drafts, error) : NULL;
    if (!sums || (daily->settle && !has_settled(run, daily, day, sums, drafts, error)))
        return NULL;
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (guint i = 0; sums[i]; i++) {
        if (*promised && !strstr(promised, sums[i])) {
            awaited(day, _("The file's SHA-256 is not the one in its marker."), error);
            return NULL;
        }
        g_autofree char *path =
            g_strdup_printf("%s/%s-%.*s%s", daily->folder, day->text, DIGITS_IN_NAME, sums[i], daily->extension);
        if (!draft_keep(drafts->pdata[i], path, error))
            return NULL;
        g_strv_builder_add(paths, path);
    }
    return g_strv_builder_end(paths);
}

gboolean daily_send(JobRun *run, const Daily *daily, DueDay *day, const char *path, GError **error)
{
    g_autoptr(FILE) file = fopen(path, "re");
    if (!file)
        return archive_failed(error);
    if (!transfer(run, daily->files, day, NULL, (HttpCall){.upload = file}, error))
        return FALSE;
    if (!daily->marker)
        return TRUE;
    g_autofree char *sum = archive_sha256(file, error);
    g_autoptr(Draft) marker = sum ? draft_new(daily->folder, error) : NULL;
    return marker &&
           ((fprintf(marker->stream, "%s\n", sum) > 0 && fflush(marker->stream) == 0) || archive_failed(error)) &&
           transfer(run, daily->marker, day, NULL, (HttpCall){.upload = marker->stream}, error);
}
