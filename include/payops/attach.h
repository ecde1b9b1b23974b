/* Joining payops to a team's own tables, and parting from them. Only attach_remove() writes. */
#pragma once

#include "payops/db.h"

/* Stands in a draft for each choice that is a person's. It is no SQL, so a draft that holds one does nothing. */
#define DRAFT_BLANK "???"

/* The tables, and the answers that a person has given already. Each answer may be NULL. */
typedef struct {
    GHashTable *tables;   /* a view's name to its table, as SQL spells it */
    const char *amounts;  /* major, minor or hundredths */
    const char *epoch;    /* s, ms or us */
    const char *zone;     /* of zoneless times */
    const char *states;   /* [VIEW.]STATUS=STATE,… */
    const char *currency; /* for tables without such a column */
    const char *channel;  /* likewise */
} DraftRequest;

/* An adapter, as one SQL statement that is safe to show on a terminal. `blanks` gets their number. */
char *attach_draft(Db *db, const DraftRequest *request, guint *blanks, GError **error);

/* What is wrong with the source: level (broken, slow or note), view, column, finding, and the SQL that is its fix. */
Rows *attach_check(Db *db, GError **error);

/* What a removal would destroy, in sentences. Fails if it would take anything outside payops's schemas along. */
GStrv attach_losses(Db *db, GError **error);

/* Drops payops's schemas, unless that would by now destroy more than `agreed`, which attach_losses() gave. */
gboolean attach_remove(Db *db, const char *const *agreed, GError **error);
