#include "payops/error.h"

G_DEFINE_QUARK(payops_error, payops_error)

gboolean error_set(GError **error, PayopsError code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(PAYOPS_ERROR, (int)code, format, args));
    va_end(args);
    return FALSE;
}

gboolean error_is(const GError *error, PayopsError code)
{
    return g_error_matches(error, PAYOPS_ERROR, (int)code);
}
