/* proto/in/name_words.h: the words that a column's name is made of. */
#pragma once

#include "proto/in/cursor.h"

enum { GM_NAME_SIZE = 56 };

typedef struct {
    char text[2 * GM_NAME_SIZE];
} gm_name_words;

/* In lower case, with spaces between them: "posX1 (m)" is "pos x 1". Of brackets, only an index is kept. */
gm_name_words gm_words_of(const char *name);
/* A list has spaces between its words. Returns where the word stands in it, from 1, or 0 if it is not there.
 */
size_t gm_place_among(gm_cursor word, const char *list);
bool gm_has_word_among(const gm_name_words *words, const char *list);
