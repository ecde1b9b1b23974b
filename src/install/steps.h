/* Inside install/: the steps that installing and distributing share. Each runs in the caller's transaction. */
#pragma once

#include "payops/install.h"

#define MIGRATIONS "sql/migrations"
#define CLUSTER "sql/cluster/"

/* As `set role` names them. */
#define CORE_OWNER "pay_owner"
#define OPS_OWNER "payops_owner"
#define THE_LOGIN "none"

/* As payops.migration keeps it. It points into `path`. */
const char *migration_name(const char *path);

gboolean install_apply(Db *db, const char *owner, const char *path, GError **error);

/* In one transaction Citus lets only one role change a shard. That is `mover`. */
gboolean install_all(Db *db, gboolean core, const char *mover, GError **error);

/* Whether Citus passes the statements that follow on to its workers. */
gboolean cluster_tell_workers(Db *db, gboolean tell, GError **error);

/* Those of install_undistributed(). */
gboolean cluster_distribute_tables(Db *db, GError **error);
