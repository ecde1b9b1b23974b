#include "lookup.h"

#include "payops/record.h"

Lookup *lookup_new(const Listing *listing, const char *id)
{
    return g_memdup2(&(Lookup){listing, g_strdup(id)}, sizeof(Lookup));
}

void lookup_free(void *lookup)
{
    g_free(((Lookup *)lookup)->id);
    g_free(lookup);
}

void *lookup_run(const Worksite *site, void *lookup, GError **error)
{
    return record_load(site->db, site->catalog, ((Lookup *)lookup)->listing, ((Lookup *)lookup)->id, error);
}
