#include "proto/out/compress.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <strings.h>
#include <zstd.h>

#include "proto/option.h"
#include "proto/out/header_list.h"

enum {
    ONE_PACKET = 1400,
    LEVEL = 1, /* Higher ones take longer than a fast network needs for what they save. */
};

typedef struct {
    const char *name;
    /* The size written, or 0 if it does not fit. */
    size_t (*compress)(const void *from, size_t size, void *to, size_t room);
} coding;

static size_t compress_zstd(const void *from, size_t size, void *to, size_t room)
{
    size_t written = ZSTD_compress(to, room, from, size, LEVEL);
    return ZSTD_isError(written) ? 0 : written;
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

/* In one piece, the result does not depend on how a backend cut the body. */
static uint8_t *join(const gm_rope *rope)
{
    size_t count, size = 0;
    const gm_piece *pieces = gm_rope_pieces(rope, &count);
    uint8_t *whole = malloc(rope->size);
    for (size_t i = 0; whole && i < count; size += pieces[i++].size)
        if (pieces[i].size)
            memcpy(whole + size, pieces[i].bytes, pieces[i].size);
    return whole;
}

const char *gm_compress_answer(gm_rope *body, const gm_delivery *delivery)
{
    const coding *chosen = body->size > ONE_PACKET ? choose(delivery) : NULL;
    if (!chosen)
        return NULL;
    size_t room = body->size - body->size / 10; /* A smaller saving is not worth the client's time. */
    uint8_t *whole = join(body), *packed = malloc(room);
    size_t size = whole && packed ? chosen->compress(whole, body->size, packed, room) : 0;
    free(whole);
    if (size == 0) {
        free(packed);
        return NULL;
    }
    gm_rope smaller = {0};
    gm_error ignored;
    if (!gm_rope_adopt(&smaller, packed, size, &ignored))
        return NULL;
    gm_rope_free(body);
    *body = smaller;
    return chosen->name;
}
