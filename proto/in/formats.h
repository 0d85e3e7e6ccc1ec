/* proto/in/formats.h: every format that is read, and the stage that tells them apart. */
#pragma once

#include "proto/in/stage.h"

/* DECODER(its name in `input`, the NAME of its gm_NAME_format)
 * The only list of decoders. Detection takes the first match, so text, which takes most, comes last. */
/* clang-format off */
#define GM_DECODERS(DECODER)                                                                                 \
    DECODER(las, las) DECODER(laz, las) DECODER(npy, npy) DECODER(ply, ply) DECODER(pcd, pcd)                \
    DECODER(png, png) DECODER(image, image)                                                                  \
    DECODER(pointcloud2, pointcloud2) DECODER(json, json) DECODER(raw, raw) DECODER(text, text)
/* clang-format on */

#define GM_DECLARE_DECODER(name, format) extern const gm_format gm_##format##_format;
GM_DECODERS(GM_DECLARE_DECODER)
extern const gm_format gm_gzip_wrapping, gm_multipart_wrapping, gm_wide_text_wrapping, gm_zstd_wrapping;

/* Reads whatever it is fed, by opening the stage that suits it. */
gm_stage *gm_open_any_format(gm_source *source, unsigned depth, gm_error *err);
/* Feeds a wrapping's content to its inner stage, which is opened if there is none. */
bool gm_feed_inner(gm_stage *stage, const void *bytes, size_t size, bool last, gm_error *err);
/* Finds a decoder by the name that `input` gives it. */
const gm_format *gm_format_named(const char *name, gm_error *err);
