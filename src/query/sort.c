#include "payops/sort.h"

#include "payops/filter.h"

static void add_choices(GStrvBuilder *choices, const char *column, gboolean descending_first)
{
    g_autofree char *up = filter_short_name(column);
    g_autofree char *down = g_strconcat("-", up, NULL);
    g_strv_builder_add_many(choices, descending_first ? down : up, descending_first ? up : down, NULL);
}

static gboolean is_further_sort(const Listing *listing, const Column *column)
{
    return column->sorts_by && !g_str_equal(column->sorts_by, listing->keys[0]);
}

GStrv sort_choices(const Listing *listing)
{
    g_autoptr(GStrvBuilder) choices = g_strv_builder_new();
    add_choices(choices, listing->keys[0], !listing->screen->ascending);
    for (const Column *column = listing->columns; column->name; column++)
        if (is_further_sort(listing, column))
            add_choices(choices, column->name, column->type == COLUMN_AMOUNT);
    return g_strv_builder_end(choices);
}

Sort sort_named(const Listing *listing, const char *choice)
{
    gboolean descending = choice ? *choice == '-' : !listing->screen->ascending;
    const Column *column = choice ? filter_field(listing, choice + descending) : NULL;
    if (column && is_further_sort(listing, column))
        return (Sort){{column->sorts_by, g_str_equal(column->sorts_by, "id") ? NULL : "id"}, descending};
    Sort own = {.descending = descending};
    for (gsize i = 0; listing->keys[i] && i < G_N_ELEMENTS(own.keys) - 1; i++)
        own.keys[i] = listing->keys[i];
    return own;
}

char *sort_next(const Listing *listing, const char *filter)
{
    g_auto(GStrv) choices = sort_choices(listing);
    g_autoptr(GPtrArray) terms = filter_parse(listing, filter, NULL);
    const char *now = terms ? filter_sort(terms) : NULL;
    guint place = 0;
    while (now && !g_str_equal(choices[place], now))
        place++;
    g_autofree char *rest = filter_without(filter, SORT_FIELD);
    const char *next = choices[place + 1];
    return next ? g_strchug(g_strconcat(rest, " " SORT_FIELD ":", next, NULL)) : g_steal_pointer(&rest);
}
