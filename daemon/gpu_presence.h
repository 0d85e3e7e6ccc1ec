/* daemon/gpu_presence.h: tells a machine whose GPU is not ready yet from one that has none to use. */
#pragma once

#include <stdbool.h>

/* Whether there is an NVIDIA device whose driver does not start. A later process may then succeed; this one
 * cannot, as CUDA keeps its first failure. Ask only after the backend has failed to open. */
bool gm_gpu_is_not_ready(void);
