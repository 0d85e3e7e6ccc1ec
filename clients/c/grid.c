/* The calls that have a route of their own, and the `arrays` format that gives them a grid. */
#include <stdlib.h>
#include <string.h>

#include "request.h"

#define AS_ARRAYS "format=arrays&dtype=float32"

enum { NPY_PREFIX_SIZE = 10, NPY_HEADER_SIZE = 128 };

/* Layers, height and width, if the answer is long enough for them. */
static bool read_shape(const gmc_reply *reply, size_t shape[3])
{
    char header[NPY_HEADER_SIZE] = "";
    if (reply->size < NPY_HEADER_SIZE || memcmp(reply->bytes, "\x93NUMPY", 6) != 0)
        return false;
    memcpy(header, reply->bytes + NPY_PREFIX_SIZE, NPY_HEADER_SIZE - NPY_PREFIX_SIZE);
    char *at = strchr(header, '(');
    size_t room = (reply->size - NPY_HEADER_SIZE) / sizeof(float);
    for (int axis = 0; axis < 3; axis++) {
        if (!at || !*at || !(shape[axis] = strtoul(at + 1, &at, 10)))
            return false;
        room /= shape[axis];
    }
    return room > 0 && shape[0] <= GRIDMAP_MAX_LAYERS && strstr(header, "'<f4'");
}

static const cJSON *member(const cJSON *document, const char *outer, const char *inner)
{
    return cJSON_GetObjectItemCaseSensitive(cJSON_GetObjectItemCaseSensitive(document, outer), inner);
}

static uint64_t count_of(const cJSON *number)
{
    return cJSON_IsNumber(number) && number->valuedouble > 0 ? (uint64_t)number->valuedouble : 0;
}

static bool read_grid(gridmap_client *client, gridmap_grid *grid)
{
    const gmc_reply *reply = &client->reply;
    size_t shape[3];
    if (!read_shape(reply, shape))
        return gmc_fail(client, "the answer is not in the format `arrays`; is this gridmapd?");
    size_t cells = shape[1] * shape[2], end = NPY_HEADER_SIZE + shape[0] * cells * sizeof(float);
    free(client->summary);
    cJSON_Delete(client->document);
    client->summary = strndup(reply->bytes + end, reply->size - end);
    client->document = cJSON_Parse(client->summary);

    const cJSON *document = client->document, *origin = member(document, "grid", "origin"), *layer,
                *stats = cJSON_GetObjectItemCaseSensitive(document, "stats");
    if (!cJSON_IsObject(stats) || (size_t)cJSON_GetArraySize(stats) != shape[0])
        return gmc_fail(client, "the answer's summary cannot be read");
    *grid = (gridmap_grid){.origin = {cJSON_GetNumberValue(cJSON_GetArrayItem(origin, 0)),
                                      cJSON_GetNumberValue(cJSON_GetArrayItem(origin, 1))},
                           .resolution = cJSON_GetNumberValue(member(document, "grid", "resolution")),
                           .width = (uint32_t)shape[2],
                           .height = (uint32_t)shape[1],
                           .version = reply->version,
                           .received = count_of(member(document, "points", "received")),
                           .binned = count_of(member(document, "points", "binned")),
                           .summary = client->summary};
    for (layer = stats->child; layer; layer = layer->next, grid->layer_count++) {
        grid->names[grid->layer_count] = layer->string;
        grid->layers[grid->layer_count] =
            (const float *)(reply->bytes + NPY_HEADER_SIZE) + grid->layer_count * cells;
    }
    return true;
}

const float *gridmap_layer(const gridmap_grid *grid, const char *name)
{
    for (size_t i = 0; i < grid->layer_count; i++)
        if (strcmp(grid->names[i], name) == 0)
            return grid->layers[i];
    return NULL;
}

bool gridmap_rasterize(gridmap_client *client, const gridmap_points *points, const char *const *options,
                       gridmap_grid *grid)
{
    return gmc_request(client, "POST", NULL, "/v1/rasterize", points, options, AS_ARRAYS) &&
           read_grid(client, grid);
}

bool gridmap_map_create(gridmap_client *client, const char *map, const char *const *options)
{
    return gmc_request(client, "PUT", map, "", NULL, options, NULL);
}

bool gridmap_map_add(gridmap_client *client, const char *map, const gridmap_points *points,
                     const char *const *options, gridmap_grid *grid)
{
    return gmc_request(client, "POST", map, "/points", points, options, grid ? AS_ARRAYS : NULL) &&
           (!grid || read_grid(client, grid));
}

bool gridmap_map_cells(gridmap_client *client, const char *map, const char *const *options,
                       gridmap_grid *grid)
{
    return gmc_request(client, "GET", map, "/cells", NULL, options, AS_ARRAYS) && read_grid(client, grid);
}

bool gridmap_map_delete(gridmap_client *client, const char *map)
{
    return gmc_request(client, "DELETE", map, "", NULL, NULL, NULL);
}
