#include "totals.h"

struct Totals {
    GArray *by_currency[SIDES][RECORD_KINDS]; /* of Total */
};

Totals *totals_new(void)
{
    Totals *totals = g_new(Totals, 1);
    for (int side = 0; side < SIDES; side++)
        for (int kind = 0; kind < RECORD_KINDS; kind++)
            totals->by_currency[side][kind] = g_array_new(FALSE, FALSE, sizeof(Total));
    return totals;
}

void totals_free(Totals *totals)
{
    for (int side = 0; side < SIDES; side++)
        for (int kind = 0; kind < RECORD_KINDS; kind++)
            g_array_unref(totals->by_currency[side][kind]);
    g_free(totals);
}

Total *totals_at(Totals *totals, Side side, About about, guint32 currency)
{
    GArray *list = totals->by_currency[side][about];
    /* ISO 4217's code for no currency. */
    if (currency == 0)
        memcpy(&currency, "XXX", sizeof currency);
    for (guint i = 0; i < list->len; i++)
        if (g_array_index(list, Total, i).currency == currency)
            return &g_array_index(list, Total, i);
    Total total = {.currency = currency};
    g_array_append_val(list, total);
    return &g_array_index(list, Total, list->len - 1);
}

static json_t *sum_to_json(Sum sum)
{
    const gint64 half = G_GINT64_CONSTANT(1000000000000000000);
    Sum size = sum < 0 ? -sum : sum;
    return json_sprintf("%s%" G_GINT64_FORMAT "%018" G_GINT64_FORMAT "e-%d", sum < 0 ? "-" : "", (gint64)(size / half),
                        (gint64)(size % half), FACT_DECIMALS);
}

json_t *totals_to_json(const Totals *totals)
{
    static const char *const SIDE_NAMES[] = {"platform", "channel", "ledger"};
    json_t *all = json_array();
    for (int side = 0; side < SIDES; side++) {
        for (int kind = 0; kind < RECORD_KINDS; kind++) {
            const GArray *list = totals->by_currency[side][kind];
            for (guint i = 0; i < list->len; i++) {
                const Total *total = &g_array_index(list, Total, i);
                const char *letters = (const char *)&total->currency;
                g_autofree char *code = g_utf8_make_valid(letters, (gssize)strnlen(letters, sizeof total->currency));
                json_array_append_new(all,
                                      json_pack("{ss ss ss sI so so so}", "side", SIDE_NAMES[side], "kind",
                                                about_name(kind), "currency", code, "count", (json_int_t)total->count,
                                                "amount", sum_to_json(total->amount), "fee", sum_to_json(total->fee),
                                                "unbooked", sum_to_json(total->unbooked)));
            }
        }
    }
    return all;
}
