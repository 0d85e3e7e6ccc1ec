/* proto/in/json_tokens.h: JSON as a stream of tokens, its grammar checked. Several documents may follow one
 * another, as in JSON Lines. A tree would cost a node for each of millions of numbers. */
#pragma once

#include "proto/in/stage.h"

enum { GM_JSON_MAX_DEPTH = 64 };

typedef enum {
    GM_JSON_NONE, /* The bytes have run out. */
    GM_JSON_ARRAY,
    GM_JSON_OBJECT,
    GM_JSON_CLOSE,
    GM_JSON_KEY,
    GM_JSON_STRING,
    GM_JSON_NUMBER, /* Also null, as NaN, and NaN and Infinity as Python writes them. */
    GM_JSON_BOOL,
} gm_json_kind;

typedef struct {
    gm_json_kind kind;
    gm_cursor text; /* Without quotes, and with escapes as they were written. */
    double number;
} gm_json_token;

/* All zeros is the start. */
typedef struct {
    uint64_t offset;    /* Of the latest token, or of the fault. */
    uint64_t line_ends; /* Before it. */
    uint64_t objects;   /* A bit for each open bracket, the innermost lowest: set for a brace. */
    unsigned depth, expected;
} gm_json_tokens;

bool gm_json_next(gm_json_tokens *tokens, gm_cursor *in, gm_json_token *token, gm_error *err);
gm_match gm_json_detect(gm_cursor head);
