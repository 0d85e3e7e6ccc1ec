/* clients/c/state.h: what a client holds, and its last error. Every other file of the library builds on it.
 */
#pragma once

#include <cjson/cJSON.h>
#include <curl/curl.h>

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

struct gridmap_client {
    gridmap_config config; /* Its strings are the client's own. */
    void (*watch_answer)(void *context, uint64_t received, uint64_t total);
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
