/* daemon/http/request.h: one request, as its route sees it. It stays on its connection's thread. */
#pragma once

#include "daemon/http/connection.h"

struct MHD_Connection;
typedef struct http_request http_request;

enum { HTTP_GET = 1, HTTP_POST = 2, HTTP_PUT = 4, HTTP_DELETE = 8 };

/* Where there are tokens, who may use a route. By default, one that only takes GET is for readers. */
typedef enum { HTTP_BY_METHOD, HTTP_READERS, HTTP_ANYONE } http_audience;

/* Every call but `finish` may be NULL. After one fails, only `end` follows. */
typedef struct {
    unsigned methods;
    const char *path; /* A * stands for one segment, the request's `name`, and a second for its `item`. */
    http_audience access;
    bool is_always_admitted; /* It takes no slot, so it is answered past max_connections too. */
    bool is_listener;        /* It mostly waits, so it takes a listener's slot. */
    bool shares_memory;      /* It takes `into`, and `from` if it takes a body. */
    size_t state_size;
    bool (*begin)(http_request *request, gm_error *err); /* With the headers, before the body. */
    bool (*take)(http_request *request, const char *bytes, size_t size, gm_error *err);
    bool (*finish)(http_request *request, gm_error *err); /* Fills the answer. */
    void (*end)(http_request *request);                   /* Once the answer is sent, or given up. */
} http_route;

enum { HTTP_MAX_HEADERS = 24 };

struct http_request {
    gm_service *service;
    const gm_config *config; /* As it was when the request began. */
    struct MHD_Connection *handle;
    http_connection *connection;
    char id[65];
    char method[16];
    char *target;        /* As it was sent. */
    char authority[300]; /* The target's, if that is in absolute form. */
    char name[256], item[256];
    gm_params query;
    gm_task task;
    const http_route *route;
    void *state;       /* The route's own, zeroed. */
    uint64_t received; /* Bytes of the body. */
    struct {
        const gm_shared *buffer; /* Set, these bytes stand for the body. */
        const uint8_t *bytes;
        size_t size;
    } from;
    const gm_shared *into;
    size_t put_on_gpu; /* The bytes of values in `into`, which the body leaves out. */

    unsigned status; /* 200 unless the route says. */
    bool is_last;    /* The connection closes after the answer. */
    const char *content_type;
    gm_rope body;
    /* In place of the body: waits for the answer's next bytes, and returns their count; 0 at its end, and
     * -1 to break it off. */
    ssize_t (*stream)(http_request *request, char *bytes, size_t room);
    uint64_t stream_size; /* 0 if it is not known. */
    struct {
        const char *name;
        char value[400];
    } headers[HTTP_MAX_HEADERS];
    size_t header_count;

    uint64_t started_ns, lap_ns;
    char timing[192];
};

const char *http_header(const http_request *request, const char *name); /* NULL if absent. */
/* The host and port that the client asked for. NULL if it named none. */
const char *http_host(const http_request *request);
/* `name` must outlive the request. Bytes that no header may hold become question marks. */
void http_set_header(http_request *request, const char *name, const char *format, ...) GM_PRINTF(3);
/* Puts the time since the last lap into Server-Timing and the metrics. */
void http_lap(http_request *request, const char *stage);
/* For a route that takes no options. */
bool http_refuse_options(http_request *request, gm_error *err);
