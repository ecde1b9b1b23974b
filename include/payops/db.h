/*
 * The one gateway to PostgreSQL. Every call blocks, and can be cancelled from another thread. A Db belongs to one
 * thread at a time and keeps no session state, so outside a transaction it reconnects by itself.
 * Of several hosts it takes the primary, and a standby only while no primary answers. A silent host counts as lost.
 */
#pragma once

#include <gio/gio.h>

#include "payops/i18n.h"
#include "payops/rows.h"
#include "payops/sql.h"

typedef struct Db Db;

/* Each part may be NULL, which leaves it to libpq: PG* variables, .pgpass and service files. */
typedef struct {
    const char *conninfo;
    const char *user;
    const char *password;
    gboolean needs_primary; /* a standby is then as good as no server */
} DbTarget;

/* Does not connect yet. The target is copied. */
Db *db_new(const DbTarget *target);
const DbTarget *db_target(const Db *db);

/* Connects, unless it is connected. Every call below does so too. */
gboolean db_connect(Db *db, GError **error);

Db *db_open(const DbTarget *target, GError **error);

/* For another thread that must see what `db` sees: it connects to the host that `db` is on, and to no other. */
Db *db_new_beside(const Db *db);

gboolean db_has_several_hosts(const Db *db);

/* Which of several hosts it is on, or was on last; NULL if there is only one. The caller frees it. */
char *db_host(const Db *db);

/* Has the next transaction look for the primary first. A write that a standby refuses does this too. */
void db_seek_primary(Db *db);

/* The message of PAYOPS_ERROR_READ_ONLY. */
#define DB_READ_ONLY N_("This server is a standby, or this login is read-only. Changes need the primary.")

/* A new Db that takes over the connection, if there is one. `db` would connect anew. */
Db *db_move(Db *db);

/* Gives the connection back to the server, outside a transaction. The next call connects anew. */
void db_disconnect(Db *db);

/* Closes the connection, which rolls back an open transaction. */
void db_free(Db *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Db, db_free)

/* Cancelling drops the connection: the server notices within a second, stops and rolls back. May be NULL. */
void db_set_cancellable(Db *db, GCancellable *cancellable);

/* What a person who waits for a list or a record is given. */
#define QUERY_TIMEOUT_SECONDS 30

/* How long each later statement may take; 0, the default, is for ever. */
void db_set_timeout(Db *db, int seconds);

/* Runs statements (an array of Sql) in one transaction and one round trip, and returns an array of Rows. */
GPtrArray *db_run_all(Db *db, const GPtrArray *statements, GError **error);

Rows *db_run(Db *db, const Sql *sql, GError **error);

/* db_run on a statement that it then frees, as in db_query(db, SQL("select $1", id), error). */
Rows *db_query(Db *db, Sql *sql, GError **error);

/* The same where only success matters. */
gboolean db_call(Db *db, Sql *sql, GError **error);

/* Runs text of our own that may hold many statements. `name` is shown with the line of a failure. */
gboolean db_script(Db *db, const char *name, const char *script, GError **error);

/* `mode` is "" or, say, "isolation level repeatable read". The default is read committed, whatever the server's. */
gboolean db_begin(Db *db, const char *mode, GError **error);

/* Fails if the transaction had failed. After PAYOPS_ERROR_CONNECTION the outcome is unknown. */
gboolean db_commit(Db *db, GError **error);
void db_rollback(Db *db);

/* Commits work that `succeeded`, and rolls back any other. Returns whether it was committed. */
gboolean db_finish(Db *db, gboolean succeeded, GError **error);
gboolean db_in_transaction(const Db *db);

/* If `error` is that the last transaction lost its connection, adds that nothing was stored, or that nobody knows. */
void db_explain_loss(const Db *db, const char *how_to_tell, GError **error);

/* Gets each message of a COPY: one row, the first with the binary header before it. FALSE stops the copy. */
typedef gboolean (*DbCopyFunc)(const char *data, gsize size, void *user_data, GError **error);

/* Runs a `COPY … TO STDOUT`. COPY takes no parameters, so let the server's format() write the statement. */
gboolean db_copy_out(Db *db, const char *statement, DbCopyFunc receive, void *user_data, GError **error);

/* Calls `heard` at each NOTIFY until it fails or is cancelled. Behind a pooler it returns TRUE at once. */
gboolean db_listen(Db *db, const char *channel, void (*heard)(void *data), void *data, GError **error);
