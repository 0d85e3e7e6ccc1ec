/* proto/path_reader.h: the paths of a check, as JSON or as an NPY array, from bytes that are cut anywhere. */
#pragma once

#include "engine/read/paths.h"

/* Start with its task, and zeros. */
typedef struct {
    gm_task *task;
    gm_paths paths; /* Once it is finished. They last as long as it and its task do. */
    gm_buffer text; /* All of the JSON, or an array's header. */
    gm_buffer poses, starts;
    bool is_array;
    uint8_t *array; /* Its items go straight to where the backend copies from at full speed. */
    size_t array_size, filled;
} gm_path_reader;

bool gm_path_reader_feed(gm_path_reader *reader, const uint8_t *bytes, size_t size, gm_error *err);
/* `footprint` is the option's text, or NULL. */
bool gm_path_reader_finish(gm_path_reader *reader, const char *footprint, gm_error *err);
void gm_path_reader_free(gm_path_reader *reader);
