/* `?`: the keys of the screen one is on, the filter language, and every screen. */
#include "console.h"
#include "directory.h"

static const Column key_columns[] = {{"key", "", COLUMN_WORD, 1}, {"help", "", COLUMN_TEXT, 1}, {0}};

static const char *const filter_examples[][2] = {
    {"P20261230", N_("An id, or its beginning")},
    {"state:failed,closed", N_("Any of these values; Tab completes fields and values")},
    {"amount>=100", N_("Also <, <=, > and a range, as in amount:10..20")},
    {"created:yesterday", N_("Also today, 2026-12-31, 2026-12-31T14:30 and ranges")},
    {"age>30m", N_("Older than; in s, m, h, d or w")},
    {"-channel:wechat", N_("All but these")},
    {"name:\"Lin *\"", N_("Quotes keep spaces; * stands for any text")},
    {"@NAME", N_("A filter that you saved with S")},
    {"sort:-amount", N_("Largest first; Tab lists the orders that a screen offers")},
};

static void add_keys(Rows *keys, const View *view, const Binding *bindings)
{
    for (const Binding *binding = bindings; binding->keys[0]; binding++)
        if (binding->help && (!binding->applies || binding->applies(view)))
            rows_add(keys, WORDS(binding->name, _(binding->help)));
}

void help_open(View *about)
{
    g_autoptr(Rows) keys = rows_new(WORDS("key", "help"));
    add_keys(keys, about, about->kind->bindings);
    add_keys(keys, about, console_bindings);

    g_autoptr(Rows) filters = rows_new(WORDS("key", "help"));
    for (gsize i = 0; i < G_N_ELEMENTS(filter_examples); i++)
        rows_add(filters, WORDS(filter_examples[i][0], _(filter_examples[i][1])));

    Document *document = document_new();
    document_add(document, BLOCK_TABLE, "keys", N_("Keys"), key_columns, keys);
    document_add(document, BLOCK_TABLE, "filters", N_("Filters, after /"), key_columns, filters);
    saved_describe(about->console, N_("Saved filters"), document);
    directory_add_all(document, console_catalog(about->console));
    report_open(about->console, _("Help"), document);
}
