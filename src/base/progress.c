#include "payops/progress.h"

#include "payops/error.h"
#include "payops/i18n.h"

gboolean progress_step(const Progress *progress, const char *stage, double fraction, GError **error)
{
    if (!progress)
        return TRUE;
    if (progress->report)
        progress->report(stage, CLAMP(fraction, 0, 1), progress->data);
    if (g_cancellable_is_cancelled(progress->cancellable))
        return error_set(error, PAYOPS_ERROR_CANCELLED, _("Cancelled."));
    return TRUE;
}
