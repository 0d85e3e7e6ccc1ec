/* grid/backend/probe.h: tells whether a backend still works. */
#pragma once

#include "grid/backend/backend.h"

/* Bins a few points and checks the cell. A lack of memory proves nothing, and passes. */
bool gm_backend_probe(gm_backend *backend, gm_error *err);
