#include "sheet.h"

#include "payops/home.h"
#include "payops/text.h"

void sheet_clear(Sheet *sheet)
{
    g_clear_pointer(&sheet->document, document_free);
    g_clear_pointer(&sheet->lines, g_ptr_array_unref);
}

static int line_count(const Sheet *sheet)
{
    return sheet->lines ? (int)sheet->lines->len : 0;
}

static const Piece *link_at(const Sheet *sheet, int line, int piece)
{
    const Line *pieces = line >= 0 && line < line_count(sheet) ? sheet->lines->pdata[line] : NULL;
    const Piece *found = pieces && piece >= 0 && piece < (int)pieces->len ? &g_array_index(pieces, Piece, piece) : NULL;
    return found && found->screen ? found : NULL;
}

static int column_of(const Sheet *sheet, int line, int piece)
{
    int column = 0;
    for (int i = 0; i < piece; i++)
        column += text_width(g_array_index((Line *)sheet->lines->pdata[line], Piece, i).text);
    return column;
}

/* Chooses the link on `line` that is nearest to `column`, and returns whether the line has one. */
static gboolean choose_on_line(Sheet *sheet, int line, int column)
{
    int best = -1;
    for (int piece = 0; piece < (int)((Line *)sheet->lines->pdata[line])->len; piece++)
        if (link_at(sheet, line, piece) &&
            (best < 0 || ABS(column_of(sheet, line, piece) - column) < ABS(column_of(sheet, line, best) - column)))
            best = piece;
    if (best >= 0) {
        sheet->line = line;
        sheet->piece = best;
    }
    return best >= 0;
}

static gboolean is_on_screen(const Sheet *sheet, int line)
{
    return line >= sheet->top && line < MIN(sheet->top + sheet->height, line_count(sheet));
}

const Piece *sheet_link(const Sheet *sheet)
{
    return is_on_screen(sheet, sheet->line) ? link_at(sheet, sheet->line, sheet->piece) : NULL;
}

static gboolean is_same_link(const Piece *a, const Piece *b)
{
    return a && b && g_str_equal(a->screen, b->screen) && !g_strcmp0(a->id, b->id) && !g_strcmp0(a->filter, b->filter);
}

static void lay_out(Sheet *sheet, const Console *console, int width)
{
    const Piece *chosen = link_at(sheet, sheet->line, sheet->piece);
    g_autoptr(GPtrArray) former = sheet->lines;
    Look look = console_look(console, width);
    LoadWay way = console_is_read_only(console) ? LOAD_NOT : LOAD_BY_KEY;
    sheet->lines = sheet->is_home ? home_layout(sheet->document, &look, sheet->height, way)
                                  : layout_document(sheet->document, &look);
    sheet->width = width;
    if (is_same_link(link_at(sheet, sheet->line, sheet->piece), chosen))
        return;
    int former_line = sheet->line;
    sheet->piece = -1;
    for (int line = 0; line < line_count(sheet); line++) {
        for (int piece = 0; piece < (int)((Line *)sheet->lines->pdata[line])->len; piece++) {
            gboolean nearer = sheet->piece < 0 || ABS(line - former_line) < ABS(sheet->line - former_line);
            if (nearer && is_same_link(link_at(sheet, line, piece), chosen)) {
                sheet->line = line;
                sheet->piece = piece;
            }
        }
    }
}

void sheet_set(Sheet *sheet, const Console *console, Document *document, int width)
{
    document_free(sheet->document);
    sheet->document = document;
    lay_out(sheet, console, width);
}

/* Scrolls, and keeps a link chosen if one is on screen. */
static void scroll_to(Sheet *sheet, int top)
{
    sheet->top = CLAMP(top, 0, MAX(line_count(sheet) - sheet->height, 0));
    gboolean from_below = sheet->line > sheet->top && link_at(sheet, sheet->line, sheet->piece);
    for (int i = 0; i < sheet->height && !sheet_link(sheet); i++) {
        int line = sheet->top + (from_below ? sheet->height - 1 - i : i);
        if (is_on_screen(sheet, line))
            choose_on_line(sheet, line, 0);
    }
}

void sheet_draw(Sheet *sheet, const Console *console, Area area)
{
    gboolean is_resized = sheet->width != area.width || sheet->height != area.height;
    sheet->height = area.height;
    if (sheet->document && is_resized)
        lay_out(sheet, console, area.width);
    scroll_to(sheet, sheet->top);
    for (int line = sheet->top; is_on_screen(sheet, line); line++)
        canvas_line(area, line - sheet->top, sheet->lines->pdata[line],
                    line == sheet->line && sheet_link(sheet) ? sheet->piece : -1);
}

/* To the next line with a link, if it is on screen or just off it; otherwise the text scrolls, so none is skipped. */
static void step_line(Sheet *sheet, int direction)
{
    int edge = direction > 0 ? sheet->top + sheet->height : sheet->top - 1;
    int from = sheet_link(sheet) ? sheet->line : edge - direction;
    int column = sheet_link(sheet) ? column_of(sheet, sheet->line, sheet->piece) : 0;
    for (int line = from + direction; line != edge + direction && line >= 0 && line < line_count(sheet);
         line += direction)
        if (choose_on_line(sheet, line, column) && line != edge)
            return;
    scroll_to(sheet, sheet->top + direction);
}

static void step_link(Sheet *sheet, int direction)
{
    for (int line = sheet->line; line >= 0 && line < line_count(sheet); line += direction) {
        int count = (int)((Line *)sheet->lines->pdata[line])->len;
        int first = line == sheet->line ? sheet->piece + direction : direction > 0 ? 0 : count - 1;
        for (int piece = first; piece >= 0 && piece < count; piece += direction) {
            if (link_at(sheet, line, piece)) {
                sheet->line = line;
                sheet->piece = piece;
                scroll_to(sheet, CLAMP(sheet->top, line - sheet->height + 1, line));
                return;
            }
        }
    }
}

gboolean sheet_press(Sheet *sheet, Key key)
{
    gunichar code = key.code;
    if (code == PRESS_DOWN || code == 'j' || code == PRESS_UP || code == 'k')
        step_line(sheet, code == PRESS_DOWN || code == 'j' ? 1 : -1);
    else if (code == PRESS_RIGHT || code == PRESS_TAB || code == PRESS_LEFT || code == PRESS_BACK_TAB)
        step_link(sheet, code == PRESS_RIGHT || code == PRESS_TAB ? 1 : -1);
    else if (code == PRESS_PAGE_DOWN || code == PRESS_PAGE_UP)
        scroll_to(sheet, sheet->top + (code == PRESS_PAGE_DOWN ? 1 : -1) * (sheet->height - 1));
    else if (code == PRESS_HOME || code == 'g' || code == PRESS_END || code == 'G') {
        gboolean to_end = code == PRESS_END || code == 'G';
        for (int i = 0; i < line_count(sheet) && !choose_on_line(sheet, to_end ? line_count(sheet) - 1 - i : i, 0); i++)
            continue;
        scroll_to(sheet, to_end ? line_count(sheet) : 0);
    } else
        return FALSE;
    return TRUE;
}

int sheet_below(const Sheet *sheet)
{
    return MAX(line_count(sheet) - sheet->top - sheet->height, 0);
}
