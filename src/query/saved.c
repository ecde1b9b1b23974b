#include "payops/saved.h"

#include <string.h>

#include "filter_syntax.h"
#include "payops/error.h"
#include "payops/page.h"
#include "payops/text.h"

static const char *unsigned_name(const char *name)
{
    return name + (*name == SAVED_SIGN);
}

int saved_find(const Rows *saved, const char *name, GError **error)
{
    name = unsigned_name(name);
    int found = rows_find(saved, "name", name);
    if (found >= 0)
        return found;
    g_autofree const char **names = g_new0(const char *, rows_count(saved) + 1);
    for (guint row = 0; row < rows_count(saved); row++)
        names[row] = rows_get(saved, row, "name");
    const char *nearest = text_nearest(name, names);
    if (nearest)
        error_set(error, PAYOPS_ERROR_USAGE, _("You have no saved filter @%s. Did you mean @%s?"), name, nearest);
    else
        error_set(error, PAYOPS_ERROR_USAGE, _("You have no saved filter @%s."), name);
    return -1;
}

static gboolean append_saved(GString *text, const Rows *saved, const Listing *listing, const char *word, GError **error)
{
    /* Left as it is, this would be read as the beginning of an id. */
    if (*word == '-')
        return error_set(error, PAYOPS_ERROR_USAGE, _("A saved filter cannot be negated."));
    int row = saved_find(saved, word, error);
    if (row < 0)
        return FALSE;
    if (!g_str_equal(rows_get(saved, row, "screen"), listing->screen->name))
        return error_set(error, PAYOPS_ERROR_USAGE, _("%s is a filter of %s, not of %s."), word,
                         rows_get(saved, row, "screen"), listing->screen->name);
    g_string_append(text, rows_get(saved, row, "filter"));
    return TRUE;
}

char *saved_expand(const Rows *saved, const Listing *listing, const char *text, GError **error)
{
    g_autoptr(GString) whole = g_string_new(NULL);
    gboolean quoted = FALSE;
    for (const char *at = text; *at;) {
        gboolean begins_word = !quoted && (at == text || g_ascii_isspace(at[-1]));
        if (begins_word && at[*at == '-'] == SAVED_SIGN) {
            g_autofree char *word = g_strndup(at, strcspn(at, BLANKS));
            if (!append_saved(whole, saved, listing, word, error))
                return NULL;
            at += strlen(word);
        } else {
            quoted ^= *at == '"';
            g_string_append_c(whole, *at++);
        }
    }
    return g_strdup(whole->str);
}

char *saved_expand_words(const Catalog *catalog, const Listing *listing, const char *const *words, GError **error)
{
    g_autofree char *typed = filter_join(listing, words);
    return saved_expand(catalog->saved, listing, typed, error);
}

GStrv saved_complete(const Rows *saved, const Listing *listing, const char *text)
{
    const char *word = strrchr(text, ' ') ? strrchr(text, ' ') + 1 : text;
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    for (guint row = 0; row < rows_count(saved); row++) {
        g_autofree char *whole = g_strdup_printf("%.*s@%s", (int)(word - text), text, rows_get(saved, row, "name"));
        if (g_str_equal(rows_get(saved, row, "screen"), listing->screen->name) && g_str_has_prefix(whole, text))
            g_strv_builder_add(found, whole);
    }
    g_auto(GStrv) others = filter_complete(listing, text);
    g_strv_builder_addv(found, (const char **)others);
    return g_strv_builder_end(found);
}

char *saved_store(Db *db, const Catalog *catalog, const char *name, const Listing *listing, const char *filter,
                  GError **error)
{
    name = unsigned_name(name);
    if (listing->screen->is_overview) {
        error_set(error, PAYOPS_ERROR_USAGE, _("The screen %s takes no filter."), listing->screen->name);
        return NULL;
    }
    g_autoptr(Sql) sql = SQL("select payops.save_filter($1, $2, $3) as former", name, listing->screen->name, filter);
    g_autoptr(Rows) done = page_check(catalog, listing, filter, error) ? db_run(db, sql, error) : NULL;
    if (!done)
        return NULL;
    if (rows_get(done, 0, "former"))
        return g_strdup_printf(_("Saved as @%s, which was: %s"), name, rows_get(done, 0, "former"));
    return g_strdup_printf(_("Saved as @%s."), name);
}

char *saved_forget(Db *db, const char *name, GError **error)
{
    name = unsigned_name(name);
    g_autoptr(Rows) done = db_query(db, SQL("select payops.forget_filter($1) as former", name), error);
    return done ? g_strdup_printf(_("Forgot @%s, which was: %s"), name, rows_get(done, 0, "former")) : NULL;
}
