#include "daemon/http/connection.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <uv.h>

enum {
    STANDING_ROOM = 64,
    NS_PER_SECOND = 1000000000,
    /* Without it, robots that connect together would push each other out. */
    TIME_TO_ASK_NS = NS_PER_SECOND / 2,
};

static void move_to(http_connection *self, http_slot slot)
{
    self->all->counts[self->slot]--;
    self->all->counts[slot]++;
    self->slot = slot;
}

bool http_connection_take_slot(http_connection *self, const gm_config *config, http_slot slot)
{
    if (self->slot == slot)
        return true;
    pthread_mutex_lock(&self->all->mutex);
    if (self->slot != HTTP_PUSHED_OUT)
        move_to(self, self->all->counts[slot] < config->max_connections ? slot : HTTP_NO_SLOT);
    pthread_mutex_unlock(&self->all->mutex);
    return self->slot == slot;
}

http_connection *http_connection_open(http_connections *all, int socket, bool tls)
{
    http_connection *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->all = all;
    self->socket = socket;
    self->opened_ns = uv_hrtime();
    self->peer = (gm_address){.size = sizeof self->peer.socket, .tls = tls};
    getpeername(socket, (struct sockaddr *)&self->peer.socket, &self->peer.size);
    const gm_config *config = gm_service_config(all->service);
    http_connection_expect(self, config, 0);
    gm_config_release(config);

    pthread_mutex_lock(&all->mutex);
    self->link = &all->list;
    self->next = all->list;
    if (self->next)
        self->next->link = &self->next;
    all->list = self;
    all->counts[HTTP_NO_SLOT]++;
    epoll_ctl(all->closings, EPOLL_CTL_ADD, socket,
              &(struct epoll_event){.events = EPOLLRDHUP | EPOLLET, .data.ptr = self});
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
    epoll_ctl(all->closings, EPOLL_CTL_DEL, self->socket, NULL);
    *self->link = self->next;
    if (self->next)
        self->next->link = self->link;
    all->counts[self->slot]--;
    pthread_mutex_unlock(&all->mutex);
    all->open--;
    free(self);
}

/* Twice idle_timeout, so that a client that is only silent meets that limit first. */
static uint64_t grace_ns(const gm_config *config)
{
    return 2 * config->idle_timeout * NS_PER_SECOND;
}

static uint64_t time_for(const gm_config *config, uint64_t size)
{
    const double years = 1e17;
    return size ? (uint64_t)fmin((double)size * NS_PER_SECOND / (double)config->min_rate, years) : 0;
}

void http_connection_expect(http_connection *self, const gm_config *config, uint64_t size)
{
    self->paused_ns = uv_hrtime();
    self->deadline_ns = self->paused_ns + grace_ns(config) + time_for(config, size);
    self->silent_sweeps = 0;
}

void http_connection_pause(http_connection *self)
{
    self->paused = true;
    self->paused_ns = uv_hrtime();
}

void http_connection_resume(http_connection *self)
{
    self->deadline_ns += uv_hrtime() - self->paused_ns;
    self->silent_sweeps = 0;
    self->paused = false;
}

/* Time cannot be saved up, or one fast megabyte would pay for a day of dripping. */
void http_connection_credit(http_connection *self, const gm_config *config, size_t size)
{
    self->deadline_ns =
        GM_MIN(self->deadline_ns + time_for(config, size), self->paused_ns + grace_ns(config));
}

static void set_share(http_connection *self, gm_share *share)
{
    pthread_mutex_lock(&self->all->mutex);
    self->share = share;
    self->begun_ns = uv_hrtime();
    if (share && (self->all->cancelled || self->hung_up))
        gm_share_cancel(share);
    pthread_mutex_unlock(&self->all->mutex);
}

void http_connections_cancel(http_connections *all)
{
    pthread_mutex_lock(&all->mutex);
    all->cancelled = true;
    for (http_connection *one = all->list; one; one = one->next)
        if (one->share)
            gm_share_cancel(one->share);
    pthread_mutex_unlock(&all->mutex);
}

void http_connection_begin(http_connection *self, gm_share *share)
{
    set_share(self, share);
    clockid_t clock;
    if (pthread_getcpuclockid(pthread_self(), &clock) == 0)
        self->thread_clock = clock;
    self->silent_sweeps = 0;
    self->all->busy++;
}

void http_connection_end(http_connection *self)
{
    const gm_config *config = gm_service_config(self->all->service);
    set_share(self, NULL);
    self->uploading = false;
    http_connection_expect(self, config, 0);
    gm_config_release(config);
    self->all->busy--;
}

bool http_connections_push_out(http_connections *all)
{
    http_connection *oldest = NULL;
    pthread_mutex_lock(&all->mutex);
    uint64_t now = uv_hrtime();
    for (http_connection *one = all->list; one; one = one->next)
        if (one->slot == HTTP_NO_SLOT && now - one->opened_ns >= TIME_TO_ASK_NS)
            oldest = one;
    if (oldest) {
        move_to(oldest, HTTP_PUSHED_OUT);
        shutdown(oldest->socket, SHUT_RDWR);
    }
    pthread_mutex_unlock(&all->mutex);
    return oldest;
}

/* Those that wait may also use the room of the free slots. */
static bool is_full(http_connections *all, const gm_config *config)
{
    pthread_mutex_lock(&all->mutex);
    unsigned count = all->counts[HTTP_NO_SLOT] + all->counts[HTTP_REQUEST_SLOT];
    pthread_mutex_unlock(&all->mutex);
    return count >= config->max_connections + STANDING_ROOM;
}

bool http_connections_make_room(http_connections *all, const gm_config *config)
{
    while (is_full(all, config))
        if (!http_connections_push_out(all))
            return false;
    return true;
}

/* The library tells of no progress with a head or an answer, but its thread runs only when bytes move. */
static bool has_run(http_connection *self)
{
    struct timespec used;
    if (!self->thread_clock || clock_gettime(self->thread_clock, &used) != 0)
        return false;
    uint64_t before = self->thread_ns;
    self->thread_ns = (uint64_t)used.tv_sec * NS_PER_SECOND + (uint64_t)used.tv_nsec;
    return self->thread_ns != before;
}

static http_lateness judge(http_connection *self, const gm_config *config, uint64_t now)
{
    if (self->paused)
        return HTTP_IN_TIME;
    if (has_run(self))
        self->silent_sweeps = 0;
    /* The first sweep ends only a part of a second. */
    if (++self->silent_sweeps > config->idle_timeout)
        return HTTP_SILENT;
    return now < self->deadline_ns ? HTTP_IN_TIME : HTTP_TOO_SLOW;
}

void http_connections_sweep(http_connections *all, const gm_config *config)
{
    uint64_t now = uv_hrtime();
    pthread_mutex_lock(&all->mutex);
    for (http_connection *one = all->list; one; one = one->next) {
        http_lateness late = judge(one, config, now);
        if (!late)
            continue;
        /* An upload first gets the chance to be told why. */
        bool warned = atomic_exchange(&one->late, late);
        shutdown(one->socket, one->uploading && !warned ? SHUT_RD : SHUT_RDWR);
    }
    pthread_mutex_unlock(&all->mutex);
}
