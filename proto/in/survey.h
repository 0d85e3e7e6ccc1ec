/* proto/in/survey.h: what the first rows of a text file show of its separator and its columns. */
#pragma once

#include "proto/in/entries.h"

enum { GM_SURVEYED_ENTRIES = 64, GM_SURVEYED_ROWS = 200 };

/* One row. The masks have a bit for each of its first entries. */
typedef struct {
    size_t entries; /* Up to the last that is not empty. */
    size_t numbers, words;
    uint64_t number_mask, word_mask;
} gm_row_shape;

gm_row_shape gm_shape_of(gm_cursor line, char separator);

/* The rows that have three numbers or more. */
typedef struct {
    char separator;
    size_t rows, words;
    size_t entries; /* In most of them. */
    bool ragged;
    uint64_t number_mask, word_mask; /* The columns that mostly hold the one or the other. */
} gm_survey;

gm_survey gm_survey_with(gm_cursor text, char separator);
/* With the separator that makes the most rows of numbers. */
gm_survey gm_survey_best(gm_cursor text);

/* The separators that are tried, best first where two do as well. */
extern const char gm_separators[];
