/* proto/in/formats.h: every format that is read, and the stage that tells them apart. */
#pragma once

#include "proto/in/stage.h"

extern const gm_format gm_json_format, gm_raw_format;

/* Reads whatever it is fed, by opening the stage that suits it. */
gm_stage *gm_open_any_format(gm_source *source, unsigned depth, gm_error *err);
/* Finds a decoder by the name that `input` gives it. */
const gm_format *gm_format_named(const char *name, gm_error *err);
