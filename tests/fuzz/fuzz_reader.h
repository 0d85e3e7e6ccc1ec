/* tests/fuzz/fuzz_reader.h: what each fuzz target does with an input. */
#pragma once

#include "base/portable.h"

/* `target` is a value of `input`, or "wrappings" to leave the format open. The input's first byte picks the
 * options and its second the size of the pieces. Aborts if the pieces change what is read. */
void fuzz_reader(const char *target, const uint8_t *data, size_t size);
