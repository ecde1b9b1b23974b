#include "writer_xlsx.h"

#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <xlsxwriter.h>

#include "cell.h"
#include "payops/error.h"
#include "payops/text.h"
#include "writer_cells.h"

/* Excel's limits. */
#define EXACT_DIGITS 15
#define LONGEST_TEXT 32767
#define FIRST_YEAR 1901

#define MEASURED_ROWS 1000
#define WIDEST_COLUMN 50
#define TIME_WIDTH 19

struct Workbook {
    const Column *columns;
    const Look *look;
    lxw_col_t width;
    lxw_row_t rows; /* below the header */
    int *widths;
    FILE *zip;
    lxw_workbook *file; /* NULL once closed */
    lxw_worksheet *sheet;
    lxw_format *text, *time, *date, *whole;
    lxw_format *amounts[EXACT_DIGITS + 1]; /* by their decimals */
};

static gboolean fail(const char *cause, GError **error)
{
    return error_set(error, PAYOPS_ERROR_FAILED, _("Cannot write the workbook: %s."), cause);
}

gboolean xlsx_check_rows(guint64 rows, GError **error)
{
    return rows <= XLSX_MOST_ROWS ||
           error_set(error, PAYOPS_ERROR_INPUT,
                     _("Excel's limit is 1,048,576 rows with the header, and there are more. Narrow the filter, or "
                       "export as csv."));
}

static lxw_format *number_format(Workbook *book, const char *pattern)
{
    lxw_format *format = workbook_add_format(book->file);
    format_set_num_format(format, pattern);
    return format;
}

static gboolean is_time(const Column *column)
{
    return column->type == COLUMN_TIME || column->type == COLUMN_AGE;
}

/* Excel would read _x0041_ as "A", and XML has no U+FFFE or U+FFFF. The library escapes only control characters. */
static char *escaped(const char *text)
{
    GString *safe = g_string_new(text);
    g_string_replace(safe, "_x", "_x005F_x", 0);
    g_string_replace(safe, "\xEF\xBF\xBE", "_xFFFE_", 0);
    g_string_replace(safe, "\xEF\xBF\xBF", "_xFFFF_", 0);
    return g_string_free(safe, FALSE);
}

static lxw_error write_text(Workbook *book, lxw_col_t place, const char *text, lxw_format *format)
{
    g_autofree char *safe = strstr(text, "_x") || strstr(text, "\xEF\xBF") ? escaped(text) : NULL;
    return worksheet_write_string(book->sheet, book->rows, place, safe ? safe : text, format);
}

/* Excel's times have no zone, so the heading names it. */
static void write_header(Workbook *book)
{
    lxw_format *bold = number_format(book, "@");
    format_set_bold(bold);
    for (lxw_col_t place = 0; place < book->width; place++) {
        const Column *column = &book->columns[place];
        g_autofree char *heading =
            is_time(column) ? g_strdup_printf("%s (%s)", column->name, g_time_zone_get_identifier(book->look->zone))
                            : g_strdup(column->name);
        write_text(book, place, heading, bold);
        book->widths[place] = text_width(heading) + 2; /* the filter's button */
    }
    worksheet_freeze_panes(book->sheet, 1, 1);
}

Workbook *xlsx_new(const Column *columns, const Look *look, const char *folder, GError **error)
{
    Workbook *book = g_memdup2(&(Workbook){columns, look}, sizeof *book);
    book->zip = lxw_tmpfile((char *)folder);
    /* The library takes only a name. */
    g_autofree char *name = book->zip ? g_strdup_printf("/proc/self/fd/%d", fileno(book->zip)) : NULL;
    lxw_workbook_options options = {.constant_memory = LXW_TRUE, .tmpdir = (char *)folder};
    book->file = name ? workbook_new_opt(name, &options) : NULL;
    book->sheet = book->file ? workbook_add_worksheet(book->file, NULL) : NULL;
    if (!book->sheet) {
        fail(g_strerror(errno), error);
        xlsx_free(book);
        return NULL;
    }
    while (columns[book->width].name)
        book->width++;
    book->widths = g_new0(int, book->width);
    book->text = number_format(book, "@");
    book->time = number_format(book, "yyyy-mm-dd hh:mm:ss");
    book->date = number_format(book, "yyyy-mm-dd");
    book->whole = number_format(book, "0");
    for (int decimals = 0; decimals <= EXACT_DIGITS; decimals++) {
        g_autofree char *pattern = g_strdup_printf("#,##0%.*s", decimals + (decimals > 0), ".000000000000000");
        book->amounts[decimals] = number_format(book, pattern);
    }
    write_header(book);
    return book;
}

void xlsx_free(Workbook *book)
{
    if (!book)
        return;
    /* The library closes the sheet's file only when it packs it. */
    if (book->file && book->sheet)
        fclose(book->sheet->optimize_tmpfile);
    lxw_workbook_free(book->file);
    if (book->zip)
        fclose(book->zip);
    g_free(book->widths);
    g_free(book);
}

/* NULL where the cell is no number, or Excel would round it. */
static lxw_format *format_as_number(const Workbook *book, const Column *column, const char *text)
{
    if (!cell_is_numeric(column) || column->link || !cells_is_decimal(text))
        return NULL;
    const char *point = strchr(text, '.');
    gsize decimals = point ? strlen(point + 1) : 0;
    const char *first = text + strspn(text, "-0.");
    const char *end = text + strlen(text);
    while (point && end > point + 1 && end[-1] == '0')
        end--;
    if (end - first - (point && point > first) > EXACT_DIGITS || end - (point ? point + 1 : end) > EXACT_DIGITS)
        return NULL;
    return column->type == COLUMN_NUMBER && !point ? book->whole : book->amounts[MIN(decimals, EXACT_DIGITS)];
}

static gboolean read_moment(const Column *column, const char *text, lxw_datetime *moment)
{
    struct tm parts = {0};
    const char *rest = is_time(column)               ? strptime(text, "%Y-%m-%dT%T", &parts)
                       : column->type == COLUMN_DATE ? strptime(text, "%Y-%m-%d", &parts)
                                                     : NULL;
    if (!rest || *rest == ' ' || parts.tm_year + 1900 < FIRST_YEAR)
        return FALSE;
    /* Without the fraction, which Excel would round: 23:59:59.6 must not show as the next day. */
    *moment = (lxw_datetime){parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday,
                             parts.tm_hour,        parts.tm_min,     parts.tm_sec};
    return TRUE;
}

static lxw_error write_cell(Workbook *book, lxw_col_t place, const char *text)
{
    const Column *column = &book->columns[place];
    lxw_format *numeric = format_as_number(book, column, text);
    lxw_datetime moment;
    if (book->rows <= MEASURED_ROWS)
        book->widths[place] =
            MAX(book->widths[place], is_time(column) ? TIME_WIDTH : text_width(text) * (numeric ? 4 : 3) / 3);
    if (numeric)
        return worksheet_write_number(book->sheet, book->rows, place, g_ascii_strtod(text, NULL), numeric);
    if (read_moment(column, text, &moment))
        return worksheet_write_datetime(book->sheet, book->rows, place, &moment,
                                        is_time(column) ? book->time : book->date);
    if (column->type == COLUMN_FLAG)
        return worksheet_write_boolean(book->sheet, book->rows, place, *text == 't', NULL);
    return write_text(book, place, text, book->text);
}

gboolean xlsx_add(Workbook *book, const Rows *rows, GError **error)
{
    if (!xlsx_check_rows((guint64)book->rows + rows_count(rows), error))
        return FALSE;
    g_autoptr(Cells) cells = cells_new(book->columns, rows, book->look);
    for (guint row = 0; row < rows_count(rows); row++) {
        const char *const *texts = cells_read(cells, row);
        book->rows++;
        for (lxw_col_t place = 0; place < book->width; place++) {
            lxw_error problem = texts[place] ? write_cell(book, place, texts[place]) : LXW_NO_ERROR;
            if (problem == LXW_ERROR_MAX_STRING_LENGTH_EXCEEDED)
                return error_set(error, PAYOPS_ERROR_INPUT,
                                 _("In row %u, %s is longer than the %d characters of an Excel cell. Export as csv."),
                                 book->rows, book->columns[place].name, LONGEST_TEXT);
            if (problem)
                return fail(lxw_strerror(problem), error);
        }
    }
    /* The library does not check its own writes, so a full disk would cost rows in silence. */
    FILE *spool = book->sheet->optimize_tmpfile;
    return (fflush(spool) == 0 && !ferror(spool)) || fail(g_strerror(errno), error);
}

gboolean xlsx_finish(Workbook *book, FILE *stream, GError **error)
{
    for (lxw_col_t place = 0; place < book->width; place++)
        worksheet_set_column(book->sheet, place, place, MIN(book->widths[place], WIDEST_COLUMN) + 2, NULL);
    worksheet_autofilter(book->sheet, 0, 0, book->rows, book->width - 1);
    lxw_error problem = workbook_close(g_steal_pointer(&book->file));
    if (problem)
        return fail(lxw_strerror(problem), error);
    char buffer[1 << 16];
    while (!feof(book->zip) && !ferror(book->zip))
        fwrite(buffer, 1, fread(buffer, 1, sizeof buffer, book->zip), stream);
    return !ferror(book->zip) || fail(g_strerror(errno), error);
}
