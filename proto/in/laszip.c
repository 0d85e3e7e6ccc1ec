#include "proto/in/laszip.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

#include "proto/in/las_point.h"

static uv_once_t once = UV_ONCE_INIT;
static gm_laszip library;
static char failure[256];

static void *open_near_program(const char *relative)
{
    char program[PATH_MAX], path[PATH_MAX + 64];
    size_t size = sizeof program;
    if (uv_exepath(program, &size) != 0)
        return NULL;
    snprintf(path, sizeof path, "%s/%s", dirname(program), relative);
    return dlopen(path, RTLD_NOW);
}

static void *open_library(void)
{
    const char *chosen = getenv("GRIDMAPD_LASZIP");
    if (chosen && chosen[0])
        return dlopen(chosen, RTLD_NOW);
    /* In a build folder, in an installation, and the system's own. */
    void *handle = open_near_program("liblaszip.so.8");
    handle = handle ? handle : open_near_program("../lib/gridmapd/liblaszip.so.8");
    handle = handle ? handle : dlopen("liblaszip.so.8", RTLD_NOW);
    return handle ? handle : dlopen("liblaszip.so", RTLD_NOW);
}

/* ISO C has no cast from dlsym's pointer to a function's. */
static bool find(void *handle, const char *name, void *function)
{
    void *symbol = dlsym(handle, name);
    memcpy(function, &symbol, sizeof symbol);
    return symbol != NULL;
}

static void load(void)
{
    void *handle = open_library();
    if (handle && find(handle, "laszip_create", &library.create) &&
        find(handle, "laszip_open_reader", &library.open_reader) &&
        find(handle, "laszip_get_point_pointer", &library.get_point_pointer) &&
        find(handle, "laszip_read_point", &library.read_point) &&
        find(handle, "laszip_get_error", &library.get_error))
        return;
    const char *reason = dlerror();
    snprintf(failure, sizeof failure, "%s", reason ? reason : "no reason given");
}

const gm_laszip *gm_laszip_load(gm_error *err)
{
    uv_once(&once, load);
    if (!failure[0])
        return &library;
    gm_fail(err, GM_UNSUPPORTED,
            "LAZ needs the LASzip library, which this daemon could not load (%s); "
            "install liblaszip8 (Debian 13), "
            "or use `micromamba create -p DIR -c conda-forge laszip` and start the daemon with "
            "GRIDMAPD_LASZIP=DIR/lib/liblaszip.so, or send LAS, as `pdal translate in.laz out.las` writes it",
            failure);
    return NULL;
}

void gm_laszip_pack(const gm_laszip_point *point, unsigned format, uint8_t *record, uint32_t stride)
{
    const gm_las_shape *shape = &gm_las_shapes[format];
    memcpy(record, point->legacy, sizeof point->legacy);
    if (format >= GM_LAS_FIRST_EXTENDED) {
        unsigned flags = point->channel_and_flags >> 4, channel = point->channel_and_flags >> 2 & 3;
        record[14] = point->returns;
        record[15] = (uint8_t)(flags | channel << 4 | (point->legacy[14] & 0xc0));
        record[16] = point->classification;
        memcpy(record + 18, point->scan_angle, 2);
        memcpy(record + 20, point->legacy + 18, 2);
    }
    if (shape->time_at)
        memcpy(record + shape->time_at, point->gps_time, sizeof point->gps_time);
    if (shape->color_at)
        memcpy(record + shape->color_at, point->color, sizeof point->color);
    if (shape->infrared_at)
        memcpy(record + shape->infrared_at, point->infrared, sizeof point->infrared);
    if (point->extra_size > 0)
        memcpy(record + shape->size, point->extra, GM_MIN((uint32_t)point->extra_size, stride - shape->size));
}
