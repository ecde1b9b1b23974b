#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Profile"), COLUMN_WORD, 1},
    {"about", N_("About"), COLUMN_TEXT, 1},
    {"added_by", N_("Added by"), COLUMN_WORD, 2},
    {"added_at", N_("Added"), COLUMN_TIME, 2},
    {0},
};

const Screen screen_profiles = {
    .name = "profiles",
    .title = N_("Profiles"),
    .help = N_("The team's own statement formats, beside the built-in ones"),
    .group = GROUP_SETUP,
    .place = 2,
    .relation = "payops.profiles",
    .columns = columns,
    .keys = WORDS("id"),
    .ascending = TRUE,
    .empty = N_("Only the built-in profiles. An admin stores another with payops profiles add."),
    .sections =
        (const Section[]){
            {"text", N_("Definition"),
             "select t as line from payops.profiles, string_to_table(definition, e'\\n') t where id = $1",
             (const Column[]){{"line", "", COLUMN_TEXT, 1}, {0}}},
            {0},
        },
};
