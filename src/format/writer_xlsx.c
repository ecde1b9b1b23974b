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
#define LONGEST_SHEET_NAME 31

#define MEASURED_ROWS 1000
#define WIDEST_COLUMN 50
#define WIDEST_FIELD 100
#define TIME_WIDTH 19

typedef struct {
    lxw_format *text, *time, *date, *whole;
    lxw_format *amounts[EXACT_DIGITS + 1]; /* by their decimals */
} Formats;

struct Workbook {
    const Look *look;
    FILE *zip;
    lxw_workbook *file; /* NULL once closed */
    lxw_format *heading, *figure_heading;
    Formats plain, totals, fields;

    /* The sheet that is being written. */
    lxw_worksheet *sheet;
    SheetKind kind;
    const Column *columns;
    lxw_col_t width;
    lxw_row_t rows; /* below the header */
    int *widths;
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

static lxw_format *number_format(Workbook *book, const Formats *set, const char *pattern)
{
    lxw_format *format = workbook_add_format(book->file);
    format_set_num_format(format, pattern);
    if (set == &book->totals) {
        format_set_bold(format);
        format_set_top(format, LXW_BORDER_THIN);
    } else if (set == &book->fields) {
        format_set_align(format, LXW_ALIGN_LEFT);
    }
    return format;
}

static void make_formats(Workbook *book, Formats *set)
{
    set->text = number_format(book, set, "@");
    set->time = number_format(book, set, "yyyy-mm-dd hh:mm:ss");
    set->date = number_format(book, set, "yyyy-mm-dd");
    set->whole = number_format(book, set, "0");
    for (int decimals = 0; decimals <= EXACT_DIGITS; decimals++) {
        g_autofree char *pattern = g_strdup_printf("#,##0%.*s", decimals + (decimals > 0), ".000000000000000");
        set->amounts[decimals] = number_format(book, set, pattern);
    }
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

static lxw_error write_string(Workbook *book, lxw_col_t place, const char *text, lxw_format *format)
{
    g_autofree char *safe = strstr(text, "_x") || strstr(text, "\xEF\xBF") ? escaped(text) : NULL;
    return worksheet_write_string(book->sheet, book->rows, place, safe ? safe : text, format);
}

/* Excel's times have no zone, so the heading names it. */
static void write_heading(Workbook *book, lxw_col_t place, const Column *column)
{
    const char *name = book->kind != SHEET_LIST && *column->title ? _(column->title) : column->name;
    g_autofree char *heading = column_holds_times(column)
                                   ? g_strdup_printf("%s (%s)", name, g_time_zone_get_identifier(book->look->zone))
                                   : g_strdup(name);
    gboolean is_over_figures = book->kind == SHEET_PART && cell_is_numeric(column);
    write_string(book, place, heading, is_over_figures ? book->figure_heading : book->heading);
    book->widths[place] = MAX(book->widths[place], text_width(heading) + 2); /* the filter's button */
}

Workbook *xlsx_new(const Look *look, const char *folder, GError **error)
{
    Workbook *book = g_memdup2(&(Workbook){look}, sizeof *book);
    book->zip = lxw_tmpfile((char *)folder);
    /* The library takes only a name. */
    g_autofree char *name = book->zip ? g_strdup_printf("/proc/self/fd/%d", fileno(book->zip)) : NULL;
    lxw_workbook_options options = {.constant_memory = LXW_TRUE, .tmpdir = (char *)folder};
    book->file = name ? workbook_new_opt(name, &options) : NULL;
    if (!book->file) {
        fail(g_strerror(errno), error);
        xlsx_free(book);
        return NULL;
    }
    workbook_set_properties(book->file, &(lxw_doc_properties){.created = look->now});
    book->heading = number_format(book, NULL, "@");
    book->figure_heading = number_format(book, NULL, "@");
    format_set_bold(book->heading);
    format_set_bold(book->figure_heading);
    format_set_align(book->figure_heading, LXW_ALIGN_RIGHT);
    format_set_indent(book->figure_heading, 2);
    make_formats(book, &book->plain);
    make_formats(book, &book->totals);
    make_formats(book, &book->fields);
    return book;
}

void xlsx_free(Workbook *book)
{
    if (!book)
        return;
    /* The library closes a sheet's file only when it packs it. */
    for (lxw_sheet *sheet = book->file ? STAILQ_FIRST(book->file->sheets) : NULL; sheet;
         sheet = STAILQ_NEXT(sheet, list_pointers))
        fclose(sheet->u.worksheet->optimize_tmpfile);
    lxw_workbook_free(book->file);
    if (book->zip)
        fclose(book->zip);
    g_free(book->widths);
    g_free(book);
}

static void end_sheet(Workbook *book)
{
    int widest = book->kind == SHEET_LIST ? WIDEST_COLUMN : WIDEST_FIELD;
    for (lxw_col_t place = 0; place < book->width; place++)
        worksheet_set_column(book->sheet, place, place, MIN(book->widths[place], widest) + 2, NULL);
    if (book->kind != SHEET_FIELDS)
        worksheet_autofilter(book->sheet, 0, 0, book->rows, book->width - 1);
    g_clear_pointer(&book->widths, g_free);
}

gboolean xlsx_begin_sheet(Workbook *book, SheetKind kind, const char *title, const Column *columns, GError **error)
{
    if (book->sheet)
        end_sheet(book);
    g_autofree char *name =
        title ? g_utf8_substring(title, 0, MIN(g_utf8_strlen(title, -1), LONGEST_SHEET_NAME)) : NULL;
    gboolean is_valid = name && !workbook_validate_sheet_name(book->file, g_strdelimit(name, "[]:*?/\\", ' '));
    book->sheet = workbook_add_worksheet(book->file, is_valid ? name : NULL);
    if (!book->sheet)
        return fail(g_strerror(errno), error);
    book->kind = kind;
    book->columns = columns;
    book->rows = 0;
    book->width = kind == SHEET_FIELDS ? 2 : columns_count(columns);
    book->widths = g_new0(int, book->width);
    if (kind != SHEET_LIST) {
        worksheet_set_landscape(book->sheet);
        worksheet_fit_to_pages(book->sheet, 1, 0);
        worksheet_set_footer(book->sheet, "&L&F&C&A&R&P / &N");
    }
    if (kind == SHEET_FIELDS)
        return TRUE;
    for (lxw_col_t place = 0; place < book->width; place++)
        write_heading(book, place, &columns[place]);
    worksheet_freeze_panes(book->sheet, 1, 1);
    worksheet_repeat_rows(book->sheet, 0, 0);
    return TRUE;
}

/* NULL where the cell is no number, as an id is none, or Excel would round it. */
static lxw_format *format_as_number(const Formats *set, const Column *column, const char *text)
{
    gboolean is_id = column->type == COLUMN_NUMBER && column->link && *column->link != '@' && !column->link_id;
    if (!cell_is_numeric(column) || is_id || !cells_is_decimal(text))
        return NULL;
    const char *point = strchr(text, '.');
    gsize decimals = point ? strlen(point + 1) : 0;
    const char *first = text + strspn(text, "-0.");
    const char *end = text + strlen(text);
    while (point && end > point + 1 && end[-1] == '0')
        end--;
    if (end - first - (point && point > first) > EXACT_DIGITS || end - (point ? point + 1 : end) > EXACT_DIGITS)
        return NULL;
    return column->type == COLUMN_NUMBER && !point ? set->whole : set->amounts[MIN(decimals, EXACT_DIGITS)];
}

static gboolean read_moment(const Column *column, const char *text, lxw_datetime *moment)
{
    struct tm parts = {0};
    const char *rest = column_holds_times(column)    ? strptime(text, "%Y-%m-%dT%T", &parts)
                       : column->type == COLUMN_DATE ? strptime(text, "%Y-%m-%d", &parts)
                                                     : NULL;
    if (!rest || *rest == ' ' || parts.tm_year + 1900 < FIRST_YEAR)
        return FALSE;
    /* Without the fraction, which Excel would round: 23:59:59.6 must not show as the next day. */
    *moment = (lxw_datetime){parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday,
                             parts.tm_hour,        parts.tm_min,     parts.tm_sec};
    return TRUE;
}

static lxw_error write_value(Workbook *book, const Formats *set, lxw_col_t place, const Column *column,
                             const char *text)
{
    lxw_format *numeric = format_as_number(set, column, text);
    lxw_datetime moment;
    if (book->rows <= MEASURED_ROWS || set == &book->totals)
        book->widths[place] = MAX(book->widths[place],
                                  column_holds_times(column) ? TIME_WIDTH : text_width(text) * (numeric ? 4 : 3) / 3);
    if (numeric)
        return worksheet_write_number(book->sheet, book->rows, place, g_ascii_strtod(text, NULL), numeric);
    if (read_moment(column, text, &moment))
        return worksheet_write_datetime(book->sheet, book->rows, place, &moment,
                                        column_holds_times(column) ? set->time : set->date);
    if (column->type == COLUMN_FLAG)
        return worksheet_write_boolean(book->sheet, book->rows, place, *text == 't', NULL);
    return write_string(book, place, text, set->text);
}

static gboolean write_cell(Workbook *book, const Formats *set, const Column *column, const char *text, GError **error)
{
    lxw_col_t place = book->kind == SHEET_FIELDS ? 1 : (lxw_col_t)(column - book->columns);
    if (book->kind == SHEET_FIELDS)
        write_heading(book, 0, column);
    lxw_error problem = write_value(book, set, place, column, text);
    if (problem == LXW_ERROR_MAX_STRING_LENGTH_EXCEEDED && book->kind == SHEET_LIST)
        return error_set(error, PAYOPS_ERROR_INPUT,
                         _("In row %u, %s is longer than the %d characters of an Excel cell. Export as csv."),
                         book->rows, column->name, LONGEST_TEXT);
    book->rows += book->kind == SHEET_FIELDS;
    return !problem || fail(lxw_strerror(problem), error);
}

gboolean xlsx_add(Workbook *book, const Rows *rows, GError **error)
{
    guint64 count = (guint64)book->rows + rows_count(rows);
    if (book->kind == SHEET_PART && count > XLSX_MOST_ROWS)
        return error_set(error, PAYOPS_ERROR_INPUT,
                         _("%s has more than the 1,048,575 rows of a sheet. Export as json."), book->sheet->name);
    if (!xlsx_check_rows(count, error))
        return FALSE;
    g_autoptr(Cells) cells = cells_new(book->columns, rows, book->look);
    for (guint row = 0; row < rows_count(rows); row++) {
        const char *const *texts = cells_read(cells, row);
        const Formats *set = book->kind == SHEET_FIELDS                                        ? &book->fields
                             : book->kind == SHEET_PART && rows_is_true(rows, row, "is_total") ? &book->totals
                                                                                               : &book->plain;
        book->rows += book->kind != SHEET_FIELDS;
        for (const Column *column = book->columns; column->name; column++, texts++) {
            g_autofree char *worded = book->kind == SHEET_LIST ? NULL : cell_worded(column, rows, row, book->look);
            if (*texts && !write_cell(book, set, column, worded ? worded : *texts, error))
                return FALSE;
        }
    }
    /* The library does not check its own writes, so a full disk would cost rows in silence. */
    FILE *spool = book->sheet->optimize_tmpfile;
    return (fflush(spool) == 0 && !ferror(spool)) || fail(g_strerror(errno), error);
}

gboolean xlsx_finish(Workbook *book, FILE *stream, GError **error)
{
    end_sheet(book);
    lxw_error problem = workbook_close(g_steal_pointer(&book->file));
    if (problem)
        return fail(lxw_strerror(problem), error);
    char buffer[1 << 16];
    while (!feof(book->zip) && !ferror(book->zip))
        fwrite(buffer, 1, fread(buffer, 1, sizeof buffer, book->zip), stream);
    return !ferror(book->zip) || fail(g_strerror(errno), error);
}
