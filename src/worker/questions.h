/* Asking the team's gateway about overdue records. The SQL in sql/ops/70_worker says what, and judges
 * replies. */
#pragma once

#include "payops/job.h"

/* Adds a task for each [gateway CHANNEL]: for the worker's `own` queries, or else for what people have asked. */
void questions_plan(JobPlan *plan, Config *config, gboolean own);
