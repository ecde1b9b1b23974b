/* The actions that the source left to its own API, and what came of each. */
#include "payops/screen.h"

static const Column columns[] = {
    {"created_at", N_("Age"), COLUMN_AGE, 1},
    {"state", N_("State"), COLUMN_STATE, 1, .values = WORDS("queued", "unknown", "done", "failed")},
    {"action", N_("Action"), COLUMN_CODE, 1},
    {"ref", N_("Record"), COLUMN_WORD, 1, .link = "@screen"},
    {"ticket", N_("Ticket"), COLUMN_WORD, 3, .link = "tickets"},
    {"attempts", N_("Attempts"), COLUMN_NUMBER, 4},
    {"note", N_("Note"), COLUMN_MESSAGE, 2},
    {"id", N_("Request"), COLUMN_WORD, 5},
    {"requested_by", N_("Who"), COLUMN_WORD},
    {"next_at", N_("Next attempt"), COLUMN_TIME},
    {"finished_at", N_("Finished"), COLUMN_TIME},
    {"reference", N_("Reference"), COLUMN_WORD},
    {"screen", N_("Screen"), COLUMN_CODE, RANK_MORE},
    {"position", N_("Position"), COLUMN_NUMBER, RANK_MORE},
    {0},
};

static const Action actions[] = {
    {"record_done", N_("Record as done"), 'd', N_("Record that the other system carried it out"),
     (const Field[]){{"reference", N_("Reference")}, {0}}},
    {"record_refused", N_("Record as refused"), 'f', N_("Record that the other system did not, and never will")},
    {0},
};

const Screen screen_queued = {
    .name = "queued",
    .title = N_("Queued actions"),
    .help = N_("What the source left to its own API, and what came of it"),
    .group = GROUP_WORK,
    .place = 6,
    .relation = "payops.queued",
    .columns = columns,
    .keys = WORDS("created_at", "id"),
    .empty = N_("The source has queued nothing."),
    .actions = actions,
};
