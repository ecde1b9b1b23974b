/* Carries on-call's query, close and resend to each channel. It is a job of its own so that no backlog delays them. */
#include "questions.h"

static void plan_requests(JobPlan *plan, Config *config)
{
    questions_plan(plan, config, FALSE);
}

const JobKind job_requests = {"requests", plan_requests};
