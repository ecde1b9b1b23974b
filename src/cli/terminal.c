/* The command line's few dealings with a terminal: its width, questions, and a progress bar. */
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "invocation.h"

#define BAR_WIDTH 30
#define REDRAW_AFTER (80 * G_TIME_SPAN_MILLISECOND)

G_LOCK_DEFINE_STATIC(bar);
static gint64 bar_drawn_at;

int stream_width(FILE *stream)
{
    struct winsize size = {0};
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

char *prompt_line(const char *question)
{
    if (!isatty(STDIN_FILENO))
        return NULL;
    fputs(question, stderr);
    g_autofree char *line = NULL;
    size_t size = 0;
    return getline(&line, &size, stdin) < 0 ? NULL : g_strdup(g_strstrip(line));
}

char *prompt_password(const char *question)
{
    return isatty(STDIN_FILENO) ? g_strdup(getpass(question)) : NULL;
}

void progress_bar_draw(const char *stage, double fraction, void *data G_GNUC_UNUSED)
{
    G_LOCK(bar);
    if (g_get_monotonic_time() - bar_drawn_at >= REDRAW_AFTER && isatty(STDERR_FILENO)) {
        g_autofree char *done = g_strnfill((gsize)(fraction * BAR_WIDTH), '#');
        fprintf(stderr, "\r[%-*s] %3d%% %s\033[K", BAR_WIDTH, done, (int)(fraction * 100), stage);
        bar_drawn_at = g_get_monotonic_time();
    }
    G_UNLOCK(bar);
}

void progress_bar_clear(void)
{
    G_LOCK(bar);
    if (bar_drawn_at)
        fputs("\r\033[K", stderr);
    bar_drawn_at = 0;
    G_UNLOCK(bar);
}
