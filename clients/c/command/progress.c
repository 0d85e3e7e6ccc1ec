#include "progress.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

enum { BAR_WIDTH = 30 };

/* An answer that comes sooner is not worth a line. */
static const double patience_seconds = 1;

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Padded, to cover the line before. */
static void show(progress *self, const char *line)
{
    if (strcmp(line, self->line) == 0)
        return;
    fprintf(stderr, "\r%-*s", (int)strlen(self->line), line);
    snprintf(self->line, sizeof self->line, "%s", line);
}

static void show_bar(progress *self, uint64_t done, uint64_t total, const char *after)
{
    char line[sizeof self->line];
    int percent = (int)(100 * done / total);
    snprintf(line, sizeof line, "[%-*.*s] %3d%% of %.1f MB%s", BAR_WIDTH, percent * BAR_WIDTH / 100,
             "##############################", percent, (double)total / 1e6, after);
    show(self, line);
}

void progress_end_line(progress *self)
{
    if (*self->line)
        fputc('\n', stderr);
    *self->line = 0;
}

void progress_of_upload(void *context, uint64_t sent, uint64_t total)
{
    progress *self = context;
    if (sent == total && self->uploaded)
        return;
    show_bar(self, sent, total, "");
    self->uploaded = sent == total;
    self->is_waiting = false;
    if (self->uploaded)
        progress_end_line(self);
}

void progress_of_answer(void *context, uint64_t received, uint64_t total)
{
    progress *self = context;
    if (!self->is_waiting)
        self->waiting_from = seconds_now();
    self->is_waiting = true;
    double waited = seconds_now() - self->waiting_from;
    if (waited < patience_seconds)
        return;
    char line[sizeof self->line];
    if (total) {
        show_bar(self, received, total, " received");
        return;
    }
    if (received)
        snprintf(line, sizeof line, "%.1f MB received", (double)received / 1e6);
    else
        snprintf(line, sizeof line, "waiting for the daemon: %.0f s", waited);
    show(self, line);
}
