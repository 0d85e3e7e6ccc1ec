/* grid/backend/lending.h: backend memory that another process can map too. Any thread may call.
 *
 * It travels as a file descriptor, and its pages last until both sides have let go, so either may end at any
 * time. Queues work on it as on any backend memory, but it is none of theirs to free. */
#pragma once

#include "grid/backend/backend.h"

GM_BEGIN_C

typedef struct gm_loan {
    uint8_t *memory;
    size_t size;
    struct gm_loan *next;
} gm_loan;

/* What a backend that lends implements. */
typedef struct gm_lender {
    char uuid[41];  /* Of the device, as nvidia-smi shows it. */
    size_t granule; /* Sizes are multiples of it. */
    uint8_t *(*obtain)(size_t size, int *descriptor, gm_error *err);
    void (*release)(uint8_t *memory, size_t size);
} gm_lender;

const gm_lender *gm_backend_lender(const gm_backend *backend); /* NULL if it lends nothing. */

/* Zeros, of whole granules, which count against the budget. The loan stays at its address until it ends.
 * The caller closes the descriptor. */
bool gm_backend_lend(gm_backend *backend, size_t size, gm_loan *loan, int *descriptor, gm_error *err);
/* After all work on it. Accepts a loan of all zeros. */
void gm_backend_end_loan(gm_backend *backend, gm_loan *loan);
/* If so, the host may not touch it. */
bool gm_is_on_loan(const gm_queue *queue, const void *memory);

GM_END_C
