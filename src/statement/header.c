#include "header.h"

#include "payops/error.h"
#include "payops/i18n.h"

#include <csv.h>

#define SEARCHED_LINES 100
#define LINES_IN_A_HEADER 8 /* a spreadsheet keeps the line breaks of wrapped names */
#define NEVER_IN_UTF8 0xFF

typedef struct {
    GPtrArray *cells;
    gboolean ended;
} Split;

void header_start_parser(const Header *header, struct csv_parser *parser, unsigned char options)
{
    csv_init(parser, options | CSV_REPALL_NL);
    csv_set_delim(parser, (unsigned char)header->separator);
    csv_set_quote(parser, header->quoted ? CSV_QUOTE : NEVER_IN_UTF8);
}

gsize header_line_length(Span text)
{
    gsize length = 0;

    while (length < text.length && text.text[length] != '\n' && text.text[length] != '\r')
        length++;
    return MIN(text.length, length + (span_starts_with(span_after(text, length), "\r\n") ? 2 : 1));
}

static void split_cell(void *text, size_t length, void *data)
{
    Split *split = data;
    Span cell = span_trim(length ? (Span){text, length} : SPAN_NONE);

    if (!split->ended && split->cells->len <= MAX_COLUMNS)
        g_ptr_array_add(split->cells, g_strndup(cell.text, cell.length));
}

static void split_end(G_GNUC_UNUSED int end, void *data)
{
    ((Split *)data)->ended = TRUE;
}

GPtrArray *header_split(const Header *header, Span text, gsize *taken)
{
    Split split = {g_ptr_array_new_with_free_func(g_free), FALSE};
    struct csv_parser parser;

    header_start_parser(header, &parser, 0);
    csv_set_blk_size(&parser, 4096);
    *taken = 0;
    for (int i = 0; i < LINES_IN_A_HEADER && !split.ended; i++) {
        gsize length = header_line_length(span_after(text, *taken));

        *taken += csv_parse(&parser, text.text + *taken, length, split_cell, split_end, &split);
    }
    csv_fini(&parser, split_cell, split_end, &split);
    csv_free(&parser);
    return split.cells;
}

/* Returns a column that is named twice, or -1. */
static int place_columns(const Profile *profile, char *const *names, guint count, Header *header)
{
    int twice = -1;

    header->width = (int)count;
    header->matches = 0;
    for (int column = 0; column < profile->columns.count; column++)
        header->places[column] = -1;
    for (guint i = 0; i < count; i++) {
        g_autofree char *key = span_fold(span_of(names[i]));
        int column = columns_find(&profile->columns, key);

        if (column >= 0 && header->places[column] >= 0) {
            twice = column;
        } else if (column >= 0) {
            header->places[column] = (int)i;
            header->matches++;
        }
    }
    return twice;
}

static gboolean check(const Profile *profile, const Header *header, int twice, GError **error)
{
    if (header->width > MAX_COLUMNS)
        return reader_refuse_columns(error);
    if (twice >= 0)
        return error_set(error, PAYOPS_ERROR_INPUT, _("Two columns are named \"%s\". Remove or rename one."),
                         profile->columns.at[twice].name);
    return TRUE;
}

gboolean header_find(const Profile *profile, Span head, Header *header, GError **error)
{
    const char separators[] = {profile->separator, ',', ';', '\t', '|'};
    int twice = -1;
    Header trial = {.line = 1};

    *header =
        (Header){.separator = (char)(profile->separator ? profile->separator : ','), .quoted = !profile->unquoted};
    if (profile->header)
        return check(profile, header, place_columns(profile, profile->header, g_strv_length(profile->header), header),
                     error);
    /* A title may hold one name by chance, or two; three make a header. */
    for (; trial.start < head.length && trial.line <= SEARCHED_LINES && header->matches < 3; trial.line++) {
        Span rest = span_after(head, trial.start);

        /* A spreadsheet may have put quotes around a format that has none. */
        trial.quoted = !profile->unquoted || rest.text[0] == CSV_QUOTE;
        for (gsize i = profile->separator ? 0 : 1; i < sizeof separators; i++) {
            trial.separator = separators[i];
            g_autoptr(GPtrArray) names = header_split(&trial, rest, &trial.end);
            int repeated = place_columns(profile, (char *const *)names->pdata, names->len, &trial);

            trial.end += trial.start;
            if (trial.matches > header->matches) {
                *header = trial;
                twice = repeated;
            }
        }
        trial.start += header_line_length(rest);
    }
    return check(profile, header, twice, error);
}

gboolean header_repeats(const Header *header, const Profile *profile, const Span *cells, int count)
{
    for (int column = 0; count == header->width && column < profile->columns.count; column++) {
        g_autofree char *key = header->places[column] < 0 ? NULL : span_fold(cells[header->places[column]]);

        if (key && !g_str_equal(key, profile->columns.at[column].key))
            return FALSE;
    }
    return count == header->width;
}
