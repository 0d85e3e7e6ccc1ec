/* clients/c/lease.h: borrows a buffer from the daemon. */
#pragma once

#include "state.h"

/* Asks on that Unix socket; @ starts an abstract name. */
bool gmc_lease(gridmap_client *client, const char *socket_path, size_t size, gmc_buffer *buffer);
void gmc_release(gmc_buffer *buffer);
