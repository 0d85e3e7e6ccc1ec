#include "daemon/http/server.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "daemon/http/exchange.h"
#include "daemon/http/hangups.h"
#include "daemon/http/library.h"

enum {
    THREAD_STACK = 4 << 20,
    UNIX_SEND_BUFFER = 4 << 20,
    SWEEP_MS = 1000,
    RETRY_MS = 10,
    BACKLOG_TAKEN_AT_STOP = 256,
};

/* libmicrohttpd fixes TLS, and the certificate, for each of its daemons. */
typedef struct acceptor {
    struct MHD_Daemon *daemon;
    http_connections *connections;
    const gm_config *credentials; /* NULL for plain HTTP. */
    atomic_uint users;
    struct acceptor *older;
} acceptor;

struct http_server {
    http_connections connections;
    http_hangups hangups;
    http_listeners *listeners;
    acceptor *plain, *secure;
    uv_poll_t polls[GM_MAX_ADDRESSES + 1];
    uv_timer_t sweep, retry;
};

static void on_connection(void *context, struct MHD_Connection *connection, void **state,
                          enum MHD_ConnectionNotificationCode event)
{
    acceptor *self = context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        self->users++;
        *state = http_connection_open(self->connections, socket, self->credentials);
        if (!*state)
            shutdown(socket, SHUT_RDWR);
    } else {
        http_connection *own = *state;
        /* The library tells of no end to a request whose query filled its pool. */
        if (own) {
            http_exchange_end(NULL, connection, &own->exchange, MHD_REQUEST_TERMINATED_WITH_ERROR);
            http_destroy_unsent(own->response);
        }
        http_connection_close(*state);
        self->users--;
    }
}

static void stop_acceptors(acceptor *self)
{
    for (acceptor *older; self; self = older) {
        older = self->older;
        if (self->daemon)
            MHD_stop_daemon(self->daemon);
        gm_config_release(self->credentials);
        free(self);
    }
}

static acceptor *start_acceptor(http_connections *connections, const gm_config *credentials, gm_error *err)
{
    acceptor *self = calloc(1, sizeof *self);
    if (!self) {
        gm_out_of_memory(err);
        return NULL;
    }
    self->connections = connections;
    self->credentials = credentials ? gm_config_hold(credentials) : NULL;
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, credentials ? credentials->certificate.bytes : NULL},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, credentials ? credentials->key.bytes : NULL},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL},
    };
    /* clang-format off */
    self->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_POLL | MHD_USE_ITC |
            MHD_USE_NO_LISTEN_SOCKET | (credentials ? MHD_USE_TLS : 0),
        0, NULL, NULL, http_exchange_step, NULL,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, self,
        MHD_OPTION_URI_LOG_CALLBACK, http_exchange_begin, NULL,
        MHD_OPTION_NOTIFY_COMPLETED, http_exchange_end, NULL,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)HTTP_POOL_SIZE,
        MHD_OPTION_THREAD_STACK_SIZE, (size_t)THREAD_STACK,
        MHD_OPTION_CONNECTION_LIMIT, 1U << 20, /* The real limit is kept here, where it can be explained. */
        MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1,
        MHD_OPTION_ARRAY, credentials ? tls : tls + 3,
        MHD_OPTION_END);
    /* clang-format on */
    if (self->daemon)
        return self;
    if (credentials)
        gm_fail(err, GM_BAD_INPUT,
                "TLS cannot start: %.300s must be a PEM certificate, and %.300s its key, with no passphrase",
                credentials->tls_certificate, credentials->tls_key);
    else
        gm_fail(err, GM_INTERNAL, "libmicrohttpd cannot start");
    stop_acceptors(self);
    return NULL;
}

bool http_check_tls(const gm_config *config, gm_error *err)
{
    acceptor *trial = config->key.size ? start_acceptor(NULL, config, err) : NULL;
    bool ok = trial || !config->key.size;
    stop_acceptors(trial);
    return ok;
}

bool http_server_renew_tls(http_server *server, const gm_config *config, gm_error *err)
{
    if (!config->key.size)
        return true;
    acceptor *fresh = start_acceptor(&server->connections, config, err);
    if (!fresh)
        return false;
    /* The one just replaced may have a connection that it has not yet counted. */
    for (acceptor *kept = server->secure; kept && kept->older;) {
        acceptor *old = kept->older;
        if (old->users) {
            kept = old;
            continue;
        }
        kept->older = old->older;
        old->older = NULL;
        stop_acceptors(old);
    }
    fresh->older = server->secure;
    server->secure = fresh;
    return true;
}

static bool take_connection(http_server *server, const http_listener *listener)
{
    gm_address peer = {.size = sizeof peer.socket};
    int socket =
        accept4(listener->socket, (struct sockaddr *)&peer.socket, &peer.size, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (socket < 0)
        return false;
    /* TCP tunes its own buffers, but a Unix socket keeps to 200 KB unless it is told. */
    if (listener->address.socket.ss_family == AF_UNIX)
        setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &(int){UNIX_SEND_BUFFER}, sizeof(int));
    const acceptor *chosen = listener->address.tls ? server->secure : server->plain;
    MHD_add_connection(chosen->daemon, socket, (struct sockaddr *)&peer.socket, peer.size);
    return true;
}

static void on_sweep(uv_timer_t *timer)
{
    http_server *server = timer->data;
    http_connections_sweep(&server->connections, server->connections.service->config);
}

static void on_caller(uv_poll_t *poll, int status, int events);

static void set_listening(http_server *server, bool on)
{
    for (size_t i = 0; i < server->listeners->count; i++)
        uv_poll_start(&server->polls[i], on ? UV_READABLE : 0, on_caller);
}

static void on_retry(uv_timer_t *timer)
{
    set_listening(timer->data, true);
}

/* With no room or no descriptor, callers wait in the kernel's queue. */
static void on_caller(uv_poll_t *poll, GM_UNUSED int status, GM_UNUSED int events)
{
    http_server *server = poll->data;
    if (http_connections_make_room(&server->connections, server->connections.service->config)) {
        if (take_connection(server, &server->listeners->items[poll - server->polls]) || errno == EAGAIN)
            return;
        if (errno == EMFILE)
            http_connections_push_out(&server->connections);
    }
    set_listening(server, false);
    uv_timer_start(&server->retry, on_retry, RETRY_MS, 0);
}

static void announce(http_server *server)
{
    const http_listeners *listeners = server->listeners;
    if (listeners->side_door)
        gm_address_describe(&listeners->side_door->address, server->connections.side_door);
    for (const http_listener *listener = listeners->items; listener < listeners->items + listeners->count;
         listener++) {
        gm_address_text text;
        gm_address_describe(&listener->address, text);
        if (listener != listeners->side_door)
            gm_log(GM_LOG_NOTICE, "listening on %s", text);
    }
}

http_server *http_server_open(uv_loop_t *loop, gm_service *service, http_listeners *listeners, gm_error *err)
{
    http_server *server = calloc(1, sizeof *server);
    if (!server) {
        gm_out_of_memory(err);
        return NULL;
    }
    http_library_start();
    uint64_t first_id = 0;
    uv_random(NULL, NULL, &first_id, sizeof first_id, 0, NULL);
    server->listeners = listeners;
    server->connections = (http_connections){
        .service = service, .last_request_id = first_id, .mutex = PTHREAD_MUTEX_INITIALIZER};
    server->connections.closings = epoll_create1(EPOLL_CLOEXEC);
    if (server->connections.closings < 0)
        gm_fail(err, GM_INTERNAL, "cannot watch connections: %s", strerror(errno));
    else
        server->plain = start_acceptor(&server->connections, NULL, err);
    if (!server->plain || !http_server_renew_tls(server, service->config, err)) {
        http_server_close(server);
        return NULL;
    }
    http_hangups_watch(&server->hangups, loop, &server->connections);
    server->sweep.data = server->retry.data = server;
    uv_timer_init(loop, &server->retry);
    uv_timer_init(loop, &server->sweep);
    uv_timer_start(&server->sweep, on_sweep, SWEEP_MS, SWEEP_MS);
    for (size_t i = 0; i < listeners->count; i++) {
        server->polls[i].data = server;
        uv_poll_init(loop, &server->polls[i], listeners->items[i].socket);
    }
    set_listening(server, true);
    announce(server);
    return server;
}

void http_server_quiesce(http_server *server)
{
    server->connections.stopping = true;
    uv_timer_stop(&server->retry);
    for (size_t i = 0; i < server->listeners->count; i++) {
        uv_close((uv_handle_t *)&server->polls[i], NULL);
        /* Closing would reset the callers that the kernel has already let in. */
        for (int taken = 0;
             taken < BACKLOG_TAKEN_AT_STOP && take_connection(server, &server->listeners->items[i]);)
            taken++;
    }
    http_listeners_close(server->listeners);
}

void http_server_cancel(http_server *server)
{
    http_connections_cancel(&server->connections);
}

unsigned http_server_busy(http_server *server)
{
    return server->connections.busy;
}

void http_server_close(http_server *server)
{
    if (!server)
        return;
    stop_acceptors(server->plain);
    stop_acceptors(server->secure);
    if (server->connections.closings >= 0)
        close(server->connections.closings);
    free(server);
}
