/* clients/c/shared.h: a client's buffers: the caller's, one to copy points into, and one for answers. */
#pragma once

#include "state.h"

/* These give NULL for what must travel over the socket. */
const gmc_buffer *gmc_place(gridmap_client *client, const gridmap_points *points, size_t *offset);
const gmc_buffer *gmc_room_for_answer(gridmap_client *client);
/* For when the daemon may still be using the request's buffers. */
void gmc_drop_scratch(gridmap_client *client);
/* For when it no longer knows any. With `pause`, no new ones are asked for, for a while. */
void gmc_forget_buffers(gridmap_client *client, bool pause);
