/* Account reconciliation: reads a channel's report on its virtual accounts, if there is one, and has a day checked. */
#pragma once

#include "payops/recon.h"

/*
 * Checks the day `first` of `request`, whose mode is not RECON_ADD. Without a channel the ledger is checked against
 * itself. `db` must be outside a transaction. Returns one row of `date`, `channel`, `action`, `compared`, `accounts`,
 * `errors`, `opened`, `closed`, and the `ticket` that holds what a replacement would close.
 */
Rows *balances_check(Db *db, const ReconRequest *request, const Progress *progress, GError **error);
