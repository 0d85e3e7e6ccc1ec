/* daemon/http/library.h: keeps clear of libmicrohttpd's limits.
 *
 * It has one pool for each connection, which holds the request's head, what was read ahead, the answer's head
 * and the list of the answer's pieces. */
#pragma once

#include <microhttpd.h>

#include "base/rope.h"

enum {
    HTTP_POOL_SIZE = 512 << 10, /* Half of it takes the body; the default cuts that into 16 KB pieces. */
    HTTP_LARGEST_HEAD = HTTP_POOL_SIZE - (4 << 10),
    HTTP_BLOCK = 256 << 10, /* Of an answer that is copied out. */
};

void http_library_start(void);

/* About how much of the pool a target takes, and a whole head. */
size_t http_target_footprint(const char *target);
size_t http_head_footprint(struct MHD_Connection *handle);

/* Sends the rope uncopied if the pool has room for its list. It must outlive the sending. NULL is out of
 * memory. */
struct MHD_Response *http_response_from(struct MHD_Connection *handle, const gm_rope *body);
/* For the last reference to a response that was not all sent. Accepts NULL. */
void http_destroy_unsent(struct MHD_Response *response);
