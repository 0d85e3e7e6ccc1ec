/* tests/backend/choice.h: the backend that a test program runs on. */
#pragma once

#include "base/workers.h"
#include "grid/backend/backend.h"

enum { EXIT_SKIPPED = 77 };

/* What GRIDMAPD_TEST_BACKEND says: "gpu", "strict", or by default "cpu". */
const char *chosen_backend(void);
/* Ends the program if it cannot. With no GPU that is a skip, unless GRIDMAPD_REQUIRE_GPU is 1. */
gm_backend *open_backend(const char *name, gm_workers *workers);
