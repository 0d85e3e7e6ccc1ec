/* gridmap.h: the C client of gridmapd. Point clouds in, grid maps out.
 *
 * A call that can fail returns false or NULL, and gridmap_error says why. One thread at a time may use a
 * client, and not across a fork. What a call hands back is the client's, and lasts until its next request.
 *
 * `options` is NULL, or the daemon's options as "NAME=VALUE" strings, unescaped, with NULL after the last. */
#ifndef GRIDMAP_H
#define GRIDMAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef struct gridmap_client gridmap_client;

/* All zeros is the defaults. */
typedef struct {
    const char *url;     /* http://, https:// or unix:PATH. Else GRIDMAPD_URL, or this host. */
    const char *token;   /* Else GRIDMAPD_TOKEN. */
    const char *ca_file; /* Else GRIDMAPD_CA_FILE, or the system's certificates. */
    unsigned timeout;    /* Seconds in which nothing moves; 120. */
    unsigned attempts;   /* At a daemon that is busy or away; 5. */
    bool no_shared_memory;
    void (*on_progress)(void *context, uint64_t sent, uint64_t total); /* Bytes of the upload. */
    void (*on_warning)(void *context, const char *text);               /* What the daemon finds odd. */
    void *context;
} gridmap_config;

/* Bytes in memory, or else files, which add up to one cloud. Headerless points need the option `fields`. */
typedef struct {
    const void *bytes;
    size_t size;
    const char *const *paths;
    size_t path_count;
} gridmap_points;

enum { GRIDMAP_MAX_LAYERS = 32 };

typedef struct {
    double origin[2]; /* The lower left corner of row 0, column 0. */
    double resolution;
    uint32_t width, height;
    uint64_t version;          /* Of a map; else 0. */
    uint64_t received, binned; /* Points; 0 if none were sent. */
    size_t layer_count;
    const char *names[GRIDMAP_MAX_LAYERS];
    const float *layers[GRIDMAP_MAX_LAYERS]; /* [row * width + column]; NaN if empty, or 0 in count. */
    const char *summary;                     /* The JSON document, with the statistics. */
} gridmap_grid;

typedef struct {
    const void *bytes;
    size_t size;
} gridmap_answer;

/* Does not connect yet. `config` may be NULL, and is copied. NULL is out of memory. */
gridmap_client *gridmap_open(const gridmap_config *config);
/* Also frees what gridmap_alloc gave. Accepts NULL. */
void gridmap_close(gridmap_client *client);

/* Once a request has been sent, `watch` is called with the config's context as its answer arrives, and about
 * once a second while none does. `total` is 0 until the size is known. NULL ends the calls. */
void gridmap_watch_answers(gridmap_client *client,
                           void (*watch)(void *context, uint64_t received, uint64_t total));

/* Of the last failure: the daemon's own message if it sent one, and its HTTP status or else 0. */
const char *gridmap_error(const gridmap_client *client);
int gridmap_status(const gridmap_client *client);

bool gridmap_rasterize(gridmap_client *client, const gridmap_points *points, const char *const *options,
                       gridmap_grid *grid);
/* NULL if the grid has no such layer. */
const float *gridmap_layer(const gridmap_grid *grid, const char *name);

/* Succeeds too if the map exists alike. */
bool gridmap_map_create(gridmap_client *client, const char *map, const char *const *options);
/* A batch counts once, however often it had to be sent. `grid` may be NULL, to leave the cells there. */
bool gridmap_map_add(gridmap_client *client, const char *map, const gridmap_points *points,
                     const char *const *options, gridmap_grid *grid);
bool gridmap_map_cells(gridmap_client *client, const char *map, const char *const *options,
                       gridmap_grid *grid);
bool gridmap_map_delete(gridmap_client *client, const char *map);

/* Any route, in any format. With a `map` the path is /v1/maps/MAP and then `route`, such as "/cells" or "";
 * with NULL it is `route` alone. `body` and `answer` may be NULL. */
bool gridmap_request(gridmap_client *client, const char *method, const char *map, const char *route,
                     const gridmap_points *body, const char *const *options, gridmap_answer *answer);

/* Memory for points that the daemon reads in place; ordinary memory where it lends none. Counts as a request.
 */
void *gridmap_alloc(gridmap_client *client, size_t size);
void gridmap_free(gridmap_client *client, void *memory);
/* Whether these bytes would be read in place. */
bool gridmap_is_shared(const gridmap_client *client, const void *bytes, size_t size);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
