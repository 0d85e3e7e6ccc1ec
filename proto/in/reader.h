/* proto/in/reader.h: a request's body in, points out. */
#pragma once

#include "proto/in/input.h"

typedef struct gm_reader gm_reader;

/* Copies *input. Fails for what can be refused before any of the body is seen. */
gm_reader *gm_reader_open(const gm_input *input, gm_error *err);
/* Takes the body in pieces of any size. After a failure only gm_reader_close may follow. */
bool gm_reader_feed(gm_reader *reader, const void *bytes, size_t size, gm_error *err);
/* Whether all that is fed from now on goes to the sink as it is, unread. */
bool gm_reader_passes_on(const gm_reader *reader);
bool gm_reader_finish(gm_reader *reader, gm_error *err);
/* Complete after gm_reader_finish, and valid until gm_reader_close. */
const gm_input_report *gm_reader_report(const gm_reader *reader);
void gm_reader_close(gm_reader *reader); /* Accepts NULL. */
