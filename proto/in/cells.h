/* proto/in/cells.h: the cells of a row of text, and the numbers in them, as people and spreadsheets write. */
#pragma once

#include "proto/in/cursor.h"

typedef struct {
    char separator; /* A space stands for any run of blanks. */
    char mark;      /* Before a fraction: a point or a comma. */
    bool grouped;   /* The other of the two is known to part thousands. */
} gm_notation;

typedef enum { GM_MORE_CELLS, GM_LAST_CELL, GM_OPEN_QUOTE } gm_cell_end;

/* Takes a cell, without its blanks and quotes, and the separator or line end after it. */
gm_cell_end gm_take_cell(gm_cursor *in, char separator, gm_cursor *cell);
/* Moves past #, // or %, if the row starts with one. */
bool gm_take_comment_mark(gm_cursor *row);

typedef enum {
    GM_EMPTY_CELL,
    GM_NUMBER_CELL,  /* Also NaN, and NA and the like, which read as NaN. */
    GM_UNCLEAR_CELL, /* 1,234 where the mark is a point, or the reverse: a fraction or thousands. */
    GM_WORD_CELL,
} gm_cell_kind;

/* *number is NaN unless the cell is a number. */
gm_cell_kind gm_read_cell(gm_cursor cell, const gm_notation *notation, double *number);

/* What the numbers of a file show about its notation. Index 0 is for the point, 1 for the comma. */
typedef struct {
    size_t fractions[2], groups[2], unclear[2], wholes;
} gm_mark_tally;

void gm_tally_marks(gm_mark_tally *tally, gm_cursor cell);
