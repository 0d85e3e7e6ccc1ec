/* clients/c/request.h: a request from start to end: by shared memory if possible, and again if it broke.
 * Every request is safe to repeat: it reads, is idempotent, or carries an Idempotency-Key. */
#pragma once

#include "state.h"

/* gridmap_request, with options that follow the caller's. The answer is client->reply. */
bool gmc_request(gridmap_client *client, const char *method, const char *map, const char *route,
                 const gridmap_points *body, const char *const *options, const char *own_options);
