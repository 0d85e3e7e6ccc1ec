/* clients/c/command/arguments.h: the command line. */
#pragma once

#include "gridmap.h"

enum { EXIT_USAGE = 2 };

typedef struct {
    gridmap_config config;
    const char *output; /* NULL for standard output. */
    bool quiet, progress, help;
    const char **words; /* What is no flag: the command, then its names and files. */
    size_t word_count;
    char **options; /* For the daemon; NULL follows the last. */
    size_t option_count;
} arguments;

/* Prints "gridmap: ..." and returns false. */
bool complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Free them also after a failure. */
bool arguments_read(arguments *self, int count, char **given);
void arguments_free(arguments *self);
/* Adds `format`, by the output's extension or else to suit a terminal, unless it was given. */
bool arguments_choose_format(arguments *self);
