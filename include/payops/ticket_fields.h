/* The fields of `propose`, which the tickets and errors screens both offer. */
#pragma once

#include "payops/screen.h"

extern const Field fields_proposal[];
