#include "engine/layers/ground.h"

#include "engine/layers/heights.h"

#define BLOCK_SIDE 0.5

/* The first two bound the work where cells are tiny or object_size is huge. Each growth turns one corner. */
enum { MOST_CELLS_A_BLOCK = 64, WIDEST_OPENING = 64, GROWTHS = 3 };

typedef struct {
    gm_queue *queue;
    gm_blocks blocks;
    uint32_t width, height;
    size_t count;
    int widest; /* The reach of the widest opening, in blocks. */
} block_grid;

static block_grid lay_blocks(const gm_workbench *bench)
{
    const gm_geometry *grid = &bench->source->grid;
    int cells = (int)fmin(fmax(floor(BLOCK_SIDE * grid->inverse + 0.5), 1), MOST_CELLS_A_BLOCK);
    block_grid self = {.queue = bench->queue,
                       .blocks = {.cells = cells,
                                  .skip_col = (int)((grid->col % cells + cells) % cells),
                                  .skip_row = (int)((grid->row % cells + cells) % cells),
                                  .side = cells * grid->resolution},
                       .widest = 1};
    self.width = (uint32_t)gm_divide_up(grid->width + self.blocks.skip_col, cells);
    self.height = (uint32_t)gm_divide_up(grid->height + self.blocks.skip_row, cells);
    self.count = (size_t)self.width * self.height;
    while (self.widest < WIDEST_OPENING &&
           (2 * self.widest - 1) * self.blocks.side < bench->options->object_size)
        self.widest *= 2;
    return self;
}

static double *new_heights(const block_grid *self)
{
    return gm_alloc(self->queue, self->count * sizeof(double));
}

static gm_sheet sheet(const block_grid *self, const double *values)
{
    return (gm_sheet){values, self->width, self->height};
}

/* Flags the blocks that stand out, and returns the widest erosion. */
static const double *open_blocks(const block_grid *self, const double *lows, uint8_t *raised)
{
    const double *least = lows;
    for (int reach = 1; reach <= self->widest; reach *= 2) {
        double *wider = new_heights(self);
        GM_RUN(self->queue, erode, self->width, self->height, .least = sheet(self, least), .reach = reach / 2,
               .wider = wider);
        if (least != lows)
            gm_free(self->queue, least);
        least = wider;
        /* A wider window cuts more off a hill, so it must find more to call a block raised. */
        GM_RUN(self->queue, open_blocks, self->width, self->height, .lows = sheet(self, lows), .least = least,
               .reach = reach, .tolerance = 0.1 + 0.2 * reach * self->blocks.side, .raised = raised);
    }
    return least;
}

static const uint8_t *grow(const gm_workbench *bench, const block_grid *self, const double *lows,
                           uint8_t *raised)
{
    gm_eye eye = gm_locate(bench, bench->origin);
    double max_rise =
        bench->is_robots && gm_takes_stairs(bench) ? gm_max_gradient(bench) * self->blocks.side : 0;
    uint8_t *is_ground = gm_alloc(self->queue, self->count);
    GM_RUN(self->queue, seed_ground, self->width, self->height, .lows = sheet(self, lows), .raised = raised,
           .sensor_col = floor((eye.col + 0.5 + self->blocks.skip_col) / self->blocks.cells),
           .sensor_row = floor((eye.row + 0.5 + self->blocks.skip_row) / self->blocks.cells),
           .sensor_z = bench->origin[2], .farthest = 2 * self->widest, .is_ground = is_ground);
    uint8_t *before = raised;
    for (int i = 0; i < GROWTHS; i++) {
        gm_copy(self->queue, before, is_ground, self->count);
        GM_RUN(self->queue, grow_ground, self->width, self->height, .lows = sheet(self, lows),
               .is_ground = before, .side = self->blocks.side, .max_step = bench->options->max_step,
               .max_rise = max_rise, .grown = is_ground);
    }
    return is_ground;
}

const double *gm_seen_ground(gm_workbench *bench)
{
    if (bench->seen_ground)
        return bench->seen_ground;
    gm_need_heights(bench);
    gm_queue *queue = bench->queue;
    const block_grid self = lay_blocks(bench);
    double *pooled = new_heights(&self), *lows = new_heights(&self), *levels = new_heights(&self);
    GM_RUN(queue, pool_blocks, self.width, self.height, .cells = gm_sheet_of(bench, bench->lows),
           .blocks = self.blocks, .width = self.width, .lows = pooled);
    GM_RUN(queue, drop_ghosts, self.width, self.height, .job = {pooled, lows, GM_GHOST_REACH, GM_GHOST_REACH},
           .side = self.blocks.side);

    uint8_t *raised = gm_alloc_zeroed(queue, self.count);
    const double *least = open_blocks(&self, lows, raised);
    const uint8_t *is_ground = grow(bench, &self, lows, raised);
    GM_RUN(queue, level_blocks, self.width, self.height, .lows = sheet(&self, pooled), .is_ground = is_ground,
           .least = least, .farthest = 2 * self.widest, .levels = levels);

    double *ground = gm_new_values(bench);
    GM_RUN(queue, settle_ground, bench->width, bench->height, .lows = gm_sheet_of(bench, bench->lows),
           .levels = sheet(&self, levels), .blocks = self.blocks,
           .has_flights = bench->is_robots && gm_takes_stairs(bench), .ground = ground);
    const void *spent[] = {pooled, lows, levels, raised, least, is_ground, bench->lows};
    for (size_t i = 0; i < GM_COUNT_OF(spent); i++)
        gm_free(queue, spent[i]);
    bench->lows = NULL;
    return bench->seen_ground = ground;
}
