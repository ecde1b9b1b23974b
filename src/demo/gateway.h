/* The demo's simulated gateway and webhook receiver: just enough HTTP, on loopback, for the demo's own worker. */
#pragma once

#include "payops/db.h"

#define GATEWAY_CHANNEL_PATH "/channel"
#define GATEWAY_WEBHOOK_PATH "/webhook"

typedef struct Gateway Gateway;

Gateway *gateway_open(GError **error);
void gateway_close(Gateway *gateway);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gateway, gateway_close)

/* What the paths above are appended to. Every user can reach loopback, so it holds a secret. */
const char *gateway_url(const Gateway *gateway);

/* Serves requests, one at a time, until the monotonic time `until`. */
void gateway_serve(Gateway *gateway, Db *db, gint64 until, GCancellable *cancellable);
