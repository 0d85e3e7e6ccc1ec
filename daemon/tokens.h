/* daemon/tokens.h: bearer tokens. No error quotes one. */
#pragma once

#include "base/buffer.h"

typedef enum { GM_NO_ACCESS, GM_READ_ACCESS, GM_WRITE_ACCESS } gm_access;

enum { GM_TOKEN_LINE = 1536 };

/* All zeros is none. */
typedef struct {
    gm_buffer list;
    gm_buffer parts; /* Sorted hashes of each token's short stretches. */
    uint64_t salt;
} gm_tokens;

/* Lines are `read TOKEN`, `write TOKEN` or a bare TOKEN, which may write. A file with none is an error. */
bool gm_tokens_read(gm_tokens *tokens, const char *path, gm_error *err);
bool gm_tokens_exist(const gm_tokens *tokens);
/* Takes the same time wherever, and from whichever token, the offered one differs. */
gm_access gm_tokens_check(const gm_tokens *tokens, const char *offered);
/* Puts "..." for each word of a log line that shares 8 characters in a row with a token, in either case and
 * however escaped. Never show a client the result: it would confirm guesses at a token, a part at a time. */
void gm_tokens_hide(const gm_tokens *tokens, char line[GM_TOKEN_LINE]);
void gm_tokens_free(gm_tokens *tokens);
