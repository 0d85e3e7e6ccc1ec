/* proto/out/verdicts.h: the answer to a check of paths, from a buffer of gm_path_verdict. */
#pragma once

#include "engine/read/paths.h"

bool gm_encode_verdicts(const gm_buffer *verdicts, gm_rope *body, gm_error *err);
/* As int32 of shape (paths, 2). Takes the buffer over. */
bool gm_encode_verdicts_as_npy(gm_buffer *verdicts, gm_rope *body, gm_error *err);
