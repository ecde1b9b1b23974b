/* `:login NAME`: the same screens, as somebody else. */
#include "dialog.h"
#include "payops/error.h"

typedef struct {
    Dialog dialog;
    char *name;
} Login;

static void *connect_as(const Worksite *site, void *db, GError **error)
{
    db_set_cancellable(db, site->progress->cancellable);
    return catalog_load(db, error);
}

/* The password of whoever was here before is never tried for the next. */
static Db *db_for(const Console *console, const char *login, const char *password)
{
    return db_new(&(DbTarget){session_target(console->session)->conninfo, login, password});
}

static void arrive(Console *console, Db *db, Catalog *catalog)
{
    console_switch(console, session_new(db_move(db), catalog));
    console_notify(console, STYLE_GOOD, _("You are now %s."), catalog->login);
    console_reload(console);
    catalog_unref(catalog);
}

static void tried(void *owner, void *db, void *catalog, const GError *error)
{
    Dialog *dialog = owner;
    Console *console = dialog->view.console;
    Input *password = dialog_input(dialog, "password");
    if (dialog_end_work(dialog, error)) {
        view_close(&dialog->view);
        arrive(console, db, catalog);
    } else if (password->hidden && !error_is(error, PAYOPS_ERROR_PASSWORD)) {
        view_close(&dialog->view);
        console_notify(console, STYLE_BAD, _("You are still %s. %s"), console_catalog(console)->login, error->message);
    } else {
        if (password->hidden)
            dialog_say(dialog, STYLE_PLAIN, NULL);
        password->hidden = FALSE;
        input_set(password, "");
        dialog_focus(dialog, password);
    }
}

static void submit(Dialog *dialog)
{
    static const JobKind kind = {connect_as, tried, (GDestroyNotify)db_free, (GDestroyNotify)catalog_unref};
    const char *password = dialog_value(dialog, "password");
    if (dialog_require(dialog, "password"))
        dialog_start_work(dialog, &kind,
                          db_for(dialog->view.console, ((Login *)dialog)->name, *password ? password : NULL));
}

static void clear(Dialog *dialog)
{
    g_free(((Login *)dialog)->name);
}

/* It is a dialog even where no password is wanted, so that no key acts while it is unsettled as whom. */
void login_start(Console *console, const char *name)
{
    static const DialogKind kind = {NULL, submit, clear, .is_harmless = TRUE};
    g_autofree char *title = g_strdup_printf(_("Log in as %s"), name);
    Login *login = dialog_open(console, &kind, sizeof *login, title, _("Log in"));
    login->name = g_strdup(name);
    Input *password = dialog_add(&login->dialog, "password", _("Password"));
    password->editor.is_secret = password->hidden = TRUE;
    submit(&login->dialog);
}
