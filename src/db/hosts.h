/* Inside db/: the servers that a target names, and which of them was last found to be the primary. */
#pragma once

#include <libpq-fe.h>

#include "payops/db.h"

typedef struct {
    /* NULL where the target has only this host, which is then left to libpq. */
    char *name;
    char *address;
    char *port;
    char *key; /* the same for the same host, in any Db */
} Host;

typedef struct {
    GArray *all;       /* of Host; at least one */
    int patience;      /* the seconds that a host gets to answer: connect_timeout */
    gboolean any_kind; /* target_session_attrs leaves the choice to us */
    gboolean prefers_standby;
} Hosts;

/* Takes them from wherever libpq would: the target, the environment and service files. */
void hosts_read(Hosts *hosts, const DbTarget *target);
void hosts_clear(Hosts *hosts);

static inline const Host *hosts_at(const Hosts *hosts, guint index)
{
    return &g_array_index(hosts->all, Host, index);
}

/* Connects to one host, within the patience. Without `waits` it only begins to. The result may be a failed one. */
PGconn *hosts_connect(const Hosts *hosts, guint index, const DbTarget *target, gboolean waits);

/* What the last search found. All threads share it, so that a silent host is waited for once, not by each. */
typedef struct {
    int index; /* -1 if none of these hosts */
    gboolean is_primary;
} Found;

Found hosts_found(const Hosts *hosts);
void hosts_note(const Hosts *hosts, guint index, gboolean is_primary);
