/* The one place that has the program's version. */
#pragma once

#define PAYOPS_VERSION "0.1.0"
