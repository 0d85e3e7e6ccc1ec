/* grid/backend/health.h: tells whether a backend still works. Any thread may call. */
#pragma once

#include "grid/backend/backend.h"

/* Seconds that the longest of the backend's unfinished calls has taken. */
double gm_backend_longest_call(gm_backend *backend);
/* Whether a queue has failed for a reason other than memory, since the last probe that passed. */
bool gm_backend_is_suspect(gm_backend *backend);
/* Bins a few points and checks the cell. A lack of memory proves nothing, and passes. */
bool gm_backend_probe(gm_backend *backend, gm_error *err);
/* From now on, no queue opens. Only the first cause is kept. */
void gm_backend_condemn(gm_backend *backend, const gm_error *cause);
/* Fails once the backend is condemned. */
bool gm_backend_check(gm_backend *backend, gm_error *err);
