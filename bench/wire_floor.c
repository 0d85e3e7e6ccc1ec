/* wire_floor [SOCKET_PATH]: the least that any server must do for a request.
 * It discards the upload, and answers with as many ready bytes as the path says: POST /9600000. */
#include <arpa/inet.h>
#include <microhttpd.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>

enum { MAX_ANSWER = 64 << 20, CONNECTION_POOL = 1 << 20 };

static char ready_answer[MAX_ANSWER];

static enum MHD_Result serve(void *context, struct MHD_Connection *connection, const char *path,
                             const char *method, const char *version, const char *upload, size_t *upload_size,
                             void **started)
{
    (void)context, (void)method, (void)version, (void)upload;
    if (!*started || *upload_size) {
        *started = connection;
        *upload_size = 0;
        return MHD_YES;
    }
    size_t size = path[0] ? strtoul(path + 1, NULL, 10) : 0;
    struct MHD_Response *response =
        size <= MAX_ANSWER ? MHD_create_response_from_buffer(size, ready_answer, MHD_RESPMEM_PERSISTENT)
                           : NULL;
    if (!response)
        return MHD_NO;
    enum MHD_Result queued = MHD_queue_response(connection, MHD_HTTP_OK, response);
    MHD_destroy_response(response);
    return queued;
}

/* As the daemon has its own. */
static void widen(void *context, struct MHD_Connection *connection, void **state,
                  enum MHD_ConnectionNotificationCode event)
{
    (void)context, (void)state;
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        setsockopt(MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
                   SOL_SOCKET, SO_SNDBUF, &(int){4 << 20}, sizeof(int));
}

int main(int argc, char **argv)
{
    /* Untouched pages would all be the kernel's one page of zeros, which no real answer is. */
    memset(ready_answer, '7', sizeof ready_answer);

    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    sigaddset(&stop, SIGINT);
    sigprocmask(SIG_BLOCK, &stop, NULL);

    struct sockaddr_in port = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr_un path = {.sun_family = AF_UNIX};
    bool is_unix = argc > 1;
    snprintf(path.sun_path, sizeof path.sun_path, "%s", is_unix ? argv[1] : "");
    struct sockaddr *address = is_unix ? (struct sockaddr *)&path : (struct sockaddr *)&port;
    socklen_t size = is_unix ? sizeof path : sizeof port;
    int listener = socket(address->sa_family, SOCK_STREAM, 0);
    if (listener < 0 || bind(listener, address, size) || listen(listener, SOMAXCONN) ||
        getsockname(listener, address, &size))
        return EXIT_FAILURE;
    struct MHD_Daemon *server = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, serve,
        NULL, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_NOTIFY_CONNECTION, is_unix ? widen : NULL, NULL,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_POOL, MHD_OPTION_END);
    if (!server)
        return EXIT_FAILURE;
    if (is_unix)
        fprintf(stderr, "listening on unix:%s\n", path.sun_path);
    else
        fprintf(stderr, "listening on http://127.0.0.1:%d\n", ntohs(port.sin_port));

    int received;
    sigwait(&stop, &received);
    MHD_stop_daemon(server);
    return EXIT_SUCCESS;
}
