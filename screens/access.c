#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Login"), COLUMN_WORD, 1},
    {"roles", N_("Roles"), COLUMN_TEXT, 1},
    {"superuser", N_("Superuser"), COLUMN_FLAG, 2},
    {"valid_until", N_("Password until"), COLUMN_TIME, 3},
    {0},
};

const Screen screen_access = {
    .name = "access",
    .title = N_("Access"),
    .help = N_("Who can log in, and with which roles"),
    .group = GROUP_SETUP,
    .place = 4,
    .relation = "payops.access",
    .columns = columns,
    .keys = WORDS("id"),
    .ascending = TRUE,
    .sections = (const Section[]){{"audit", N_("Latest actions"), .screen = "audit", .filter = "actor"}, {0}},
};
