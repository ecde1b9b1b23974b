/* What kind of server a connection is on and, of a standby, how fresh its data is. */
#pragma once

#include "payops/db.h"

typedef struct {
    char *server; /* differs once another server, or a restarted one, answers */
    gboolean is_standby;
    gboolean is_read_only; /* a standby, or a login whose transactions cannot write */
    gboolean is_current;
    char *lag; /* of a standby, in a few words */
} Standing;

Standing *standing_read(Db *db, GError **error);
void standing_free(Standing *standing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Standing, standing_free)
