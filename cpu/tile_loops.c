/* Changing a map's tiles. A sweep reaches few of a tile's cells, and far from the sensor few have points. */
#include "cpu/loops.h"
#include "grid/fusion/update.h"

enum { TILES_AT_ONCE = 4, LOOKAHEAD = 6, RUN = 4 };

GM_INLINE size_t list_scanned(const gm_cells *scan, const gm_tile_job *job, uint16_t *cells, uint32_t *slots)
{
    gm_geometry tile = gm_tile_grid(&scan->grid, job->place), part = gm_geometry_overlap(&tile, &scan->grid);
    size_t count = 0;
    for (int64_t row = part.row; part.width && row < part.row + part.height; row++) {
        const uint32_t *line = &scan->slots[gm_index_in(&scan->grid, part.col, row)];
        size_t first = gm_index_in(&tile, part.col, row);
        for (size_t x = 0; x < part.width; x++) {
            cells[count] = (uint16_t)(first + x);
            slots[count] = line[x];
            count += line[x] != 0;
        }
    }
    return count;
}

#define FETCH_CHANNEL(name, ...)                                                                             \
    if (planes->name)                                                                                        \
        __builtin_prefetch(&planes->name[index]),                                                            \
            __builtin_prefetch((const char *)&planes->name[index + 1] - 1);
GM_INLINE void fetch_cell(const gm_planes *planes, size_t index){GM_CHANNELS(FETCH_CHANNEL)}

GM_INLINE void fuse_body(void *context, size_t part)
{
    const cpu_op_run *run = context;
    const gm_fuse_scan_args args = *(const gm_fuse_scan_args *)run->arguments;
    for (size_t tile = part * TILES_AT_ONCE; tile < GM_MIN((part + 1) * TILES_AT_ONCE, run->height); tile++) {
        uint16_t cells[GM_TILE_CELLS] = {0};
        uint32_t slots[GM_TILE_CELLS] = {0};
        size_t count = list_scanned(&args.scan, &args.edit.jobs[tile], cells, slots);
        for (size_t i = 0; i < count + LOOKAHEAD; i++) {
            if (i < count) {
                fetch_cell(&args.edit.jobs[tile].planes, cells[i]);
                fetch_cell(&args.scan.planes, slots[i]);
            }
            if (i >= LOOKAHEAD && gm_fuse_scan_sift(&args, cells[i - LOOKAHEAD], (uint32_t)tile))
                gm_fuse_scan(&args, cells[i - LOOKAHEAD], (uint32_t)tile);
        }
    }
}
CPU_LOOP(fuse_scan, fuse_body, (size_t)TILES_AT_ONCE *GM_TILE_CELLS)

static void copy_cells(const gm_tile_copy *copy, int channel, size_t first, size_t count)
{
    size_t size = gm_channel_size(copy->channels, channel);
    char *to = (char *)copy->to.of[channel] + first * size;
    if (copy->from.of[channel])
        memcpy(to, (const char *)copy->from.of[channel] + first * size, count * size);
    else
        memset(to, 0, count * size);
}

static bool has_any_points(const gm_estimate *run)
{
    bool any = false;
    for (size_t i = 0; i < RUN; i++)
        any |= gm_estimate_exists(&run[i]);
    return any;
}

static void copy_tile(void *list, size_t part)
{
    const gm_tile_copy *copy = (const gm_tile_copy *)list + part;
    unsigned of_points =
        copy->to.estimate ? copy->channels & (GM_ALL_POINT_CHANNELS | GM_CHANNEL(fields)) : 0;
    for (int channel = 0; channel < GM_CHANNEL_COUNT; channel++)
        if ((copy->channels & ~of_points) >> channel & 1)
            copy_cells(copy, channel, 0, GM_TILE_CELLS);
#ifdef __SANITIZE_ADDRESS__
    /* Reads as NaN, so that an operation that looks at a cell with no points shows every time. */
    for (unsigned left = of_points; left; left &= left - 1)
        memset(copy->to.of[__builtin_ctz(left)], UINT8_MAX,
               GM_TILE_CELLS * gm_channel_size(copy->channels, __builtin_ctz(left)));
#endif
    for (size_t end, first = 0; of_points && first < GM_TILE_CELLS; first = end + RUN) {
        for (end = first; end < GM_TILE_CELLS && has_any_points(&copy->to.estimate[end]);)
            end += RUN;
        for (unsigned left = end > first ? of_points : 0; left; left &= left - 1)
            copy_cells(copy, __builtin_ctz(left), first, end - first);
    }
}

void cpu_copy_tiles(gm_queue *queue, const gm_tile_copy *list, size_t count)
{
    gm_workers *workers = cpu_settle(queue);
    gm_workers_run(count > TILES_AT_ONCE ? workers : NULL, count, copy_tile, (void *)list);
}
