/* tests/strict/backend.h: the CPU's arithmetic under a GPU's rules, so that a machine with no GPU finds the
 * mistakes that the CPU backend forgives.
 *
 * No work runs until its queue is waited for. Backend memory lies apart from the host's, and where the
 * processor has protection keys, the host faults on touching it. Fresh and freed memory hold poison.
 * It does not notice an operation that is given ordinary host memory, nor a race between places. */
#pragma once

#include "grid/backend/backend.h"

/* Takes over a CPU backend that has no workers, also on failure. Passes on NULL. */
gm_backend *strict_open(gm_backend *cpu, gm_error *err);
