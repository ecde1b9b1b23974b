/* A draft while it is written. Names may be guessed; units, zones and the meaning of a status never are. */
#pragma once

#include "contract.h"
#include "payops/attach.h"

typedef struct {
    Db *db;
    const DraftRequest *request;
    GString *text;
    GString *statuses;       /* the rows of that view */
    GHashTable *states;      /* the request's: "VIEW.STATUS" to its state */
    GStringChunk *strings;   /* see draft_own() */
    const char *money_class; /* of the first amount, which is the one that the request's unit speaks of */
    gboolean is_zoneless;
} Draft;

/* Takes over `text`, which then lasts as long as the draft. */
const char *draft_own(Draft *draft, char *text);

/* Fills `states` from the request, or fails with a usage error. */
gboolean draft_read_states(Draft *draft, GError **error);

/* Adds to `statuses` the values of the column in row `column` of `columns`, which is -1 if none was found. */
gboolean draft_statuses(Draft *draft, const ContractView *view, const Rows *columns, int column, GError **error);
