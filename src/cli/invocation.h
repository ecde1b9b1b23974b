/* Inside cli/: the parts that only the dispatcher and the screen commands use. */
#pragma once

#include "payops/cli.h"

struct Cli {
    GStrv words;
    GHashTable *options; /* name to value, which is "" for a flag */
    Format format;
    GTimeZone *local_zone;
    Db *db;
    Catalog *catalog;
    Progress progress;
};

/* Every command, ending with NULL. */
extern const Command *const commands[];

extern const Option common_options[];
extern const Option console_options[];
extern const Option list_options[];
extern const Option show_options[];
extern const Option action_options[];

gboolean options_parse(Cli *cli, char **argv, GError **error);

/* A usage error for an option that is neither common, nor in `options`, nor one of `fields`. Both may be NULL. */
gboolean options_check(const Cli *cli, const Option *options, const Field *fields, GError **error);

/* The option that stands for a field: its name, with dashes. The caller frees it. */
char *option_of_field(const Field *field);

/* Whether any command or action has this option, and it is followed by a value. */
gboolean option_takes_value(const char *name);

/* The command with the longest name that `words` begin with. `used` gets the length of that name in words. */
const Command *command_find(const char *const *words, guint *used);

/* The command's second word, if `first` is its first. */
const char *command_under(const Command *command, const char *first);

/* The screen as its descriptor has it, for what is said of filters without a database. */
Listing listing_declared(const Screen *screen);

void help_version(void);
void help_overview(void);
void help_group(const char *first);
void help_command(const Command *command);
void help_screen(const Screen *screen);
void help_action(const Screen *screen, const Action *action);

/* Prints the man page. */
void manual_print(void);

/* Prints what the last word of a shell's line could become, for the scripts in packaging/. */
void complete_line(const char *line);

gboolean browse_list(Cli *cli, const Screen *screen, const char *const *words, GError **error);
gboolean browse_show(Cli *cli, const Screen *screen, const char *const *words, GError **error);
gboolean act_run(Cli *cli, const Screen *screen, const char *verb, const char *const *words, GError **error);

/* Asks whether to go on, and fails unless the answer is yes. */
gboolean act_confirm(const char *verb, GError **error);

/* Asks on the terminal. NULL if there is none, or the input ends. The caller frees the answer. */
char *prompt_line(const char *question);
char *prompt_password(const char *question);

/* Takes away the progress bar, if one is drawn. */
void progress_bar_clear(void);
void progress_bar_draw(const char *stage, double fraction, void *data);

/* The stream's width in columns, or 0 if it is no terminal. */
int stream_width(FILE *stream);
