#include "payops/screen.h"

static const Column columns[] = {
    {"count", "", COLUMN_NUMBER, 1},
    {"what", "", COLUMN_MESSAGE, 1, .link = "@screen"},
    {0},
};

const Screen screen_home = {
    .name = "home",
    .title = N_("Home"),
    .help = N_("What is wrong, and what waits for you"),
    .relation = "payops.home",
    .columns = columns,
    .keys = WORDS("id"),
    .ascending = TRUE,
    .is_overview = TRUE,
    .loads_statements = TRUE,
    .sections =
        (const Section[]){
            {"waiting", N_("Waiting"), "select * from payops.home order by id", columns},
            {"orders", N_("Latest orders"), .screen = "orders"},
            {0},
        },
};
