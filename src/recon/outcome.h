#pragma once

#include "payops/recon.h"

/* From what payops.run_finish() returns. */
ReconOutcome *outcome_parse(const char *json, GError **error);
