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
    gm_loan made = {.memory = backend->lender->obtain(size, &file, err), .size = size};
    if (made.memory && wipe(backend, &made, err)) {
        pthread_mutex_lock(&backend->mutex);
        *loan = (gm_loan){made.memory, size, backend->loans};
        backend->loans = loan;
        pthread_mutex_unlock(&backend->mutex);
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

void gm_backend_end_loan(gm_backend *backend, gm_loan *loan)
{
    if (!loan->memory)
        return;
    pthread_mutex_lock(&backend->mutex);
    gm_loan **link = &backend->loans;
    while (*link != loan)
        link = &(*link)->next;
    *link = loan->next;
    pthread_mutex_unlock(&backend->mutex);
    backend->lender->release(loan->memory, loan->size);
    gm_budget_release(backend->budget, GM_DEVICE_MEMORY, loan->size);
}

bool gm_is_on_loan(const gm_queue *queue, const void *memory)
{
    pthread_mutex_lock(&queue->backend->mutex);
    const gm_loan *loan = queue->backend->loans;
    while (loan && (uintptr_t)memory - (uintptr_t)loan->memory >= loan->size)
        loan = loan->next;
    pthread_mutex_unlock(&queue->backend->mutex);
    return loan;
}
