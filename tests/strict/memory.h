/* tests/strict/memory.h: the strict backend's two kinds of memory. */
#pragma once

#include "grid/backend/lending.h"

/* Each byte. As a number it is huge, since a NaN would pass for an empty cell. */
enum { STRICT_POISON = 0x7f };

gm_memory_source strict_memory_source(gm_memory_kind kind);
/* Lends backend memory as a memfd, which the driver in tests/strict/libcuda.c maps. */
extern const gm_lender strict_lender;
/* Whether the host faults on touching backend memory, which takes protection keys. */
bool strict_guards_memory(void);
/* Lets this thread touch backend memory, or stops it. Returns whether it could before. */
bool strict_allow_access(bool allowed);
void strict_poison(void *memory, size_t size);
