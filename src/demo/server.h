/* The PostgreSQL server of a demo's folder. The caller holds the folder's lock throughout. */
#pragma once

#include <glib.h>

/* It only names the socket: the server listens on no network. */
#define SERVER_PORT "5432"
#define SERVER_SUPERUSER "postgres"

/* Makes an empty cluster, where there is none. */
gboolean server_create(const char *folder, GError **error);

/* Starts the server unless it runs, and waits until it takes connections. It outlives this process. */
gboolean server_start(const char *folder, GError **error);

/* What a client gives as the host of a server that runs. */
char *server_host(const char *folder, GError **error);

/* Returns once every process of the server has ended. */
gboolean server_stop(const char *folder, GError **error);
