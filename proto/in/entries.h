/* proto/in/entries.h: the entries of a row of text, and their numbers, as people and spreadsheets write. */
#pragma once

#include "proto/in/cursor.h"

typedef struct {
    char separator; /* A space stands for any run of blanks. */
    char mark;      /* Before a fraction: a point or a comma. */
    bool grouped;   /* The other of the two is known to part thousands. */
} gm_notation;

typedef enum { GM_MORE_ENTRIES, GM_LAST_ENTRY, GM_OPEN_QUOTE } gm_entry_end;

/* Takes an entry, without its blanks and quotes, and the separator or line end after it. */
gm_entry_end gm_take_entry(gm_cursor *in, char separator, gm_cursor *entry);
/* Moves past #, // or %, if the row starts with one. */
bool gm_take_comment_mark(gm_cursor *row);

typedef enum {
    GM_EMPTY_ENTRY,
    GM_NUMBER_ENTRY,  /* Also NaN, and NA and the like, which read as NaN. */
    GM_UNCLEAR_ENTRY, /* 1,234 where the mark is a point, or the reverse: a fraction or thousands. */
    GM_WORD_ENTRY,
} gm_entry_kind;

/* *number is NaN unless the entry is a number. */
gm_entry_kind gm_read_entry(gm_cursor text, const gm_notation *notation, double *number);

/* How many numbers the text has, even if they ran together or overflowed into stars. 0 if it has anything
 * else, such as a word, a date or a time. */
size_t gm_count_numerals(gm_cursor text);

/* What the numbers of a file show about its notation. Index 0 is for the point, 1 for the comma. */
typedef struct {
    size_t fractions[2], groups[2], unclear[2], wholes;
} gm_mark_tally;

void gm_tally_marks(gm_mark_tally *tally, gm_cursor entry);
/* Sets the mark by the tally, unless one is given. False, with a point for the mark, if 1,234 stays unclear.
 */
bool gm_choose_mark(gm_notation *notation, const gm_mark_tally *tally, char given);
/* For PCD and PLY, which programs write in their user's locale. `head` is the start of the file. */
gm_notation gm_notation_under_header(gm_cursor head, char given);
