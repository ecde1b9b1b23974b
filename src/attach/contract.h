/* The source contract as data, for drafting views and for checking them. docs/source.md gives it in words. */
#pragma once

#include "payops/rows.h"

typedef enum { HOLDS_KEY, HOLDS_STATUS, HOLDS_MONEY, HOLDS_TIME, HOLDS_CURRENCY, HOLDS_COUNT, HOLDS_ANY } Holds;

typedef enum { OPTIONAL, TO_RECONCILE, REQUIRED } Need;

typedef struct {
    const char *name;
    Holds holds;
    Need need;
    const char *also; /* a pattern for the other names that tables give it, in lower case and without _ */
} Part;

typedef struct {
    const char *name;
    const Part *parts;
    const char *const *states;
} ContractView;

/* Both this and each view's parts end with a zeroed entry. */
extern const ContractView contract_views[];

/* Whether a view's column may be of `class`, as sql/attach/columns.sql names it. */
gboolean contract_accepts(Holds holds, const char *class);

/* The types that it accepts, for a person. */
const char *contract_types(Holds holds);
