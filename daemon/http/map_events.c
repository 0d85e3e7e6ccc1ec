/* GET /v1/maps/NAME/events: a server-sent event for each version.
 * A listener has its own thread and reads from the map's history, so nothing ever waits for it. */
#include <stdio.h>

#include "daemon/http/map_request.h"
#include "daemon/http/respond.h"
#include "daemon/http/routes.h"

/* A listener that has vanished without a word shows only when it is written to. */
enum { HEARTBEAT_SECONDS = 5 };

typedef struct {
    map_request base;
    gm_news heard; /* The last that it was told. */
    char event[512];
    size_t event_size, event_sent;
} listener;

static bool write_event(listener *self)
{
    const gm_news *news = &self->heard;
    cJSON *object = cJSON_CreateObject();
    char data[sizeof self->event - 64];
    bool ok = gm_json_add(object, "version", gm_json_count(news->version)) &&
              gm_json_add(object, "grid", gm_json_grid(&news->window)) &&
              gm_json_add(object, "stamp", gm_json_exact(news->now)) &&
              cJSON_PrintPreallocated(object, data, sizeof data, false);
    cJSON_Delete(object);
    self->event_size = ok ? (size_t)snprintf(self->event, sizeof self->event, "id: %ju\ndata: %s\n\n",
                                             (uintmax_t)news->version, data)
                          : 0;
    return ok;
}

static bool next_event(http_request *request)
{
    listener *self = request->state;
    uint64_t seconds = GM_MIN(request->config->idle_timeout, (uint64_t)HEARTBEAT_SECONDS);
    gm_wait_result result = GM_QUIET;
    for (; result == GM_QUIET && seconds; seconds--) {
        if (!gm_may_go_on(&(gm_error){0}))
            return false;
        result = gm_history_wait(gm_map_history(self->base.map), self->heard.version, 1, &self->heard);
    }
    self->event_sent = 0;
    if (result == GM_QUIET)
        self->event_size = (size_t)snprintf(self->event, sizeof self->event, ":\n\n");
    return result == GM_QUIET || (result == GM_NEWS && write_event(self));
}

static ssize_t stream(http_request *request, char *bytes, size_t room)
{
    listener *self = request->state;
    if (self->event_sent == self->event_size && !next_event(request))
        return 0;
    size_t size = GM_MIN(room, self->event_size - self->event_sent);
    memcpy(bytes, self->event + self->event_sent, size);
    self->event_sent += size;
    return (ssize_t)size;
}

/* The first event is the current version, unless the listener comes back and has missed some. */
static bool finish(http_request *request, gm_error *err)
{
    listener *self = request->state;
    if (!http_refuse_options(request, err) || !map_request_begin(request, 0, err))
        return false;
    gm_head head = gm_map_head(self->base.map);
    self->heard = (gm_news){head.version, head.window, gm_stamp_of(&head)};
    const char *last = http_header(request, "Last-Event-ID");
    uint64_t seen;
    if (last && gm_parse_integer(last, 0, head.version, &seen, &(gm_error){0}))
        self->heard.version = seen;
    else if (!write_event(self))
        return gm_out_of_memory(err);
    request->content_type = "text/event-stream";
    request->stream = stream;
    http_set_header(request, "Cache-Control", "no-cache");
    return true;
}

const http_route http_events_route = {.methods = HTTP_GET,
                                      .path = "/v1/maps/*/events",
                                      .is_listener = true,
                                      .state_size = sizeof(listener),
                                      .finish = finish,
                                      .end = map_request_end};
