/* proto/in/formats.h: every format that is read, and the stage that tells them apart. */
#pragma once

#include "proto/in/stage.h"

extern const gm_format gm_json_format, gm_las_format, gm_npy_format, gm_pcd_format, gm_ply_format,
    gm_pointcloud2_format, gm_raw_format, gm_text_format;
extern const gm_format gm_gzip_wrapping, gm_multipart_wrapping, gm_wide_text_wrapping, gm_zstd_wrapping;

/* Reads whatever it is fed, by opening the stage that suits it. */
gm_stage *gm_open_any_format(gm_source *source, unsigned depth, gm_error *err);
/* Feeds a wrapping's content to its inner stage, which is opened if there is none. */
bool gm_feed_inner(gm_stage *stage, const void *bytes, size_t size, bool last, gm_error *err);
/* Finds a decoder by the name that `input` gives it. */
const gm_format *gm_format_named(const char *name, gm_error *err);
