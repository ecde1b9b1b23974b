/*
 * Inside tui/: the console is a stack of views. Screens pile up as links are followed, and make the breadcrumbs;
 * overlays (menus, dialogs, prompts) lie over the last of them. The top view gets the keys.
 */
#pragma once

#include "canvas.h"
#include "job.h"
#include "keyboard.h"
#include "payops/tui.h"

typedef struct Console Console;
typedef struct View View;
typedef struct Server Server;

/* A named thing that a key does. The same rows make the key bar and the help. */
typedef struct {
    gunichar keys[3];
    const char *name; /* of the key, as people write it; NULL keeps it out of the help */
    const char *hint; /* in the key bar; NULL keeps it out */
    const char *help;
    void (*run)(View *view);
    gboolean (*applies)(const View *view); /* NULL is always */
} Binding;

typedef struct {
    gboolean is_overlay;
    const Binding *bindings; /* ends with one that has no keys */
    void (*draw)(View *view, Area area);
    gboolean (*press)(View *view, Key key); /* the other keys; those that a screen leaves go to the console */
    void (*reload)(View *view);             /* a screen's */
    char *(*summary)(const View *view);     /* a screen's, beside the breadcrumbs; may be NULL */
    void (*clear)(View *view);
} ViewKind;

/* The first member of every view. */
struct View {
    const ViewKind *kind;
    Console *console;
    char *title;
    Job *job;         /* what it waits for; Ctrl-C cancels it */
    gint64 loaded_at; /* by the database's clock; 0 until there is something to show */
    gint64 rests_to;  /* monotonic; it is not reloaded unasked before */
    GError *failure;  /* why the last load failed */
    gint64 asked_at;  /* monotonic */
};

struct Console {
    TuiOptions options;
    Session *session;
    Server *server;
    GPtrArray *catalogs; /* those of earlier logins too, as views may still point into them */
    GPtrArray *views;
    GPtrArray *closed; /* freed once the event that closed them has been handled */
    GPtrArray *filter_history;
    GPtrArray *command_history;
    GPtrArray *name_history;
    Rows *saved; /* the login's saved filters */
    Job *saving;
    char *notice;
    Style notice_style;
    Rows *counts;   /* for the top line */
    guint awaiting; /* the timer of console_reload_soon() */
    Job *counting;
    gboolean has_counted;
    Job *errand; /* a search or a login */
    Area body;   /* where screens were last drawn */
    GMainLoop *loop;
    guint drawing;
};

/* keys.c */
extern const Binding console_bindings[];
void keys_press(Key key, void *data); /* a Console */

/* view.c. Allocates `size` zeroed bytes that begin with a View, and puts it on top. */
void *view_open(Console *console, const ViewKind *kind, gsize size, const char *title);
void view_close(View *view);
void view_free(void *data); /* for `closed` */

/* A screen starts each load with the first, and tells how it ended with the second, which returns whether well. */
void view_load(View *view, const JobKind *kind, void *input);
gboolean view_loaded(View *view, const GError *error);

/* Whether it is too soon to reload it unasked. */
gboolean view_is_resting(const View *view);

/* Draws what stands in for content that has not come, and returns whether it did. */
gboolean view_draw_absence(const View *view, Area area);

const Catalog *console_catalog(const Console *console);
Look console_look(const Console *console, int width);
View *console_top(const Console *console);

/* The last view that is no overlay. */
View *console_screen(const Console *console);

/* Shows a line above the key bar until the next key. */
void console_notify(Console *console, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Opens the record `id` of a screen, or without one its list under `filter`, which may be NULL. */
void console_go(Console *console, const char *screen, const char *id, const char *filter);

/* After something was changed. */
void console_reload(Console *console);

/* For a timer, with a Console: reloads whatever is neither loading nor resting. */
gboolean console_refresh(void *data);

/* Once more in a moment, by when the worker has most likely done what was queued. */
void console_reload_soon(Console *console);

/* Takes `session` in place of the present one. */
void console_switch(Console *console, Session *session);

void console_copy(Console *console, const char *text);
void console_redraw(void *data); /* a Console, as a callback gets it */
void console_quit(Console *console);

/* server.c: what is known of the server. server_inquire() renews it, and on a standby looks for a primary. */
Server *server_new(void);
void server_free(Server *server);
void server_inquire(Console *console);
void server_forget(Server *server);
void server_note_deed(Server *server, const char *request_id, const char *title, guint records);
char *server_describe(const Console *console, Style *style); /* for the top line; NULL if it is writable */
gboolean console_is_read_only(const Console *console);
const char *console_why_read_only(const Console *console);

/* frame.c: the whole terminal. */
void frame_draw(Console *console);

/* The views, each in the file of its name. */
void list_open(Console *console, const Listing *listing, const char *filter);
void detail_open(Console *console, const Listing *listing, const char *id);
void help_open(View *about);
void goto_open(Console *console);
void goto_find(Console *console, const char *id);
void login_start(Console *console, const char *name);
void load_open(View *screen);
void load_open_report(View *screen); /* on accounts */
void export_open(View *screen);      /* on a list */
void export_open_record(View *screen, const Listing *listing, const char *id);

/* saved.c: saved filters. The two that can fail refuse at once what they can, and tell the rest as a notice. */
void saved_open(View *screen);
gboolean saved_can_save(const View *screen);
void saved_ask_name(View *screen);
gboolean saved_save_as(View *screen, const char *name, GError **error);
gboolean saved_drop(Console *console, const char *name, GError **error);
void saved_add_names(const Console *console, const char *before, GStrvBuilder *lines);
void saved_describe(const Console *console, const char *title, Document *document);

/* report.c: a scrolling box. It takes `document`. */
void report_open(Console *console, const char *title, Document *document);

/* offers.c: the menu of actions for rows of a screen. `ids` may be empty; `acted` is called once one was done. */
typedef void (*ActedFunc)(View *screen);
void offers_open(View *screen, const Listing *listing, const char *const *ids, ActedFunc acted);
