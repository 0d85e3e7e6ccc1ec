/* proto/in/heading.h: the lines of a text file before its first point: titles, a header, a count. */
#pragma once

#include "proto/in/columns.h"
#include "proto/in/survey.h"

typedef struct {
    const uint8_t *end; /* Where the points start. */
    uint64_t lines;
    bool has_count;
    uint64_t count;

    /* The last line that names x, y and z, or else the last that could name the columns. */
    uint64_t header_line; /* 0 for none. */
    uint64_t unread_line; /* The first line of words after it, such as units; 0 for none. */
    /* The first comment after it that may be a point with a label such as #1 or #ff0000; 0 for none. */
    uint64_t marked_line;
    const uint8_t *marked;
    bool names_position, is_comment;
    bool may_be_title; /* It has a word for each column, but not such words as columns have. */
    char separator;
    gm_columns names;
} gm_heading;

void gm_heading_read(gm_heading *heading, gm_cursor text, const gm_survey *survey);
