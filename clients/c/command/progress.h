/* clients/c/command/progress.h: a request's progress on standard error, from its upload to its answer. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All zeros is a request that has shown nothing yet. */
typedef struct {
    char line[80];       /* What the screen's last line holds; empty once that line has been ended. */
    bool uploaded;       /* The full bar has been shown. */
    bool is_waiting;     /* For the answer, or for the rest of it. */
    double waiting_from; /* In seconds. */
} progress;

/* Callbacks of the library, whose context is a `progress`. */
void progress_of_upload(void *context, uint64_t sent, uint64_t total);
void progress_of_answer(void *context, uint64_t received, uint64_t total);
/* Call it before anything else is written to standard error. */
void progress_end_line(progress *self);
