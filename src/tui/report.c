/* A box with something to read: the help, the outcomes of a bulk action, the places where an id was found. */
#include "sheet.h"

#define WIDEST 100

typedef struct {
    View view;
    Sheet sheet;
} Report;

static int inner_width(Area area)
{
    return MIN(area.width - 6, WIDEST);
}

static void draw(View *view, Area area)
{
    Sheet *sheet = &((Report *)view)->sheet;
    Area inside = canvas_box(area, (int)sheet->lines->len, inner_width(area), view->title);
    sheet_draw(sheet, view->console, inside);
    g_autofree char *more = g_strdup_printf(_(" ↓ %d more "), sheet_below(sheet));
    if (sheet_below(sheet))
        canvas_text_right((Area){inside.top + inside.height, inside.left, 1, inside.width}, 0, more, STYLE_FAINT);
}

static gboolean has_link(const View *view)
{
    return sheet_link(&((const Report *)view)->sheet) != NULL;
}

static void follow(View *view)
{
    const Piece *link = sheet_link(&((Report *)view)->sheet);
    view_close(view);
    console_go(view->console, link->screen, link->id, link->filter);
}

static gboolean move(View *view, Key key)
{
    return sheet_press(&((Report *)view)->sheet, key);
}

static void clear(View *view)
{
    sheet_clear(&((Report *)view)->sheet);
}

void report_open(Console *console, const char *title, Document *document)
{
    static const Binding bindings[] = {
        {{PRESS_ENTER}, "Enter", N_("open"), .run = follow, .applies = has_link},
        {{PRESS_DOWN}, "↑↓", N_("move")},
        {{PRESS_ESCAPE, 'q', PRESS_ENTER}, "Esc", N_("close"), .run = view_close},
        {{'?', CONTROL('c')}, .run = view_close},
        {{0}},
    };
    static const ViewKind kind = {TRUE, bindings, draw, move, .clear = clear};
    Report *report = view_open(console, &kind, sizeof *report, title);
    sheet_set(&report->sheet, console, document, inner_width(console->body));
}
