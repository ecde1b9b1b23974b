/* Currencies and amounts. An amount is a count of minor units, or the server's decimal text; never a float. */
#pragma once

#include <glib.h>

/* Currencies are static, so two pointers are equal exactly when the currencies are. */
typedef struct {
    char code[4];
    int decimals;
} Currency;

/* The ISO 4217 currency with this code, in either case, or NULL. `length` may be -1. */
const Currency *currency_find(const char *code, gssize length);

/* Every currency, in order of code. */
const Currency *currency_all(gsize *count);

#define MONEY_TEXT_SIZE 24

/* Writes minor units as a plain decimal in major units ("-1280.50"), and returns `text`. */
char *money_format(gint64 minor, const Currency *currency, char text[MONEY_TEXT_SIZE]);

/*
 * Rewrites a plain decimal with the currency's decimals and, if `grouped`, thousands separators. It never rounds:
 * further digits stay unless they are zeros. `currency` may be NULL. The caller frees the result.
 */
char *money_restyle(const char *decimal, const Currency *currency, gboolean grouped);
