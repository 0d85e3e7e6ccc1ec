#include "grid/backend/lending.h"

#include <unistd.h>

#include "grid/backend/driver.h"

const gm_lender *gm_backend_lender(const gm_backend *backend)
{
    return backend->lender;
}

/* Fresh pages may hold what another client's request left there. */
static bool wipe(gm_backend *backend, const gm_loan *loan, gm_error *err)
{
    gm_queue *queue = gm_queue_open(backend, err);
    if (!queue)
        return false;
    gm_zero(queue, loan->memory, loan->size);
    bool ok = gm_wait(queue, err);
    gm_queue_close(queue);
    return ok;
}

bool gm_backend_lend(gm_backend *backend, size_t size, gm_loan *loan, int *descriptor, gm_error *err)
{
    if (!gm_budget_claim(backend->budget, GM_DEVICE_MEMORY, size, err))
        return false;
    int file = -1;
    gm_loan made = {backend->lender->obtain(size, &file, err), size};
    if (made.memory && wipe(backend, &made, err)) {
        *loan = made;
        *descriptor = file;
        return true;
    }
    if (made.memory) {
        close(file);
        backend->lender->release(made.memory, size);
    }
    gm_budget_release(backend->budget, GM_DEVICE_MEMORY, size);
    return false;
}

void gm_backend_end_loan(gm_backend *backend, const gm_loan *loan)
{
    if (!loan->memory)
        return;
    backend->lender->release(loan->memory, loan->size);
    gm_budget_release(backend->budget, GM_DEVICE_MEMORY, loan->size);
}
