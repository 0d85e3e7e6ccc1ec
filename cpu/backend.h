/* cpu/backend.h: the backend on threads and vector instructions. */
#pragma once

#include "base/workers.h"
#include "grid/backend/backend.h"

/* The workers must outlive it. */
gm_backend *gm_cpu_open(gm_workers *workers, gm_error *err);
