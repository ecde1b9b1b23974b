#include "hosts.h"

#include <stdlib.h>

/* Seconds. Where there is another host to try, the wait for a silent one is shorter. */
enum { PATIENCE_ALONE = 10, PATIENCE_AMONG_OTHERS = 3, LEAST_PATIENCE = 2 };

static struct {
    GMutex lock;
    char *key;
    gboolean is_primary;
} last;

static const char *option(const PQconninfoOption *options, const char *keyword)
{
    for (; options && options->keyword; options++)
        if (g_str_equal(options->keyword, keyword) && options->val)
            return options->val;
    return "";
}

/* libpq tells the options in force only of a connection. With this sslmode it makes one that never opens a socket. */
static PQconninfoOption *options_in_force(const DbTarget *target)
{
    const char *keys[] = {"dbname", "sslmode", NULL};
    const char *values[] = {target->conninfo, "no such mode", NULL};
    PGconn *unopened = PQconnectStartParams(keys, values, TRUE);
    PQconninfoOption *options = PQconninfo(unopened);
    PQfinish(unopened);
    return options;
}

static void host_clear(void *data)
{
    Host *host = data;
    g_free(host->name);
    g_free(host->address);
    g_free(host->port);
    g_free(host->key);
}

static gboolean is_whole(GStrv list, guint count)
{
    return !*list || (g_strv_length(list) == count && !g_strv_contains((const char *const *)list, ""));
}

/* Lists that do not pair up are left to libpq, which says what is wrong with them. */
static void add_several(Hosts *hosts, const PQconninfoOption *options)
{
    g_auto(GStrv) names = g_strsplit(option(options, "host"), ",", -1);
    g_auto(GStrv) addresses = g_strsplit(option(options, "hostaddr"), ",", -1);
    g_auto(GStrv) ports = g_strsplit(option(options, "port"), ",", -1);
    guint count = MAX(g_strv_length(names), g_strv_length(addresses));
    guint port_count = g_strv_length(ports);
    if (count < 2 || !is_whole(names, count) || !is_whole(addresses, count) || (port_count > 1 && port_count != count))
        return;
    for (guint i = 0; i < count; i++) {
        const char *port = port_count ? ports[port_count > 1 ? i : 0] : "";
        Host host = {g_strdup(*names ? names[i] : ""), g_strdup(*addresses ? addresses[i] : ""),
                     g_strdup(*port ? port : "5432")};
        host.key = g_strjoin(",", host.name, host.address, host.port, NULL);
        g_array_append_val(hosts->all, host);
    }
}

void hosts_read(Hosts *hosts, const DbTarget *target)
{
    PQconninfoOption *options = options_in_force(target);
    hosts->all = g_array_new(FALSE, TRUE, sizeof(Host));
    g_array_set_clear_func(hosts->all, host_clear);
    add_several(hosts, options);
    int given = (int)strtol(option(options, "connect_timeout"), NULL, 10);
    hosts->patience = given > 0 ? MAX(given, LEAST_PATIENCE) : hosts->all->len ? PATIENCE_AMONG_OTHERS : PATIENCE_ALONE;
    hosts->any_kind = g_str_equal(option(options, "target_session_attrs"), "any");
    if (!hosts->all->len)
        g_array_set_size(hosts->all, 1);
    /* libpq would get to choose among one host at a time, and so take the first. */
    hosts->prefers_standby = g_str_equal(option(options, "target_session_attrs"), "prefer-standby");
    PQconninfoFree(options);
}

void hosts_clear(Hosts *hosts)
{
    g_clear_pointer(&hosts->all, g_array_unref);
}

PGconn *hosts_connect(const Hosts *hosts, guint index, const DbTarget *target, gboolean waits)
{
    const Host *host = hosts_at(hosts, index);
    g_autofree char *patience = g_strdup_printf("%d", hosts->patience);
    /* What stands before `dbname` is a default for the user to override; what follows it is ours. */
    const char *const options[][2] = {
        {"fallback_application_name", "payops"},
        {"keepalives_idle", "10"},
        {"keepalives_interval", "5"},
        {"keepalives_count", "4"},
        {"dbname", target->conninfo},
        {"connect_timeout", patience},
        {"host", host->name},
        {"hostaddr", host->address},
        {"port", host->port},
        {"user", target->user},
        {"password", target->password},
        {"client_encoding", "UTF8"},
    };
    const char *keys[G_N_ELEMENTS(options) + 1] = {0};
    const char *values[G_N_ELEMENTS(options) + 1] = {0};
    for (gsize i = 0; i < G_N_ELEMENTS(options); i++) {
        keys[i] = options[i][0];
        values[i] = options[i][1];
    }
    /* Only the blocking connect honours connect_timeout. */
    return waits ? PQconnectdbParams(keys, values, TRUE) : PQconnectStartParams(keys, values, TRUE);
}

Found hosts_found(const Hosts *hosts)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&last.lock);
    for (guint i = 0; last.key && i < hosts->all->len; i++)
        if (g_strcmp0(hosts_at(hosts, i)->key, last.key) == 0)
            return (Found){(int)i, last.is_primary};
    return (Found){-1, FALSE};
}

void hosts_note(const Hosts *hosts, guint index, gboolean is_primary)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&last.lock);
    g_free(last.key);
    last.key = g_strdup(hosts_at(hosts, index)->key);
    last.is_primary = is_primary;
}
