/* The draft's view `statuses`. Even a value that is spelled like a state is not taken for it: "processing" can be paid.
 */
#include "draft.h"
#include "payops/error.h"
#include "payops/i18n.h"
#include "survey.h"

static const struct {
    const char *state;
    const char *pattern;
} hints[] = {
    {"pending", "new|created|init|initial|unpaid|notpay|open|queued"},
    {"processing", "sent|paying|in.?progress|submitted|pending"},
    {"succeeded", "paid|success(ful)?|captured|settled|completed?|done|ok"},
    {"failed", "fail(ure)?|declined|error|rejected"},
    {"closed", "cancell?ed|expired|void(ed)?|abandoned"},
    {"refund_pending", "refunding"},
    {"try", "tried|held|reserved"},
    {"confirmed", "committed|captured"},
    {"cancelled", "canceled|released|rolled.?back"},
    {"sent", "delivered|published|done"},
    {"dead", "failed"},
};

static const char *hint_for(const ContractView *view, const char *status)
{
    for (const char *const *state = view->states; *state; state++)
        if (g_ascii_strcasecmp(*state, status) == 0)
            return *state;
    for (gsize i = 0; i < G_N_ELEMENTS(hints); i++) {
        g_autofree char *whole = g_strdup_printf("^(%s)$", hints[i].pattern);
        if (g_strv_contains(view->states, hints[i].state) && g_regex_match_simple(whole, status, G_REGEX_CASELESS, 0))
            return hints[i].state;
    }
    return NULL;
}

/* The view that `pair` is about. With one table it need not be named; with more, 2 may mean two things. */
static const ContractView *view_of_pair(const Draft *draft, const char **pair)
{
    const ContractView *only = NULL;
    guint count = 0;
    for (const ContractView *view = contract_views; view->name; view++) {
        if (!view->states || !g_hash_table_contains(draft->request->tables, view->name))
            continue;
        if (g_str_has_prefix(*pair, view->name) && (*pair)[strlen(view->name)] == '.') {
            *pair += strlen(view->name) + 1;
            return view;
        }
        only = view;
        count++;
    }
    return count == 1 ? only : NULL;
}

gboolean draft_read_states(Draft *draft, GError **error)
{
    g_auto(GStrv) pairs = g_strsplit(draft->request->states ? draft->request->states : "", ",", -1);
    for (GStrv each = pairs; *each; each++) {
        const char *pair = *each;
        const ContractView *view = view_of_pair(draft, &pair);
        const char *sign = strrchr(pair, '=');
        const char *key =
            view && sign ? draft_own(draft, g_strdup_printf("%s.%.*s", view->name, (int)(sign - pair), pair)) : NULL;
        if (!key || g_hash_table_contains(draft->states, key))
            return error_set(error, PAYOPS_ERROR_USAGE,
                             _("\"%s\" does not fit --states. Give each status once, as in orders.PAID=succeeded."),
                             *each);
        if (!g_strv_contains(view->states, sign + 1))
            return error_set(error, PAYOPS_ERROR_USAGE, _("\"%s\" is no state of %s, which has: %s."), sign + 1,
                             view->name, draft_own(draft, g_strjoinv(", ", (GStrv)view->states)));
        g_hash_table_insert(draft->states, (char *)key, (char *)draft_own(draft, g_strdup(sign + 1)));
    }
    return TRUE;
}

/* Each row begins with its comma, so that a line can be taken out. NULL is a blank. */
static void add_row(Draft *draft, const ContractView *view, const char *status, const char *state)
{
    const char *hint = status && !state ? hint_for(view, status) : NULL;
    g_string_append_printf(
        draft->statuses, "  %c ('%s', %s, %s)", strstr(draft->statuses->str, "\n    (") ? ',' : ' ', view->name,
        status ? draft_own(draft, spell_safely(draft_own(draft, spell_literal(status)))) : DRAFT_BLANK,
        state ? draft_own(draft, spell_literal(state)) : DRAFT_BLANK);
    if (hint) {
        g_string_append(draft->statuses, "  -- ");
        g_string_append_printf(draft->statuses, _("perhaps '%s'"), hint);
    }
    g_string_append_c(draft->statuses, '\n');
}

gboolean draft_statuses(Draft *draft, const ContractView *view, const Rows *columns, int column, GError **error)
{
    g_auto(GStrv) found = column < 0 ? g_new0(char *, 1) : survey_values(draft->db, columns, column, FALSE, error);
    if (!found)
        return FALSE;
    g_autoptr(GList) statuses = NULL;
    for (GStrv value = found; g_strv_length(found) <= MOST_VALUES && *value; value++)
        statuses = g_list_prepend(statuses, *value);
    /* A person may know of a status that no row has yet. */
    g_autoptr(GList) given = g_hash_table_get_keys(draft->states);
    const char *prefix = draft_own(draft, g_strconcat(view->name, ".", NULL));
    for (const GList *key = given; key; key = key->next)
        if (g_str_has_prefix(key->data, prefix) &&
            !g_list_find_custom(statuses, (char *)key->data + strlen(prefix), (GCompareFunc)strcmp))
            statuses = g_list_prepend(statuses, (char *)key->data + strlen(prefix));
    statuses = g_list_sort(statuses, (GCompareFunc)strcmp);

    g_string_append_printf(draft->statuses, "    -- %s: %s\n", view->name,
                           draft_own(draft, g_strjoinv(", ", (GStrv)view->states)));
    for (const GList *status = statuses; status; status = status->next)
        add_row(draft, view, status->data,
                g_hash_table_lookup(draft->states, draft_own(draft, g_strconcat(prefix, status->data, NULL))));
    if (!statuses) {
        g_string_append_printf(draft->statuses, "    -- %s\n",
                               _("No short list of values was found. Add a row for each."));
        add_row(draft, view, NULL, NULL);
    }
    return TRUE;
}
