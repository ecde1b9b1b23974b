/*
 * The command line. src/cli/command_NAME.c defines `const Command command_NAME`. Results go to stdout, and all else to
 * stderr. A command that fails returns an error, which main prints: a usage error exits 2, any other 1.
 */
#pragma once

#include "payops/catalog.h"
#include "payops/progress.h"
#include "payops/writer.h"

/* One run of the program: its arguments, and what it has opened. */
typedef struct Cli Cli;

/*
 * Options may stand anywhere, so all commands must agree on whether a name takes a value. The shell completes the
 * placeholders FILE, DIR, PROFILE, ZONE, SCREEN, FILTER and a|b, here and in a command's usage.
 */
typedef struct {
    const char *name;  /* without its dashes */
    const char *value; /* its placeholder in help, or NULL for a flag */
    const char *help;
    const char *const *values; /* its choices, where they are too many for the placeholder */
} Option;

typedef struct {
    const char *name;  /* one word, or two, as in "db init"; the file is then command_db_init.c */
    const char *usage; /* what follows the name; outside options, a | parts whole forms */
    const char *help;
    const Option *options; /* besides --db, --format and --read-only; ends with a zeroed entry */
    gboolean (*run)(Cli *cli, const char *const *words, GError **error); /* `words` follow the name */
    gboolean writes; /* refused under --read-only, but for a --dry-run */
} Command;

int cli_main(int argc, char **argv);

/* NULL if it was not given. */
const char *cli_option(const Cli *cli, const char *name);
gboolean cli_flag(const Cli *cli, const char *name);

/* The option's value, or a usage error. */
const char *cli_require(const Cli *cli, const char *name, GError **error);

/* Leaves `number` as it is if the option was not given. */
gboolean cli_number(const Cli *cli, const char *name, gint64 least, gint64 most, gint64 *number, GError **error);

/* A usage error if there are any. */
gboolean cli_no_words(const char *const *words, GError **error);

/* The connection, opened on first use, with a password asked for if need be. `cli` owns it. */
Db *cli_connect(Cli *cli, GError **error);

/* The same, once the catalogue has shown that the schema is ours and the login has a role. */
Db *cli_open(Cli *cli, GError **error);

/* In place of that, for a command on a screen: only this way does the catalogue have one of our own. */
const Listing *cli_open_screen(Cli *cli, const char *name, GError **error);

/* NULL before either. */
const Catalog *cli_catalog(const Cli *cli);

Format cli_format(const Cli *cli);

/* For `stream`: the terminal's width if it is one, and the database's zone and time if it is open. */
Look cli_look(const Cli *cli, FILE *stream);

/* Each prints to stdout in the format asked for. */
gboolean cli_print_rows(const Cli *cli, const Column *columns, const Rows *rows, GError **error);
gboolean cli_print_document(const Cli *cli, const Document *document, GError **error);

/* For what has only one format. Like those, it fails if stdout does. */
gboolean cli_print_text(const char *text, GError **error);

/* Draws a bar on stderr, if that is a terminal, until the next output. From this call on, Ctrl-C cancels the work. */
const Progress *cli_progress(Cli *cli);

/* Prints a line on stderr, made safe for a terminal. */
void cli_say(const char *format, ...) G_GNUC_PRINTF(1, 2);
