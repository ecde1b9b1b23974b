#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Job"), COLUMN_WORD, 1},
    {"state", N_("State"), COLUMN_STATE, 1, .values = WORDS("idle", "running", "failing", "late", "paused")},
    {"last_run_at", N_("Last run"), COLUMN_AGE, 1},
    {"next_at", N_("Next run"), COLUMN_TIME, 1},
    {"failures", N_("Failures"), COLUMN_NUMBER, 3},
    {"seconds", N_("Seconds"), COLUMN_DECIMAL, 4},
    {"latest", N_("Error or result"), COLUMN_TEXT, 1},
    {"failed_at", N_("Failing since"), COLUMN_TIME},
    {"paused_by", N_("Paused by"), COLUMN_WORD},
    {"paused_at", N_("Paused"), COLUMN_TIME},
    {0},
};

static const Section sections[] = {
    {"days", N_("Open days"), "select * from payops.job_days where job = $1 order by date desc limit 31",
     (const Column[]){
         {"date", N_("Date"), COLUMN_DATE, 1},
         {"state", N_("State"), COLUMN_STATE, 1},
         {"attempts", N_("Tries"), COLUMN_NUMBER, 1},
         {"due_at", N_("Due"), COLUMN_TIME, 2},
         {"last_error", N_("Last error"), COLUMN_TEXT, 1},
         {0},
     }},
    {"workers", N_("Workers"), "select * from payops.workers where $1 = any (jobs) order by seen_at desc limit 20",
     (const Column[]){
         {"host", N_("Host"), COLUMN_WORD, 1},
         {"pid", N_("Process"), COLUMN_WORD, 2},
         {"state", N_("State"), COLUMN_STATE, 1},
         {"seen_at", N_("Heartbeat"), COLUMN_AGE, 1},
         {"started_at", N_("Started"), COLUMN_TIME, 2},
         {0},
     }},
    {"runs", N_("Runs that did something"), "select * from payops.job_runs where job = $1 order by turn desc limit 20",
     (const Column[]){
         {"started_at", N_("Started"), COLUMN_TIME, 1},
         {"state", N_("State"), COLUMN_STATE, 1},
         {"seconds", N_("Seconds"), COLUMN_DECIMAL, 2},
         {"host", N_("Host"), COLUMN_WORD, 3},
         {"result", N_("Error or result"), COLUMN_TEXT, 1},
         {0},
     }},
    {"audit", N_("Audit"), .screen = "audit", .filter = "ref"},
    {0},
};

const Screen screen_jobs = {
    .name = "jobs",
    .title = N_("Jobs"),
    .help = N_("What the worker runs, when, and how it went"),
    .group = GROUP_RUNNING,
    .place = 2,
    .relation = "payops.jobs",
    .columns = columns,
    .keys = WORDS("id"),
    .ascending = TRUE,
    .empty = N_("No worker has run yet. Start one with payops worker."),
    .sections = sections,
    .actions =
        (const Action[]){
            {"run", N_("Run now"), 'r', N_("Run the job without waiting for its time")},
            {"pause", N_("Pause"), 'p', N_("Keep every worker from running the job")},
            {"resume", N_("Resume"), 'u', N_("Let a paused job run again")},
            {"remove", N_("Remove"), 'x', N_("Forget a job that has left the config")},
            {0},
        },
};
