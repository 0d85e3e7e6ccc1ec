/* daemon/text_file.h: a small file of text, read whole. */
#pragma once

#include "base/buffer.h"

/* The text is followed by a NUL, and has no byte order mark. Free it also after a failure. */
bool gm_read_text_file(const char *path, gm_buffer *text, gm_error *err);
