#include <string.h>

#include "payops/cli.h"
#include "payops/embedded.h"
#include "payops/error.h"

#define FOLDER "sql/adapters"

static char *adapter_names(void)
{
    g_auto(GStrv) paths = embedded_list(FOLDER);
    GString *names = g_string_new(NULL);
    for (GStrv path = paths; *path; path++) {
        const char *file = *path + strlen(FOLDER "/");
        g_string_append_printf(names, "%s%.*s", names->len ? ", " : "", (int)strcspn(file, "."), file);
    }
    return g_string_free(names, FALSE);
}

static gboolean run(Cli *cli G_GNUC_UNUSED, const char *const *words, GError **error)
{
    g_autofree char *path = words[0] ? g_strconcat(FOLDER "/", words[0], ".sql", NULL) : NULL;
    const char *text = path ? embedded_text(path) : NULL;
    if (!text) {
        g_autofree char *names = adapter_names();
        return error_set(error, PAYOPS_ERROR_USAGE, _("Name one of these adapters: %s."), names);
    }
    return cli_no_words(words + 1, error) && cli_print_text(text, error);
}

const Command command_db_adapter = {
    .name = "db adapter",
    .usage = "dtm|killbill|pgledger|seata",
    .help = N_("Print views over the tables of DTM, Kill Bill, pgledger or Seata, to review and load"),
    .run = run,
};
