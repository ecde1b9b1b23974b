/* The menu that `a` opens: what the database lets this login do to these rows, and why not the rest. */
#include "act.h"
#include "payops/message.h"
#include "payops/text.h"

#define WIDEST 100

typedef struct {
    const Action *action; /* NULL for a step that only the workflow knows */
    char *verb;
    char *refusal;
    char *choices;
    gboolean recommended;
    gboolean rowless;
} Offer;

typedef struct {
    View view;
    View *screen;
    ActedFunc acted;
    const Screen *described;
    GStrv ids;
    GArray *offers;
    int cursor;
} Menu;

static void offer_clear(void *data)
{
    Offer *offer = data;
    g_free(offer->verb);
    g_free(offer->refusal);
    g_free(offer->choices);
}

static void *fetch_offers(const Worksite *site, void *input, GError **error)
{
    const Request *request = input;
    return action_offers(site->db, request->screen, *request->ids, error);
}

static void add_offer(Menu *menu, const Rows *rows, guint row)
{
    const char *verb = rows_get(rows, row, "action");
    Offer offer = {action_find(menu->described, verb),           g_strdup(verb),
                   message_text(rows_get(rows, row, "refusal")), g_strdup(rows_get(rows, row, "choices")),
                   rows_is_true(rows, row, "recommended"),       rows_is_true(rows, row, "rowless")};
    /* The offers are the first row's. A missing role holds for the others too; the preview sorts out the rest. */
    g_autoptr(json_t) refusal = offer.refusal ? json_loads(rows_get(rows, row, "refusal"), 0, NULL) : NULL;
    gboolean lacks_role = g_strcmp0(member_text(refusal, "code"), "role_missing") == 0;
    if (!offer.rowless && !lacks_role && g_strv_length(menu->ids) > 1)
        g_clear_pointer(&offer.refusal, g_free);
    if (console_is_read_only(menu->view.console)) {
        g_free(offer.refusal);
        offer.refusal = g_strdup(console_why_read_only(menu->view.console));
    }
    g_array_append_val(menu->offers, offer);
}

static int compare_offers(const void *first, const void *second)
{
    const Offer *a = first;
    const Offer *b = second;
    if (a->rowless != b->rowless)
        return a->rowless - b->rowless;
    if (!a->refusal != !b->refusal)
        return a->refusal ? 1 : -1;
    if (a->recommended != b->recommended)
        return b->recommended - a->recommended;
    return a->action && b->action ? (int)(a->action - b->action) : !!a->action - !!b->action;
}

static void offered(void *owner, void *input G_GNUC_UNUSED, void *result, const GError *error)
{
    Menu *menu = owner;
    g_autoptr(Rows) rows = result;
    for (guint row = 0; row < rows_count(rows); row++)
        add_offer(menu, rows, row);
    g_array_sort(menu->offers, compare_offers);
    if (menu->offers->len)
        return;
    console_notify(menu->view.console, STYLE_WARNING, "%s", error ? error->message : _("There is no action for this."));
    view_close(&menu->view);
}

static const char *offer_title(const Offer *offer)
{
    return offer->action ? _(offer->action->title) : i18n_word(offer->verb);
}

static void draw_offer(const Offer *offer, Area area, int y, int title_width, gboolean is_cursor)
{
    const char key[2] = {(char)(offer->action && offer->action->key ? offer->action->key : ' ')};
    g_autofree char *visible = text_visible(offer_title(offer));
    g_autofree char *title = text_fit(visible, title_width, FALSE);
    canvas_text(area, y, 0, is_cursor ? "▸" : " ", STYLE_ACCENT | PEN_BOLD);
    canvas_text(area, y, 2, key, offer->refusal ? STYLE_FAINT : STYLE_ACCENT | PEN_BOLD);
    int x = canvas_text(area, y, 5, title, is_cursor ? PEN_INVERSE : offer->refusal ? STYLE_FAINT : STYLE_STRONG) + 2;
    if (offer->refusal || offer->recommended)
        x = canvas_text(area, y, x, offer->refusal ? _("no: ") : _("recommended: "),
                        offer->refusal ? STYLE_FAINT : STYLE_GOOD);
    g_autofree char *about = text_visible(offer->refusal  ? offer->refusal
                                          : offer->action ? _(offer->action->help)
                                                          : "");
    canvas_text(area, y, x, about, offer->refusal ? STYLE_FAINT : STYLE_PLAIN);
}

static void draw(View *view, Area area)
{
    const Menu *menu = (Menu *)view;
    int width = MIN(area.width - 4, WIDEST);
    int count = (int)menu->offers->len;
    int title_width = 0;
    for (int i = 0; i < count; i++)
        title_width = MAX(title_width, text_width(offer_title(&g_array_index(menu->offers, Offer, i))));
    if (!count) {
        canvas_text(canvas_box(area, 1, width, view->title), 0, 0, _("Loading…"), STYLE_FAINT);
        return;
    }
    /* A refusal that its row cuts short stands in full below. */
    const char *refusal = g_array_index(menu->offers, Offer, menu->cursor).refusal;
    g_autoptr(GPtrArray) why = lines_new();
    lines_add_paragraph(why, refusal ? refusal : "", STYLE_WARNING, width);
    /* The box keeps its size as the cursor moves. */
    gboolean has_refusals = FALSE;
    for (int i = 0; i < count; i++)
        has_refusals |= g_array_index(menu->offers, Offer, i).refusal != NULL;
    int foot = has_refusals ? 1 + MAX((int)why->len, 2) : 0;
    Area inside = canvas_box(area, count + foot, width, view->title);
    int shown = MIN(count, MAX(inside.height - foot, 1));
    int top = MAX(menu->cursor - shown + 1, 0);
    for (int y = 0; y < shown; y++)
        draw_offer(&g_array_index(menu->offers, Offer, top + y), inside, y, title_width, top + y == menu->cursor);
    canvas_lines(inside, shown + 1, why);
}

static void *record_refusal(const Worksite *site, void *request, GError **error)
{
    return action_record_refusal(site->db, request, error) ? g_strdup("") : NULL;
}

static void recorded(void *owner G_GNUC_UNUSED, void *input G_GNUC_UNUSED, void *result,
                     const GError *error G_GNUC_UNUSED)
{
    g_free(result);
}

static void choose(View *view)
{
    static const JobKind auditing = {record_refusal, recorded, (GDestroyNotify)request_free, g_free};
    Menu *menu = (Menu *)view;
    Console *console = view->console;
    if (!menu->offers->len)
        return;
    const Offer *offer = &g_array_index(menu->offers, Offer, menu->cursor);
    g_autoptr(Request) request =
        request_new(menu->described->name, offer->verb, offer->rowless ? NULL : (const char *const *)menu->ids);
    view_close(view);
    if (!offer->refusal) {
        act_open(menu->screen, g_steal_pointer(&request), offer->action, offer->choices, menu->acted);
        return;
    }
    console_notify(console, STYLE_BAD, _("Refused. %s"), offer->refusal);
    if (!console_is_read_only(console))
        job_start(&console->errand, console->session, &auditing, console, g_steal_pointer(&request));
}

static gboolean press(View *view, Key key)
{
    Menu *menu = (Menu *)view;
    int count = (int)menu->offers->len;
    for (int i = 0; i < count; i++) {
        const Action *action = g_array_index(menu->offers, Offer, i).action;
        if (action && (gunichar)action->key == key.code) {
            menu->cursor = i;
            choose(view);
            return TRUE;
        }
    }
    if (count && (key.code == PRESS_DOWN || key.code == 'j' || key.code == PRESS_TAB))
        menu->cursor = (menu->cursor + 1) % count;
    else if (count && (key.code == PRESS_UP || key.code == 'k' || key.code == PRESS_BACK_TAB))
        menu->cursor = (menu->cursor + count - 1) % count;
    else if (key.code == 'q')
        view_close(view);
    return TRUE;
}

static void clear(View *view)
{
    g_strfreev(((Menu *)view)->ids);
    g_array_unref(((Menu *)view)->offers);
}

void offers_open(View *screen, const Listing *listing, const char *const *ids, ActedFunc acted)
{
    static const Binding bindings[] = {
        {{PRESS_ENTER}, "Enter", N_("preview"), .run = choose},
        {{PRESS_DOWN}, "↑↓", N_("choose, or press its letter")},
        {{PRESS_ESCAPE, CONTROL('c')}, "Esc", N_("close"), .run = view_close},
        {{0}},
    };
    static const ViewKind kind = {TRUE, bindings, draw, press, .clear = clear};
    static const JobKind asking = {fetch_offers, offered, (GDestroyNotify)request_free, (GDestroyNotify)rows_unref};
    g_autofree char *title = act_title(_("Actions"), listing->screen, ids);
    Menu *menu = view_open(screen->console, &kind, sizeof *menu, title);
    menu->screen = screen;
    menu->acted = acted;
    menu->described = listing->screen;
    menu->ids = g_strdupv((GStrv)ids);
    menu->offers = g_array_new(FALSE, FALSE, sizeof(Offer));
    g_array_set_clear_func(menu->offers, offer_clear);
    view_load(&menu->view, &asking, request_new(listing->screen->name, "", WORDS(*ids)));
}
