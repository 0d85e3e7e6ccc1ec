/* clients/c/internal.h: what the library's files share. */
#pragma once

#include <cjson/cJSON.h>
#include <curl/curl.h>
#include <time.h>

#include "gridmap.h"

/* Memory that the daemon lent, or ordinary memory in its place. All zeros is none. */
typedef struct gmc_buffer {
    char *bytes;
    size_t size;
    bool lent;
    int lease;
    char id[128]; /* Empty unless the daemon knows it. */
    struct gmc_buffer *next;
} gmc_buffer;

typedef struct {
    long status;
    const char *bytes; /* In `received`, or in the buffer for answers. */
    size_t size;
    size_t shared_size; /* From Gridmapd-Into. */
    uint64_t version;
    unsigned retry_after;
} gmc_reply;

/* One exchange. */
typedef struct {
    const char *method, *target;
    const gridmap_points *body; /* May be NULL; `key` too. */
    const char *key;
} gmc_message;

typedef enum { GMC_ANSWERED, GMC_BROKEN /* Worth another try. */, GMC_FAILED } gmc_outcome;

struct gridmap_client {
    gridmap_config config; /* Its strings are the client's own. */
    CURL *curl;
    bool is_local;
    bool timed_out;           /* In this attempt, perhaps while it asked for a buffer. */
    uint64_t moved, moved_ms; /* The bytes of this exchange so far, and when the last of them moved. */

    gmc_reply reply;
    char *received;
    size_t received_room;
    char *summary;
    cJSON *document;

    gmc_buffer staging, answers, *allocated;
    size_t answer_size;
    uint64_t next_borrow_ms;

    char error[2048];
    int status;
};

/* Returns false. */
bool gmc_fail(gridmap_client *client, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Fails, as the daemon was silent. */
void gmc_time_out(gridmap_client *client);
uint64_t gmc_now_ms(void);
/* NULL unless the address is unix:PATH. */
const char *gmc_socket_path(const gridmap_client *client);

/* Fills client->reply. */
gmc_outcome gmc_exchange(gridmap_client *client, const gmc_message *message);
/* gridmap_request, with options that follow the caller's. The answer is client->reply. */
bool gmc_request(gridmap_client *client, const char *method, const char *map, const char *route,
                 const gridmap_points *body, const char *const *options, const char *own_options);

/* Asks on that Unix socket; @ starts an abstract name. */
bool gmc_lease(gridmap_client *client, const char *socket_path, size_t size, gmc_buffer *buffer);
void gmc_release(gmc_buffer *buffer);

/* These give NULL for what must travel over the socket. */
const gmc_buffer *gmc_place(gridmap_client *client, const gridmap_points *points, size_t *offset);
const gmc_buffer *gmc_room_for_answer(gridmap_client *client);
/* For when the daemon may still be using the request's buffers. */
void gmc_drop_scratch(gridmap_client *client);
/* For when it no longer knows any. With `pause`, no new ones are asked for, for a while. */
void gmc_forget_buffers(gridmap_client *client, bool pause);
