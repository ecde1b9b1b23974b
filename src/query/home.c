#include "payops/home.h"

Rows *home_count(Db *db, int budget_ms, GError **error)
{
    g_autofree char *budget = g_strdup_printf("%d ms", budget_ms);
    return db_query(db, SQL("select * from payops.count_volume($1)", budget), error);
}
