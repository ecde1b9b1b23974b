#include "draft.h"

#include "payops/error.h"
#include "payops/money.h"
#include "payops/screen.h"
#include "payops/time.h"
#include "survey.h"

#define KEEP(...) draft_own(draft, g_strdup_printf(__VA_ARGS__))

/* A view, and the columns of the table that is to stand behind it. */
typedef struct {
    const ContractView *view;
    const Rows *columns;
} Table;

/* One line of a select list. Without an expression, the column is left out. */
typedef struct {
    const char *expression;
    const char *note;
} Choice;

const char *draft_own(Draft *draft, char *text)
{
    g_autofree char *owned = text;
    return g_string_chunk_insert(draft->strings, owned);
}

static const char *safe(Draft *draft, const char *sql)
{
    return draft_own(draft, spell_safely(sql));
}

static const char *literal(Draft *draft, const char *value)
{
    return safe(draft, draft_own(draft, spell_literal(value)));
}

static const char *column_of(Draft *draft, const Table *table, int column)
{
    return safe(draft, KEEP("t.%s", rows_get(table->columns, column, "quoted")));
}

static gboolean can_become(Holds holds, const char *class)
{
    return contract_accepts(holds, class) ||
           (holds == HOLDS_MONEY && g_strv_contains(WORDS("integer", "float8", "float4", "money"), class)) ||
           (holds == HOLDS_TIME && g_strv_contains(WORDS("integer", "whole"), class));
}

static char *without_underscores(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    GString *bare = g_string_new(lower);
    g_string_replace(bare, "_", "", 0);
    return g_string_free(bare, FALSE);
}

/* The one column that is named like `part`, or -1. `rivals`, which may be NULL, gets all that are. */
static int find_column(Draft *draft, const Table *table, const Part *part, GString *rivals)
{
    const char *own = draft_own(draft, without_underscores(part->name));
    const char *pattern = KEEP("^(%s|%s)$", own, part->also ? part->also : own);
    int found = -1, count = 0, key = -1;
    for (guint i = 0; i < rows_count(table->columns); i++) {
        if (!can_become(part->holds, rows_get(table->columns, i, "class")))
            continue;
        key = rows_is_true(table->columns, i, "is_key") ? (int)i : key;
        g_autofree char *name = without_underscores(rows_get(table->columns, i, "name"));
        if (!g_regex_match_simple(pattern, name, G_REGEX_DOLLAR_ENDONLY, 0))
            continue;
        found = (int)i;
        if (rivals)
            g_string_append_printf(rivals, "%s%s", count ? ", " : "", column_of(draft, table, found));
        count++;
    }
    if (!count && g_str_equal(part->name, "id"))
        return key;
    return count == 1 ? found : -1;
}

static int find_named(Draft *draft, const Table *table, const char *name)
{
    for (const Part *part = table->view->parts; part->name; part++)
        if (g_str_equal(part->name, name))
            return find_column(draft, table, part, NULL);
    return -1;
}

static const char *minor_unit(Draft *draft, const Currency *currency)
{
    return currency->decimals ? KEEP("0.%0*d", currency->decimals, 1) : "1";
}

/* The currencies that were found are spelled out, which spares their rows a look-up. An unknown one gives no amount. */
static const char *minor_factor(Draft *draft, const Table *table, const Part *part, GError **error)
{
    int column = g_str_equal(part->name, "fee") ? find_named(draft, table, "fee_currency") : -1;
    const char *own = column < 0 ? NULL : column_of(draft, table, column);
    int common = find_named(draft, table, "currency");
    const Currency *fixed = common < 0 && draft->request->currency ? currency_find(draft->request->currency, -1) : NULL;
    if (common < 0 && (own || !fixed))
        return DRAFT_BLANK;
    if (fixed)
        return minor_unit(draft, fixed);
    const char *code = KEEP("%s::text", column_of(draft, table, common));
    code = own ? KEEP("coalesce(%s::text, %s)", own, code) : code;
    g_auto(GStrv) found = survey_values(draft->db, table->columns, common, FALSE, error);
    if (!found)
        return NULL;
    const char *cases = "";
    for (GStrv value = found; *value; value++) {
        const Currency *currency = currency_find(*value, -1);
        if (currency)
            cases = KEEP("%s\n        when %s then %s", cases, literal(draft, *value), minor_unit(draft, currency));
    }
    const char *any =
        KEEP("(select ('1e-' || c.decimals)::numeric from pay_base.currency c where c.code = upper(%s))", code);
    return *cases ? KEEP("case %s%s\n        else %s\n    end", code, cases, any) : any;
}

/* A ledger that keeps the direction in another column has no negative amounts. */
static gboolean find_sign(Draft *draft, const Table *table, int column, gboolean *is_signed, GError **error)
{
    if (!rows_is_true(table->columns, column, "readable"))
        return TRUE;
    Sql *sql = sql_new("");
    sql_add(sql, "select bool_or(a < 0) as signed from (select %s::numeric from %s t limit " SAMPLE_ROWS ") s (a)",
            column_of(draft, table, column), rows_get(table->columns, column, "relation"));
    g_autoptr(Rows) found = db_query(draft->db, sql, error);
    *is_signed = found && rows_is_true(found, 0, "signed");
    return found != NULL;
}

static gboolean choose_money(Draft *draft, const Table *table, const Part *part, int column, Choice *choice,
                             GError **error)
{
    const char *class = rows_get(table->columns, column, "class"), *unit = draft->request->amounts;
    const char *name = choice->expression;
    if (g_strv_contains(WORDS("float4", "money"), class)) {
        *choice = (Choice){DRAFT_BLANK, KEEP(_("%s has a type that can lose digits. Convert it to numeric."), name)};
        return TRUE;
    }
    draft->money_class = draft->money_class ? draft->money_class : KEEP("%s", class);
    name = contract_accepts(HOLDS_MONEY, class) ? name : KEEP("%s::numeric", name);
    const char *factor = DRAFT_BLANK;
    if (!unit)
        choice->note = _("1 for major units, 0.01 for hundredths; or give --amounts");
    else if (!g_str_equal(class, draft->money_class))
        choice->note = _("Its type is not that of the first amount, so its unit may differ too.");
    else if (g_str_equal(unit, "minor"))
        factor = minor_factor(draft, table, part, error);
    else
        factor = g_str_equal(unit, "major") ? "1" : "0.01";
    if (!factor)
        return FALSE;
    choice->expression = g_str_equal(factor, "1") ? name : KEEP("%s * %s", name, factor);

    gboolean is_signed = !g_str_equal(table->view->name, "flows") || !g_str_equal(part->name, "amount");
    if (!is_signed && !find_sign(draft, table, column, &is_signed, error))
        return FALSE;
    if (!is_signed)
        *choice = (Choice){KEEP("%s * " DRAFT_BLANK, choice->expression),
                           _("No negative amount was found. Multiply by -1 where the balance falls, and else by 1.")};
    return TRUE;
}

static void choose_time(Draft *draft, const Part *part, const char *class, Choice *choice)
{
    const char *unit = draft->request->epoch;
    draft->is_zoneless |= g_str_equal(class, "zoneless");
    if (contract_accepts(HOLDS_TIME, class))
        return;
    const char *count = part->need == REQUIRED ? choice->expression : KEEP("nullif(%s, 0)", choice->expression);
    const char *per_second = !unit ? DRAFT_BLANK : *unit == 's' ? "1" : *unit == 'm' ? "1000" : "1000000";
    choice->expression = KEEP("to_timestamp(%s::float8 / %s)", count, per_second);
    choice->note = unit ? NULL : _("1 for seconds since 1970, 1000 for milliseconds; or give --epoch");
}

static Choice choose_without_column(Draft *draft, const Part *part, const char *rivals)
{
    const char *fixed = g_str_equal(part->name, "currency")  ? draft->request->currency
                        : g_str_equal(part->name, "channel") ? draft->request->channel
                                                             : NULL;
    /* To leave out what was charged, or the fee's currency, would change what the other amounts mean. */
    gboolean matters = part->need != OPTIONAL || part->holds == HOLDS_MONEY || part->holds == HOLDS_CURRENCY;
    if (*rivals)
        return (Choice){matters ? DRAFT_BLANK : NULL, KEEP(_("It could be any of: %s"), rivals)};
    if (fixed)
        return (Choice){KEEP("%s::text", literal(draft, fixed))};
    if (part->need == TO_RECONCILE)
        return (Choice){NULL, _("No column was found for it, and reconciliation needs it.")};
    return (Choice){part->need == REQUIRED ? DRAFT_BLANK : NULL, _("No column was found for it.")};
}

static gboolean add_view(Draft *draft, const Table *table, GError **error)
{
    g_string_append_printf(draft->text, "\ncreate view payops_source.%s as select\n", table->view->name);
    for (const Part *part = table->view->parts; part->name; part++) {
        g_autoptr(GString) rivals = g_string_new("");
        int column = find_column(draft, table, part, rivals);
        Choice choice =
            column < 0 ? choose_without_column(draft, part, rivals->str) : (Choice){column_of(draft, table, column)};
        if (column >= 0 && part->holds == HOLDS_MONEY && !choose_money(draft, table, part, column, &choice, error))
            return FALSE;
        if (column >= 0 && part->holds == HOLDS_TIME)
            choose_time(draft, part, rows_get(table->columns, column, "class"), &choice);
        if (choice.expression && g_str_equal(part->name, "status") &&
            !draft_statuses(draft, table->view, table->columns, column, error))
            return FALSE;
        if (choice.expression)
            g_string_append_printf(draft->text, "  %c %s as %s%s%s\n", part == table->view->parts ? ' ' : ',',
                                   choice.expression, part->name, choice.note ? "  -- " : "",
                                   choice.note ? choice.note : "");
        else
            g_string_append_printf(draft->text, "    -- %s: %s\n", part->name, choice.note);
    }
    g_string_append_printf(draft->text, "from %s t;\n", safe(draft, rows_get(table->columns, 0, "relation")));
    return TRUE;
}

static gboolean check_choice(const char *option, const char *value, const char *const *choices, GError **error)
{
    g_autofree char *all = g_strjoinv(", ", (GStrv)choices);
    return !value || g_strv_contains(choices, value) ||
           error_set(error, PAYOPS_ERROR_USAGE, _("--%s takes one of: %s."), option, all);
}

static gboolean check_request(const DraftRequest *request, GError **error)
{
    g_autoptr(GTimeZone) zone = request->zone ? zone_find(request->zone, error) : NULL;
    return (zone || !request->zone) &&
           check_choice("amounts", request->amounts, WORDS("major", "minor", "hundredths"), error) &&
           check_choice("epoch", request->epoch, WORDS("s", "ms", "us"), error);
}

static gboolean write_draft(Draft *draft, GError **error)
{
    g_string_append_printf(draft->text, "-- %s\n-- %s\ndo $adapter$ begin\n",
                           _("A draft: columns were chosen by their names. Read each line, and fill in each blank."),
                           _("The id of an order or refund must be the number that the channel's statement quotes."));
    for (const ContractView *view = contract_views; view->name; view++) {
        const char *name = g_hash_table_lookup(draft->request->tables, view->name);
        if (!name)
            continue;
        g_autoptr(Rows) columns = survey_columns(draft->db, name, error);
        if (columns && !rows_count(columns))
            return error_set(error, PAYOPS_ERROR_MISSING,
                             _("There is no table %s. Spell it as SQL does, with its schema and any double quotes."),
                             name);
        if (!columns || !add_view(draft, &(Table){view, columns}, error))
            return FALSE;
    }
    if (draft->statuses->len)
        g_string_append_printf(draft->text,
                               "\ncreate view payops_source.statuses (entity, status, state) as values\n%s;\n",
                               draft->statuses->str);
    if (draft->is_zoneless)
        g_string_append_printf(draft->text,
                               "\n-- %s\nupdate payops.setting set value = %s where name = 'source_zone';\n",
                               _("The zone of the times that have none, such as 'UTC'; or give --zone"),
                               draft->request->zone ? literal(draft, draft->request->zone) : DRAFT_BLANK);
    g_string_append(draft->text, "\nend $adapter$;\n");
    return TRUE;
}

char *attach_draft(Db *db, const DraftRequest *request, guint *blanks, GError **error)
{
    g_autoptr(GString) text = g_string_new("");
    g_autoptr(GString) statuses = g_string_new("");
    g_autoptr(GHashTable) states = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GStringChunk) strings = g_string_chunk_new(4096);
    Draft draft = {db, request, text, statuses, states, strings};
    gboolean written = check_request(request, error) && draft_read_states(&draft, error) && survey_begin(db, error) &&
                       write_draft(&draft, error);
    db_rollback(db);
    *blanks = 0;
    for (const char *at = text->str; (at = strstr(at, DRAFT_BLANK)); at += strlen(DRAFT_BLANK))
        (*blanks)++;
    return written ? g_strdup(text->str) : NULL;
}
