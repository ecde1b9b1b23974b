/* Installs and upgrades the SQL that is built into the program. */
#pragma once

#include "payops/db.h"

/* The number of the last migration that this program knows. */
int install_version(void);

/* Fails, naming the next step, unless a database at `version` is one that this program can use. */
gboolean install_check_version(int version, GError **error);

/* The row of payops.installation_state. Says what to do if payops is missing, or the login has no role. */
Rows *install_state(Db *db, GError **error);

/* Both of the above. */
gboolean install_check(Db *db, GError **error);

/*
 * Brings the database up to date in one transaction; safe to repeat. `core` adds the bundled payment core, which,
 * once there, is upgraded either way.
 */
gboolean install_database(Db *db, gboolean core, GError **error);

/* One row, `workers` and `trusting` (sql/cluster/nodes.sql), or the reason why this database cannot be distributed. */
Rows *install_cluster_nodes(Db *db, GError **error);

/* The core's tables that Citus does not hold yet: `name`, `grows`, `becomes` and `size`. */
Rows *install_undistributed(Db *db, GError **error);

/*
 * Takes the roles to every node, and then, in one transaction, the core's tables; safe to repeat. `shards` counts only
 * the first time.
 */
gboolean install_distribute(Db *db, int shards, GError **error);
