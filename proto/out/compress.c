#include "proto/out/compress.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <strings.h>
#include <zstd.h>

#include "engine/options/values.h"
#include "proto/out/header_list.h"

enum {
    ONE_PACKET = 1400,
    STEP_SIZE = 4 << 20, /* Between looks at whether the request is cancelled. */
    LEVEL = 1,           /* Higher ones take longer than a fast network needs for what they save. */
};

typedef struct {
    const char *name;
    /* The size written, or 0 if it does not fit. */
    size_t (*compress)(const void *from, size_t size, void *to, size_t room);
} coding;

static size_t compress_zstd(const void *from, size_t size, void *to, size_t room)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_inBuffer in = {.src = from};
    ZSTD_outBuffer out = {.dst = to, .size = room};
    gm_error cancelled;
    bool ok = context && !ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL)) &&
              !ZSTD_isError(ZSTD_CCtx_setPledgedSrcSize(context, size));
    while (ok && in.pos < size) {
        in.size = GM_MIN(in.pos + STEP_SIZE, size);
        size_t due = ZSTD_compressStream2(context, &out, &in, in.size == size ? ZSTD_e_end : ZSTD_e_continue);
        ok = !ZSTD_isError(due) && out.pos < room && gm_may_go_on(&cancelled);
    }
    ZSTD_freeCCtx(context);
    return ok ? out.pos : 0;
}

static size_t compress_gzip(const void *from, size_t size, void *to, size_t room)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(LEVEL);
    size_t written = compressor ? libdeflate_gzip_compress(compressor, from, size, to, room) : 0;
    libdeflate_free_compressor(compressor);
    return written;
}

/* The first wins a tie. */
static const coding codings[] = {{"zstd", compress_zstd}, {"gzip", compress_gzip}};

/* Browsers and most HTTP libraries start the list like this whether or not their user cares. */
static bool is_habit(const char *list)
{
    char first[16], second[16];
    return gm_next_item(&list, first, sizeof first) && gm_next_item(&list, second, sizeof second) &&
           strcasecmp(first, "gzip") == 0 && strcasecmp(second, "deflate") == 0;
}

static const coding *choose(const gm_delivery *delivery)
{
    const char *list = delivery->accept_encoding;
    if (!list || (delivery->content_type && strcmp(delivery->content_type, "image/png") == 0))
        return NULL;
    gm_preference plain = gm_preference_for(list, "identity"), best = {0};
    /* With no network in between, compressing takes longer than sending. */
    if (delivery->local && is_habit(list) && plain.weight != 0)
        return NULL;
    const coding *chosen = NULL;
    for (size_t i = 0; i < GM_COUNT_OF(codings); i++) {
        gm_preference preference = gm_preference_for(list, codings[i].name);
        if (gm_prefers(preference, best)) {
            best = preference;
            chosen = &codings[i];
        }
    }
    return gm_prefers(plain, best) ? NULL : chosen;
}

/* From one piece, the result does not depend on how a backend cut the body. */
static bool pack(const coding *chosen, const gm_rope *body, gm_buffer *packed, gm_error *err)
{
    size_t room = body->size - body->size / 10; /* A smaller saving is not worth the client's time. */
    gm_buffer whole = {0};
    if (gm_may_go_on(err) && gm_buffer_reserve(&whole, body->size, err) &&
        gm_buffer_reserve(packed, room, err)) {
        gm_rope_flatten(body, whole.bytes);
        packed->size = chosen->compress(whole.bytes, body->size, packed->bytes, room);
    }
    gm_buffer_free(&whole);
    return packed->size;
}

const char *gm_compress_answer(gm_rope *body, const gm_delivery *delivery)
{
    const coding *chosen = body->size > ONE_PACKET ? choose(delivery) : NULL;
    if (!chosen)
        return NULL;
    gm_buffer packed = {0};
    gm_rope smaller = {0};
    gm_error ignored;
    bool ok = pack(chosen, body, &packed, &ignored) && gm_rope_adopt(&smaller, &packed, &ignored);
    gm_buffer_free(&packed);
    if (!ok)
        return NULL;
    gm_rope_free(body);
    *body = smaller;
    return chosen->name;
}
