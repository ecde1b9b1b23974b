/* Signatures as Standard Webhooks specifies them. */
#pragma once

#include "payops/config.h"

/* The key in "whsec_" and the base64 of 24 to 64 bytes; NULL for anything else. */
GBytes *webhook_key(const char *secret);

/* The value of the header webhook-signature, with a signature by each of `keys` (GBytes). The caller frees it. */
char *webhook_sign(const GPtrArray *keys, const char *id, gint64 timestamp, const char *body);

/* A message's id as it can stand in a header and in what is signed, where a full stop parts the fields. */
char *webhook_id(const char *message_id);

/* The keys in the group's `secret`. Several may stand between spaces, while the receiver changes over. */
GPtrArray *webhook_keys(ConfigGroup *group);

/* The three headers of a delivery that is made now. The caller frees them. */
GStrv webhook_headers(const GPtrArray *keys, const char *id, const char *body);
