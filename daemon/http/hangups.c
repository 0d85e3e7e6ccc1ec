#include "daemon/http/hangups.h"

#include <poll.h>
#include <sys/epoll.h>

enum {
    CHECK_MS = 10,
    QUICK_NS = 20000000, /* A request that ends within this is left alone. */
    EVENTS_AT_ONCE = 64,
};

/* Returns whether it must be checked again. A reset comes as a new event. */
static bool check(http_connection *one, uint64_t now)
{
    if (!one->share || !one->paused || one->late || now - one->begun_ns < QUICK_NS)
        return true;
    struct pollfd state = {.fd = one->socket};
    if (poll(&state, 1, 0) > 0) {
        one->hung_up = true;
        gm_share_cancel(one->share);
    } else if (one->peer.socket.ss_family != AF_UNIX && !one->probed) {
        /* Only once, as a second urgent byte would put the first into the stream. */
        one->probed = send(one->socket, "\n", 1, MSG_OOB | MSG_DONTWAIT | MSG_NOSIGNAL) == 1;
    }
    return false;
}

static void on_check(uv_timer_t *timer)
{
    http_connections *all = ((http_hangups *)timer->data)->connections;
    bool again = false;
    pthread_mutex_lock(&all->mutex);
    uint64_t now = uv_hrtime();
    for (http_connection *one = all->list; one; one = one->next) {
        one->closing = one->closing && check(one, now);
        again |= one->closing;
    }
    pthread_mutex_unlock(&all->mutex);
    if (!again)
        uv_timer_stop(timer);
}

static void on_closing(uv_poll_t *handle, GM_UNUSED int status, GM_UNUSED int flags)
{
    http_hangups *self = handle->data;
    struct epoll_event events[EVENTS_AT_ONCE];
    /* Under the mutex, so that no event outlives its connection. */
    pthread_mutex_lock(&self->connections->mutex);
    int count = epoll_wait(self->connections->closings, events, EVENTS_AT_ONCE, 0);
    for (int i = 0; i < count; i++)
        ((http_connection *)events[i].data.ptr)->closing = true;
    pthread_mutex_unlock(&self->connections->mutex);
    if (count > 0 && !uv_is_active((uv_handle_t *)&self->timer))
        uv_timer_start(&self->timer, on_check, CHECK_MS, CHECK_MS);
}

void http_hangups_watch(http_hangups *self, uv_loop_t *loop, http_connections *connections)
{
    self->connections = connections;
    self->poll.data = self->timer.data = self;
    uv_timer_init(loop, &self->timer);
    uv_poll_init(loop, &self->poll, connections->closings);
    uv_poll_start(&self->poll, UV_READABLE, on_closing);
}
