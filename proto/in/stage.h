/* proto/in/stage.h: a step on a body's way to the sink: a decoder, or a wrapping around another stage.
 *
 * A stage takes what it can use from a cursor. What it leaves comes back with more behind it, so no stage
 * has to care where the upload was cut. */
#pragma once

#include "proto/in/cursor.h"
#include "proto/in/source.h"

/* A format is told from this many bytes, and its stage's first cursor holds them, or the whole body.
 * Tests and fuzzers shrink it, so that small inputs stream too. */
#ifdef GM_SMALL_BUFFERS
enum { GM_HEAD_SIZE = 1 << 8 };
#else
enum { GM_HEAD_SIZE = 1 << 16 };
#endif

/* Headerless binary can start with any bytes, so only a sure match overrules `fields`. */
typedef enum { GM_NO_MATCH, GM_LIKELY, GM_SURE } gm_match;

typedef struct gm_stage gm_stage;

typedef struct {
    const char *name;  /* As `input` or the report names it. */
    const char *title; /* Starts a decoder's errors, unless it is NULL. */
    size_t size;       /* Of the stage's struct, which starts with a gm_stage and is all zeros at first. */
    gm_match (*detect)(gm_cursor head);
    bool (*read)(gm_stage *stage, gm_cursor *in, gm_error *err);
    void (*close)(gm_stage *stage); /* May be NULL. */
} gm_format;

struct gm_stage {
    const gm_format *format;
    gm_source *source;
    gm_stage *inner;   /* What a wrapping feeds. Closed with it. */
    unsigned depth;    /* How many wrappings lie around this stage. */
    size_t wanted;     /* A stage may ask not to be called again with fewer bytes. */
    bool holds_points; /* It leaves its points until all are there, so it may leave any amount. */
    gm_buffer left;
    uint64_t fed;
    uint64_t surplus; /* Bytes after the points that are neither spaces nor zeros. */
};

gm_stage *gm_stage_open(const gm_format *format, gm_source *source, unsigned depth, gm_error *err);
bool gm_stage_feed(gm_stage *stage, const void *bytes, size_t size, bool last, gm_error *err);
void gm_stage_close(gm_stage *stage); /* Accepts NULL. */

/* The same start of a file, however many bytes a stage's first cursor happens to hold. */
GM_INLINE gm_cursor gm_head_of(const gm_cursor *in)
{
    gm_cursor head = gm_span(in->at, in->at + GM_MIN(gm_left(in), GM_HEAD_SIZE));
    head.last = gm_left(in) < GM_HEAD_SIZE;
    return head;
}

/* For a stage that has run out of bytes inside `what`: true if more will come, else the error. */
bool gm_await(const gm_cursor *in, const char *what, gm_error *err);

/* The error for a body that ends after `found` of its points. */
bool gm_fail_short(const gm_cursor *in, uint64_t found, uint64_t promised, gm_error *err);

/* Takes what follows the last point, and warns at the end if it could have been more points. */
void gm_skip_rest(gm_stage *stage, gm_cursor *in);

/* Passes records to the sink until *written, in bytes, is `count` of them. Fails if the body ends first. */
bool gm_pass_records(gm_stage *stage, gm_cursor *in, uint64_t count, uint64_t *written, gm_error *err);

typedef struct {
    uint64_t start, height, width, step; /* The start is an offset in the file, and the step is in bytes. */
} gm_padded_rows;

/* As gm_pass_records, row by row until *row is the height. *written is the bytes of that row. */
bool gm_pass_rows(gm_stage *stage, gm_cursor *in, gm_padded_rows rows, uint64_t *row, uint64_t *written,
                  gm_error *err);
