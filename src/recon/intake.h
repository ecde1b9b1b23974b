/* Reads a run's files whole, before anything is stored, and hands their lines out by day. */
#pragma once

#include "entry.h"
#include "payops/recon.h"

/* One day's lines by partition. Those that quote no number of ours are apart, by their channel reference. */
typedef struct {
    Spill *quoted;
    Spill *unquoted;
    Kinds unquoted_kinds;
} DayLines;

void day_lines_init(DayLines *lines, SpillAllowance *allowance);
void day_lines_clear(DayLines *lines);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DayLines, day_lines_clear)

gboolean day_lines_add(DayLines *lines, const LineSource *source, GError **error);

typedef struct Intake Intake;

/* `options` gives the channel's zone. A file that belongs to other days is refused. The request is borrowed. */
Intake *intake_read(const ReconRequest *request, const Profile *profile, const StatementOptions *options,
                    int buffer_days, SpillAllowance *allowance, GError **error);
void intake_free(Intake *intake);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Intake, intake_free)

/* The files as payops.run_day() takes them. */
json_t *intake_files(const Intake *intake);

/* Fills `lines`, which the caller then owns. Once for each day. */
gboolean intake_take_day(Intake *intake, Day day, DayLines *lines, GError **error);
