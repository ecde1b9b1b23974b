/* Lines that name their record only by the channel's reference. */
#pragma once

#include "spill.h"

/* Moves each line of `unquoted` to `lines`, under the id of the one record in `refs` that has its channel reference. */
gboolean unquoted_resolve(Spill *unquoted, Spill *refs, Spill *lines, gboolean may_repeat, GError **error);
