/* tests/backend/harness.h: the conformance suite runs on the backend that GRIDMAPD_TEST_BACKEND names. */
#pragma once

#include "grid/backend/backend.h"
#include "tests/unit/suite.h"

extern gm_backend *backend;
extern gm_queue *queue; /* Fresh for each test. */

void *upload(gm_queue *on, const void *bytes, size_t size);
const void *download(const void *memory, size_t size);

void add_binning_tests(TCase *tests);
void add_array_tests(TCase *tests);
void add_lock_tests(TCase *tests); /* GPU only. */
