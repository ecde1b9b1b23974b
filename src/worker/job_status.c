/* Asks each channel about its overdue orders, refunds and payouts. */
#include "questions.h"

static void plan_status(JobPlan *plan, Config *config)
{
    questions_plan(plan, config, TRUE);
}

const JobKind job_status = {"status", plan_status};
