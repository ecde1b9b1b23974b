#include "payops/screen.h"

#include <stdlib.h>
#include <string.h>

#define X(name) extern const Screen screen_##name;
#include "screens.inc"
#undef X

static int compare_places(const void *a, const void *b)
{
    const Screen *first = *(const Screen *const *)a;
    const Screen *second = *(const Screen *const *)b;
    return first->group == second->group ? first->place - second->place : (int)first->group - (int)second->group;
}

const Screen *const *screen_all(void)
{
#define X(name) &screen_##name,
    static const Screen *screens[] = {
#include "screens.inc"
        NULL,
    };
#undef X
    static gsize sorted;
    if (g_once_init_enter(&sorted)) {
        qsort(screens, G_N_ELEMENTS(screens) - 1, sizeof(gpointer), compare_places);
        g_once_init_leave(&sorted, 1);
    }
    return screens;
}

const Screen *screen_find(const char *name)
{
    for (const Screen *const *screen = screen_all(); *screen; screen++)
        if (g_str_equal((*screen)->name, name))
            return *screen;
    return NULL;
}

const char *screen_group_title(const Screen *screen)
{
    static const char *const titles[] = {
        [GROUP_CUSTOM] = N_("Your team's"),     [GROUP_WORK] = N_("To do"),  [GROUP_PAYMENTS] = N_("Payments"),
        [GROUP_RECONCILING] = N_("Statements"), [GROUP_BOOKS] = N_("Books"), [GROUP_RUNNING] = N_("Running"),
        [GROUP_SETUP] = N_("Set-up"),
    };
    return titles[screen->group];
}

const Column *column_find(const Column *columns, const char *name)
{
    for (; columns && columns->name; columns++)
        if (g_str_equal(columns->name, name))
            return columns;
    return NULL;
}

char *screen_record_name(const Screen *screen, const char *id)
{
    const Column *column = column_find(screen->columns, "id");
    gboolean is_bare_number = column && !id[strspn(id, "0123456789")];
    return is_bare_number ? g_strconcat(_(column->title), " ", id, NULL) : g_strdup(id);
}

const Action *action_find(const Screen *screen, const char *verb)
{
    for (const Action *action = screen->actions; action && action->verb; action++)
        if (g_str_equal(action->verb, verb))
            return action;
    return NULL;
}

guint columns_count(const Column *columns)
{
    guint count = 0;
    while (columns[count].name)
        count++;
    return count;
}

gboolean column_holds_money(const Column *column)
{
    return column->type == COLUMN_AMOUNT || column->type == COLUMN_FIGURE;
}

gboolean column_holds_times(const Column *column)
{
    return column->type == COLUMN_TIME || column->type == COLUMN_AGE;
}

gboolean column_holds_codes(const Column *column)
{
    return column->type == COLUMN_CODE || column->type == COLUMN_STATE;
}

gboolean field_holds_codes(const Field *field)
{
    return field->is_code || field->values;
}
