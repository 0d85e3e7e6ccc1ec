/* proto/in/rows.h: rows of text, parsed into records on all the workers at once. */
#pragma once

#include "proto/in/entries.h"
#include "proto/in/packer.h"
#include "proto/in/stage.h"

enum { GM_MAX_ROW_PARTS = 16 };

/* All zeros but for what the caller sets. */
typedef struct {
    gm_notation notation;
    gm_packer packer;
    size_t entries, least_entries, most_entries; /* In a full row, and the limits for any. */
    bool has_count_lines;                        /* A lone whole number promises so many rows, as in PTS. */
    const char *way_out;                         /* For a row of the wrong length. */
    const gm_columns *header;                    /* What a later header must agree with. May be NULL. */
    bool marks_are_labels;            /* The rows start with #1 or the like, and are no comments. */
    uint64_t marked_line;             /* The first comment that may be a point with such a label. */
    uint64_t lines, points, promised; /* So far. */

    uint64_t note_line; /* A line of words: a footer, unless points follow it. */
    bool in_one_part;   /* Quotes hold line ends, so a line end is no safe place to cut. */
    gm_buffer records[GM_MAX_ROW_PARTS];
} gm_rows;

/* Whether the first column is no coordinate. */
bool gm_rows_have_labels(const gm_rows *rows);
bool gm_rows_read(gm_rows *rows, gm_stage *stage, gm_cursor *in, gm_error *err);
/* At the end: fewer points than were promised is an error, and more a warning. */
bool gm_rows_check_count(const gm_rows *rows, gm_stage *stage, const gm_cursor *in, uint64_t promised,
                         gm_error *err);
void gm_rows_free(gm_rows *rows);
