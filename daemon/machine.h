/* daemon/machine.h: what the kernel says of this process. Each is 0 if it cannot be read. */
#pragma once

#include <stdint.h>

/* The machine's memory, or the least that a control group allows. */
uint64_t gm_usable_memory(void);
uint64_t gm_resident_memory(void);
uint64_t gm_open_descriptors(void);
