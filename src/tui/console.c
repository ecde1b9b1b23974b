#include "payops/error.h"
#include "payops/i18n.h"
#include "payops/tui.h"

gboolean tui_check_terminal(GError **error)
{
    return error_set(error, PAYOPS_ERROR_USAGE, _("The console needs a terminal."));
}

gboolean tui_run(Db *db G_GNUC_UNUSED, const TuiOptions *options G_GNUC_UNUSED, GError **error)
{
    return tui_check_terminal(error);
}
