/* Running statements: pipelines, scripts, transactions and COPY. */
#include <stdlib.h>

#include "connection.h"
#include "payops/error.h"
#include "payops/i18n.h"

enum { STANDBY_ATTEMPTS = 3 };

/*
 * Settings are made anew in each transaction, as a pooler may hand us another session at any time. Without JIT,
 * because it compiles for longer than our queries run.
 */
static char *settings(const Db *db)
{
    return g_strdup_printf("select set_config('datestyle', 'ISO, YMD', true), set_config('jit', 'off', true),"
                           " set_config('client_connection_check_interval', '1s', true),"
                           " set_config('statement_timeout', '%ds', true)",
                           db->timeout);
}

static gboolean send_statement(Db *db, const Sql *sql)
{
    guint count = sql->values->len;
    g_autofree const char **values = g_new0(const char *, count + 1);
    g_autofree int *lengths = g_new0(int, count + 1);
    for (guint i = 0; i < count; i++) {
        GBytes *value = sql->values->pdata[i];
        gsize size = 0;
        const char *data = value ? g_bytes_get_data(value, &size) : NULL;
        values[i] = value && !size ? "" : data;
        lengths[i] = (int)size;
    }
    return PQsendQueryParams(db->connection, sql->text->str, (int)count, NULL, values, lengths,
                             (const int *)(const void *)sql->formats->data, 0);
}

static Rows *copy_rows(const PGresult *result)
{
    int width = PQnfields(result);
    g_autofree const char **cells = g_new0(const char *, width + 1);
    for (int column = 0; column < width; column++)
        cells[column] = PQfname(result, column);
    Rows *rows = rows_new(cells);
    for (int row = 0; row < PQntuples(result); row++) {
        for (int column = 0; column < width; column++)
            cells[column] = PQgetisnull(result, row, column) ? NULL : PQgetvalue(result, row, column);
        rows_add(rows, cells);
    }
    return rows;
}

static gboolean send_pipeline(Db *db, const GPtrArray *statements)
{
    g_autofree char *preamble = db->in_transaction ? NULL : settings(db);
    if (!PQenterPipelineMode(db->connection))
        return FALSE;
    if (preamble && !PQsendQueryParams(db->connection, preamble, 0, NULL, NULL, NULL, NULL, 0))
        return FALSE;
    for (guint i = 0; i < statements->len; i++)
        if (!send_statement(db, statements->pdata[i]))
            return FALSE;
    return PQpipelineSync(db->connection);
}

static GPtrArray *run_pipeline(Db *db, const GPtrArray *statements, GError **error)
{
    if (!send_pipeline(db, statements) && !connection_lost(db, error))
        return NULL;

    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)rows_unref);
    g_autoptr(GError) failure = NULL;
    for (gboolean synced = FALSE; !synced;) {
        g_autoptr(PGresult) result = NULL;
        /* A standby may end the session over a conflict, and that is then the cause to tell. */
        gboolean is_conflict = error_is(failure, PAYOPS_ERROR_RETRY);
        if (!connection_result(db, &result, is_conflict ? NULL : error)) {
            if (is_conflict)
                g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
        ExecStatusType status = result ? PQresultStatus(result) : PGRES_EMPTY_QUERY;
        if (status == PGRES_TUPLES_OK || status == PGRES_COMMAND_OK)
            g_ptr_array_add(results, copy_rows(result));
        else if (status == PGRES_FATAL_ERROR && !failure)
            failure = connection_error(db, result);
        synced = status == PGRES_PIPELINE_SYNC;
    }
    PQexitPipelineMode(db->connection);
    if (failure) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    g_ptr_array_remove_range(results, 0, results->len - statements->len);
    return g_steal_pointer(&results);
}

/* A standby rolls back a query that is in the way of its replay. With a newer snapshot it will most likely pass. */
GPtrArray *db_run_all(Db *db, const GPtrArray *statements, GError **error)
{
    for (int attempt = 1; db_connect(db, error); attempt++) {
        gboolean may_repeat = !db->in_transaction && connection_is_to_standby(db) && attempt < STANDBY_ATTEMPTS;
        g_autoptr(GError) failure = NULL;
        GPtrArray *results = run_pipeline(db, statements, &failure);
        if (results)
            return results;
        if (!may_repeat || !error_is(failure, PAYOPS_ERROR_RETRY)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            break;
        }
    }
    return NULL;
}

Rows *db_run(Db *db, const Sql *sql, GError **error)
{
    g_autoptr(GPtrArray) statements = g_ptr_array_new();
    g_ptr_array_add(statements, (Sql *)sql);
    g_autoptr(GPtrArray) results = db_run_all(db, statements, error);
    return results ? rows_ref(results->pdata[0]) : NULL;
}

Rows *db_query(Db *db, Sql *sql, GError **error)
{
    Rows *rows = db_run(db, sql, error);
    sql_free(sql);
    return rows;
}

gboolean db_call(Db *db, Sql *sql, GError **error)
{
    g_autoptr(Rows) rows = db_query(db, sql, error);
    return rows != NULL;
}

static gboolean send_text(Db *db, const char *text, GError **error)
{
    return db_connect(db, error) && (PQsendQuery(db->connection, text) || connection_lost(db, error));
}

/* Reads the remaining results. `position` gets the character at which a failure lies, or stays as it is. */
static gboolean drain(Db *db, long *position, GError **error)
{
    gboolean succeeded = TRUE;
    for (;;) {
        g_autoptr(PGresult) result = NULL;
        if (!connection_result(db, &result, succeeded ? error : NULL))
            return FALSE;
        if (!result)
            return succeeded;
        if (PQresultStatus(result) != PGRES_FATAL_ERROR || !succeeded)
            continue;
        const char *where = PQresultErrorField(result, PG_DIAG_STATEMENT_POSITION);
        if (where && position)
            *position = strtol(where, NULL, 10);
        g_propagate_error(error, connection_error(db, result));
        succeeded = FALSE;
    }
}

static gboolean run_text(Db *db, const char *text, GError **error)
{
    return send_text(db, text, error) && drain(db, NULL, error);
}

gboolean db_script(Db *db, const char *name, const char *script, GError **error)
{
    long position = 0;
    g_autoptr(GError) failure = NULL;
    if (send_text(db, script, &failure) && drain(db, &position, &failure))
        return TRUE;
    int line = 1;
    for (const char *at = script; *at && position > 1; position--) {
        line += *at == '\n';
        at = g_utf8_next_char(at);
    }
    if (position)
        g_prefix_error(&failure, "%s:%d: ", name, line);
    else if (!error_is(failure, PAYOPS_ERROR_REFUSED))
        g_prefix_error(&failure, "%s: ", name);
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

gboolean db_begin(Db *db, const char *mode, GError **error)
{
    g_autofree char *preamble = settings(db);
    g_autofree char *text = g_strdup_printf("begin isolation level read committed %s; %s", mode, preamble);
    db->is_in_doubt = FALSE;
    db->in_transaction = run_text(db, text, error);
    if (!db->in_transaction)
        db_disconnect(db);
    return db->in_transaction;
}

gboolean db_commit(Db *db, GError **error)
{
    g_autoptr(GError) failure = NULL;
    /* COMMIT of a failed transaction would report success. */
    if (db->connection && PQtransactionStatus(db->connection) == PQTRANS_INERROR)
        error_set(&failure, PAYOPS_ERROR_FAILED, _("The transaction failed; nothing was stored."));
    else
        run_text(db, "commit", &failure);
    db_rollback(db);
    db->is_in_doubt = error_is(failure, PAYOPS_ERROR_CONNECTION) || error_is(failure, PAYOPS_ERROR_CANCELLED);
    if (!failure)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

void db_explain_loss(const Db *db, const char *how_to_tell, GError **error)
{
    if (!error || !(error_is(*error, PAYOPS_ERROR_CONNECTION) || (*error && db->is_in_doubt)))
        return;
    g_autoptr(GError) failure = g_steal_pointer(error);
    if (db->is_in_doubt)
        error_set(error, failure->code, _("%s It is not known whether it was stored. %s"), failure->message,
                  how_to_tell);
    else
        error_set(error, failure->code, _("%s Nothing was stored."), failure->message);
}

void db_rollback(Db *db)
{
    if (db->connection && PQtransactionStatus(db->connection) != PQTRANS_IDLE && !run_text(db, "rollback", NULL))
        db_disconnect(db);
    db->in_transaction = FALSE;
}

gboolean db_finish(Db *db, gboolean succeeded, GError **error)
{
    if (succeeded)
        return db_commit(db, error);
    db_rollback(db);
    return FALSE;
}

gboolean db_in_transaction(const Db *db)
{
    return db->in_transaction;
}

static gboolean receive_copy(Db *db, DbCopyFunc receive, void *user_data, GError **error)
{
    for (;;) {
        char *data = NULL;
        int size = PQgetCopyData(db->connection, &data, TRUE);
        if (size == -1)
            return TRUE;
        if (size < 0)
            return connection_lost(db, error);
        gboolean going = size ? receive(data, size, user_data, error) : connection_read(db, error);
        PQfreemem(data);
        if (!going) {
            db_disconnect(db);
            return FALSE;
        }
    }
}

gboolean db_copy_out(Db *db, const char *statement, DbCopyFunc receive, void *user_data, GError **error)
{
    g_autofree char *preamble = settings(db);
    g_autofree char *text = g_strdup_printf("%s; %s", preamble, statement);
    if (!send_text(db, text, error))
        return FALSE;
    for (;;) {
        g_autoptr(PGresult) result = NULL;
        if (!connection_result(db, &result, error))
            return FALSE;
        if (PQresultStatus(result) == PGRES_COPY_OUT)
            return receive_copy(db, receive, user_data, error) && drain(db, NULL, error);
        if (PQresultStatus(result) == PGRES_FATAL_ERROR) {
            g_propagate_error(error, connection_error(db, result));
            drain(db, NULL, NULL);
            return FALSE;
        }
    }
}
