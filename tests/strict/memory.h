/* tests/strict/memory.h: the strict backend's two kinds of memory. */
#pragma once

#include "base/pool.h"

gm_memory_source strict_memory_source(gm_memory_kind kind);
/* Lets this thread touch backend memory, or stops it. Returns whether it could before. */
bool strict_allow_access(bool allowed);
void strict_poison(void *memory, size_t size);
