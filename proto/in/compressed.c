/* proto/in/compressed.c: the gzip and zstd wrappings. */
#include <inttypes.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "proto/in/formats.h"

enum { BLOCK_SIZE = 1 << 17, TRIAL_SIZE = 4096 };
/* Even a member for each short line is within this: so many bytes for each that comes out, and some to spare.
 */
enum { WORST_RATIO = 8, SPARE_BYTES = 1 << 20 };

static const char no_memory[] = "out of memory";

typedef struct {
    gm_stage stage;
    z_stream zlib;
    bool zlib_is_open;
    ZSTD_DStream *zstd;
    gm_claim window;      /* Up to 128 MiB, as the sender chose. */
    bool between_streams; /* Files may be joined with cat. */
    int64_t unpaid;       /* Bytes that went in, beyond what those that came out allow. */
    size_t size;
    uint8_t block[BLOCK_SIZE];
} expander;

/* Fills the block as far as a block of the input goes. Returns what is wrong, or NULL. */
typedef const char *expand_fn(expander *state, gm_cursor *in);

static const char *expand_gzip(expander *state, gm_cursor *in)
{
    enum { GZIP_OR_ZLIB_HEADER = 32 };
    z_stream *zlib = &state->zlib;
    if (!state->zlib_is_open && inflateInit2(zlib, MAX_WBITS + GZIP_OR_ZLIB_HEADER) != Z_OK)
        return no_memory;
    state->zlib_is_open = true;
    zlib->next_in = in->at;
    zlib->avail_in = (uInt)GM_MIN(gm_left(in), BLOCK_SIZE);
    zlib->next_out = state->block;
    zlib->avail_out = BLOCK_SIZE;
    int status = inflate(zlib, Z_NO_FLUSH);
    in->at = zlib->next_in;
    state->size = BLOCK_SIZE - zlib->avail_out;
    state->between_streams = status == Z_STREAM_END;
    if (state->between_streams)
        status = inflateReset(zlib);
    if (status == Z_OK || status == Z_BUF_ERROR)
        return NULL;
    return zlib->msg ? zlib->msg : zError(status);
}

static const char *expand_zstd(expander *state, gm_cursor *in)
{
    if (!state->zstd && !(state->zstd = ZSTD_createDStream()))
        return no_memory;
    ZSTD_inBuffer from = {.src = in->at, .size = GM_MIN(gm_left(in), BLOCK_SIZE)};
    ZSTD_outBuffer to = {.dst = state->block, .size = BLOCK_SIZE};
    size_t status = ZSTD_decompressStream(state->zstd, &to, &from);
    in->at += from.pos;
    state->size = to.pos;
    state->between_streams = status == 0;
    return ZSTD_isError(status) ? ZSTD_getErrorName(status) : NULL;
}

static void close_expander(gm_stage *stage)
{
    expander *state = (expander *)stage;
    if (state->zlib_is_open)
        inflateEnd(&state->zlib);
    ZSTD_freeDStream(state->zstd);
    gm_claim_drop(&state->window);
}

/* Empty members and blocks take time, and max_body never sees them. */
static bool check_yield(expander *state, size_t taken, gm_error *err)
{
    state->unpaid = GM_MAX(state->unpaid + (int64_t)taken - WORST_RATIO * (int64_t)state->size, 0);
    return state->unpaid <= SPARE_BYTES ||
           gm_fail(err, GM_BAD_INPUT,
                   "%s: more than %d MB of it expand to next to nothing; compress it again",
                   state->stage.format->name, SPARE_BYTES >> 20);
}

static bool read_compressed(gm_stage *stage, gm_cursor *in, expand_fn *expand, gm_error *err)
{
    expander *state = (expander *)stage;
    do {
        /* Tapes and shells add zeros and line ends. */
        while (state->between_streams && in->at < in->end && (*in->at == 0 || gm_is_line_end(*in->at)))
            in->at++;
        if (state->between_streams && in->at == in->end)
            break;
        const uint8_t *start = in->at;
        const char *fault = expand(state, in);
        if (fault == no_memory)
            return gm_out_of_memory(err);
        if (fault)
            return gm_fail(err, GM_BAD_INPUT,
                           "%s: cannot be expanded near byte %" PRIu64 " (%s); compress it again",
                           stage->format->name, gm_offset(in), fault);
        if (!gm_claim_raise(&state->window, ZSTD_sizeof_DStream(state->zstd), err) ||
            !gm_source_expand(stage->source, state->size, err) ||
            !check_yield(state, (size_t)(in->at - start), err) ||
            !gm_feed_inner(stage, state->block, state->size, false, err))
            return false;
    } while (in->at < in->end || state->size == BLOCK_SIZE);

    if (!state->between_streams)
        return gm_await(in, "more compressed data", err) || gm_fail_at(err, "%s", stage->format->name);
    return !in->last || gm_feed_inner(stage, NULL, 0, true, err);
}

/* Points that start with a magic number by chance do not go on to expand without a fault. */
static gm_match try_to_expand(gm_cursor head, expand_fn *expand)
{
    enum { CONVINCING_SIZE = 256 };
    expander *state = calloc(1, sizeof *state);
    if (!state)
        return GM_LIKELY;
    gm_cursor trial = gm_span(head.at, head.at + GM_MIN(gm_left(&head), TRIAL_SIZE));
    bool sound = !expand(state, &trial) &&
                 (state->between_streams || GM_MAX(gm_left(&head), state->size) >= CONVINCING_SIZE);
    close_expander(&state->stage);
    free(state);
    return sound ? GM_SURE : GM_LIKELY;
}

static gm_match detect_gzip(gm_cursor head)
{
    return gm_starts_with(head, "\x1f\x8b\x08") ? try_to_expand(head, expand_gzip) : GM_NO_MATCH;
}

static gm_match detect_zstd(gm_cursor head)
{
    if (gm_starts_with(head, "\x28\xb5\x2f\xfd"))
        return try_to_expand(head, expand_zstd);
    /* pzstd puts a skippable frame of four bytes first. */
    bool skips_first = gm_left(&head) >= 16 && gm_peek(&head, 0, 4) == ZSTD_MAGIC_SKIPPABLE_START &&
                       gm_peek(&head, 12, 4) == ZSTD_MAGICNUMBER;
    return skips_first ? GM_SURE : GM_NO_MATCH;
}

static bool read_gzip(gm_stage *stage, gm_cursor *in, gm_error *err)
{
    return read_compressed(stage, in, expand_gzip, err);
}

static bool read_zstd(gm_stage *stage, gm_cursor *in, gm_error *err)
{
    return read_compressed(stage, in, expand_zstd, err);
}

const gm_format gm_gzip_wrapping = {.name = "gzip",
                                    .size = sizeof(expander),
                                    .detect = detect_gzip,
                                    .read = read_gzip,
                                    .close = close_expander};
const gm_format gm_zstd_wrapping = {.name = "zstd",
                                    .size = sizeof(expander),
                                    .detect = detect_zstd,
                                    .read = read_zstd,
                                    .close = close_expander};
