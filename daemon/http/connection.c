#include "daemon/http/connection.h"

#include <stdlib.h>
#include <uv.h>

enum { STANDING_ROOM = 64, STANDING_SECONDS = 2, NS_PER_SECOND = 1000000000 };

bool http_connection_admit(http_connection *self, const gm_config *config)
{
    unsigned admitted = self->all->admitted;
    while (!self->admitted && admitted < config->max_connections)
        self->admitted = atomic_compare_exchange_weak(&self->all->admitted, &admitted, admitted + 1);
    return self->admitted;
}

http_connection *http_connection_open(http_connections *all, int socket, bool tls)
{
    http_connection *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->all = all;
    self->socket = socket;
    self->peer = (gm_address){.size = sizeof self->peer.socket, .tls = tls};
    getpeername(socket, (struct sockaddr *)&self->peer.socket, &self->peer.size);
    const gm_config *config = gm_service_config(all->service);
    http_connection_admit(self, config);
    http_connection_expect(self, config, 0);
    gm_config_release(config);

    pthread_mutex_lock(&all->mutex);
    self->link = &all->list;
    self->next = all->list;
    if (self->next)
        self->next->link = &self->next;
    all->list = self;
    pthread_mutex_unlock(&all->mutex);
    all->open++;
    return self;
}

void http_connection_close(http_connection *self)
{
    if (!self)
        return;
    http_connections *all = self->all;
    pthread_mutex_lock(&all->mutex);
    *self->link = self->next;
    if (self->next)
        self->next->link = self->link;
    pthread_mutex_unlock(&all->mutex);
    all->admitted -= self->admitted;
    all->open--;
    free(self);
}

/* Twice idle_timeout, so that a client that is only silent meets that limit first. */
static uint64_t grace_ns(const http_connection *self, const gm_config *config)
{
    return (self->admitted ? 2 * config->idle_timeout : STANDING_SECONDS) * NS_PER_SECOND;
}

static uint64_t time_for(const gm_config *config, uint64_t size)
{
    const double years = 1e17;
    return size ? (uint64_t)fmin((double)size * NS_PER_SECOND / (double)config->min_rate, years) : 0;
}

void http_connection_expect(http_connection *self, const gm_config *config, uint64_t size)
{
    self->deadline_ns = uv_hrtime() + grace_ns(self, config) + time_for(config, size);
}

void http_connection_pause(http_connection *self)
{
    uint64_t deadline = atomic_exchange(&self->deadline_ns, 0), now = uv_hrtime();
    self->allowance_ns = deadline - GM_MIN(deadline, now);
}

/* Time cannot be saved up, or one fast megabyte would pay for a day of dripping. */
void http_connection_resume(http_connection *self, const gm_config *config, size_t size)
{
    self->deadline_ns =
        uv_hrtime() + GM_MIN(self->allowance_ns + time_for(config, size), grace_ns(self, config));
}

bool http_connections_full(const http_connections *all, const gm_config *config)
{
    return all->open >= config->max_connections + STANDING_ROOM;
}

void http_connections_sweep(http_connections *all)
{
    uint64_t now = uv_hrtime();
    pthread_mutex_lock(&all->mutex);
    for (http_connection *one = all->list; one; one = one->next) {
        uint64_t deadline = one->deadline_ns;
        if (!deadline || now < deadline)
            continue;
        /* An upload first gets the chance to be told why. */
        bool warned = atomic_exchange(&one->too_slow, true);
        shutdown(one->socket, one->uploading && !warned ? SHUT_RD : SHUT_RDWR);
    }
    pthread_mutex_unlock(&all->mutex);
}
