/* What the screens of channels' and of merchants' fee schedules have in common. */
#pragma once

#include "payops/screen.h"

#define FEE_ROUNDINGS WORDS("half_up", "half_even", "up", "down")

#define FEE_COLUMNS                                                                                                    \
    {"state", N_("State"), COLUMN_STATE, 1, .values = WORDS("planned", "in_force", "ended", "replaced")},              \
        {"fee", N_("Fee"), COLUMN_WORD, 1}, {"rate", N_("Rate %"), .type = COLUMN_DECIMAL},                            \
        {"fixed", N_("Fixed part"), .type = COLUMN_FIGURE}, {"minimum", N_("Minimum"), COLUMN_FIGURE, 3},              \
        {"cap", N_("Cap"), COLUMN_FIGURE, 3}, {"rounding", N_("Rounding"), COLUMN_CODE, 4, .values = FEE_ROUNDINGS},   \
        {"ticket", N_("Ticket"), COLUMN_WORD, 6, .link = "tickets"},                                                   \
    {                                                                                                                  \
        "created_at", N_("Approved"), COLUMN_TIME, 7                                                                   \
    }

#define FEE_FIRST_DAY                                                                                                  \
    {                                                                                                                  \
        "from", N_("First day"), TRUE, .hint = N_("such as 2026-12-01; today if empty")                                \
    }

/* The fields that follow the rate. */
#define FEE_FIELDS                                                                                                     \
    {"fixed", N_("Fixed part"), TRUE, .hint = N_("an amount")},                                                        \
        {"minimum", N_("Minimum"), TRUE, .hint = N_("an amount, or none")},                                            \
        {"cap", N_("Cap"), TRUE, .hint = N_("an amount, or none")},                                                    \
    {                                                                                                                  \
        "rounding", N_("Rounding"), TRUE, FEE_ROUNDINGS, .hint = N_("half_up if empty")                                \
    }

extern const Column columns_fee_examples[];
