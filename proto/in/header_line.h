/* proto/in/header_line.h: whether a line of words names the columns, or is a title or a remark. */
#pragma once

#include "proto/in/columns.h"
#include "proto/in/survey.h"

void gm_split_names(gm_cursor line, char separator, gm_columns *names);

/* A header is often written with another separator than its rows, above all in a comment. Each of these
 * returns the one that it found, or 0, and overwrites *names. */

/* The line makes x, y and z clear. */
char gm_separator_of_header(gm_cursor line, const gm_survey *survey, gm_columns *names);
/* It does not, but its words are still those of columns. */
char gm_separator_of_unclear_header(gm_cursor line, const gm_survey *survey, gm_columns *names);

/* Whether columns are often called so. */
bool gm_is_column_name(const char *name);
/* Whether it is a word that only a sentence has, such as "of". */
bool gm_is_prose(const char *name);
