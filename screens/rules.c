#include "payops/screen.h"

#define GROUPS WORDS("format", "audit", "risk")
#define KINDS WORDS("payment", "refund")
#define ACTIONS WORDS("flag", "alert", "reject")

static const Column columns[] = {
    {"id", N_("Rule"), COLUMN_WORD, 1},
    {"state", N_("State"), COLUMN_STATE, 1, .values = WORDS("on", "off")},
    {"group", N_("Group"), COLUMN_CODE, 1, .values = GROUPS},
    {"kind", N_("Kind"), COLUMN_CODE, 3, .values = KINDS},
    {"priority", N_("Priority"), COLUMN_NUMBER, 3},
    {"action", N_("Action"), COLUMN_CODE, 1, .values = ACTIONS},
    {"condition", N_("Condition"), COLUMN_TEXT, 1},
    {"about", N_("About"), COLUMN_TEXT, 4},
    {"unjudged", N_("Unjudged"), COLUMN_NUMBER, 5},
    {"unjudged_at", N_("Last unjudged"), .type = COLUMN_TIME},
    {"unjudged_ref", N_("Record"), COLUMN_WORD, .link = LINK_ANYWHERE},
    {"changed_by", N_("Changed by"), COLUMN_WORD, RANK_MORE},
    {"changed_at", N_("Updated"), COLUMN_TIME, RANK_MORE},
    {0},
};

static const Column trial_columns[] = {
    {"source", N_("Record"), COLUMN_WORD, 1, .link = LINK_ANYWHERE},
    {"at", N_("Created"), COLUMN_TIME, 2},
    {"says", N_("Seen"), COLUMN_MESSAGE, 1},
    {0},
};

static const Section sections[] = {
    {"tried", N_("Tried on recent data"), "select says from payops.rule_trial($1) where source is null",
     (const Column[]){{"says", "", COLUMN_MESSAGE, 1}, {0}}},
    {"matches", N_("Newest matches"), "select * from payops.rule_trial($1) where source is not null", trial_columns},
    {"findings", N_("Findings"), .screen = "findings", .filter = "rule"},
    {"decisions", N_("Risk decisions"), .screen = "risk", .filter = "rule"},
    {"tickets", N_("Changes"), .screen = "tickets", .filter = "ref"},
    {0},
};

static const Field new_rule[] = {
    {"code", N_("Code")},
    {"group", N_("Group"), .values = GROUPS},
    {"condition", N_("Condition"), .hint = N_("a JSON path test, such as $.amount > 5000")},
    {"action", N_("Action"), TRUE, ACTIONS},
    {"kind", N_("Kind"), TRUE, KINDS},
    {"priority", N_("Priority"), TRUE},
    {"about", N_("About"), TRUE},
    {0},
};

static const Field changes[] = {
    {"condition", N_("Condition"), TRUE},
    {"action", N_("Action"), TRUE, ACTIONS},
    {"priority", N_("Priority"), TRUE},
    {"about", N_("About"), TRUE},
    {0},
};

static const Action actions[] = {
    {"add", N_("Add"), 'a', N_("Try a new rule on recent data, and save it switched off"), new_rule, TRUE},
    {"edit", N_("Edit"), 'e', N_("Try a change on recent data, and save or propose it"), changes},
    {"enable", N_("Switch on"), 'o', N_("Start the rule; one that rejects needs an approver")},
    {"disable", N_("Switch off"), 'f', N_("Open a ticket to stop the rule")},
    {"remove", N_("Remove"), 'r', N_("Delete the rule; one that is on needs an approver")},
    {0},
};

const Screen screen_rules = {
    .name = "rules",
    .title = N_("Rules"),
    .help = N_("Format, audit and risk rules, tried on recent data"),
    .group = GROUP_RUNNING,
    .place = 4,
    .relation = "payops.rules",
    .columns = columns,
    .keys = WORDS("group", "priority", "id"),
    .ascending = TRUE,
    .sections = sections,
    .actions = actions,
};
