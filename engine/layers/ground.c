#include "engine/layers/ground.h"

#include "engine/layers/heights.h"

#define BLOCK_SIDE 0.5
#define THINNEST_SPACING 5.0
#define GROWTH_REACH 8.0

/* These bound the work where cells are tiny or object_size is huge. */
enum { MOST_CELLS_A_BLOCK = 64, WIDEST_OPENING = 64, PRUNINGS = 2, WALKS = 3 };

/* How hilly the ground is taken to be. */
typedef struct {
    /* A wider window cuts more off a hill, so it must find more to call a block raised. */
    double opening_slope;
    double bend_of_slope; /* How much more a steep surface may bend than a level one. */
    int growths;
} landscape;

/* A robot sees many things without the ground around them, and to take one for ground is the worse error. */
static const landscape surveyed = {0.13, 0.8, 8}, driven = {0.08, 0.4, 3};

typedef struct {
    gm_queue *queue;
    landscape land;
    gm_blocks blocks;
    uint32_t width, height;
    size_t count;
    int widest;            /* The reach of the widest opening, in blocks. */
    double *pooled, *lows; /* With ghosts, and without. */
    uint8_t *is_face;
    uint64_t *masks; /* Of the ground after each round. */
    size_t rounds;
} block_grid;

static block_grid lay_blocks(const gm_workbench *bench)
{
    const gm_geometry *grid = &bench->source->grid;
    int cells = (int)fmin(fmax(floor(BLOCK_SIDE * grid->inverse + 0.5), 1), MOST_CELLS_A_BLOCK);
    block_grid self = {.queue = bench->queue,
                       .land = bench->is_robots ? driven : surveyed,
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

static uint64_t *new_mask(gm_queue *queue, uint32_t width, uint32_t height)
{
    return gm_alloc_zeroed(queue, gm_mask_words(width, height) * sizeof(uint64_t));
}

static gm_scatter scatter_of(gm_sheet heights, const uint64_t *mask, double side, double reach, double blur)
{
    return (gm_scatter){heights, mask, (int)fmin(fmax(reach / side, 2), GM_FARTHEST_NEARBY),
                        blur * blur / (side * side)};
}

/* Free only `scatter.mask`: `south` and `north` lie in the same block. */
static gm_outlook look_out(gm_queue *queue, gm_sheet heights, double side, double reach, double blur)
{
    size_t words = gm_mask_words(heights.width, heights.height);
    uint64_t *masks = gm_alloc_zeroed(queue, 3 * words * sizeof *masks);
    gm_outlook outlook = {scatter_of(heights, masks, side, reach, blur), NULL, NULL};
    if (!masks)
        return outlook;
    outlook.south = masks + words, outlook.north = masks + 2 * words;
    uint32_t across = (uint32_t)gm_divide_up(heights.width, 64);
    GM_RUN(queue, mask_known, across, heights.height, heights, masks);
    gm_run(queue, GM_OP_look_out, &outlook, across, heights.height);
    return outlook;
}

static uint8_t *find_sampled(const gm_workbench *bench, const block_grid *self)
{
    gm_sheet lows = sheet(self, self->pooled);
    gm_find_sampled_args args = {.lows.scatter.heights = lows,
                                 .is_sampled = gm_alloc(self->queue, self->count)};
    if (!bench->is_robots)
        args.lows = look_out(self->queue, lows, self->blocks.side, THINNEST_SPACING, 1);
    gm_run(self->queue, GM_OP_find_sampled, &args, self->width, self->height);
    gm_free(self->queue, args.lows.scatter.mask);
    return args.is_sampled;
}

/* Flags the blocks that stand out, and returns the widest erosion. */
static const double *open_blocks(const gm_workbench *bench, const block_grid *self, uint8_t *raised)
{
    const uint8_t *is_sampled = find_sampled(bench, self);
    const double *least = self->lows;
    for (int reach = 1; reach <= self->widest; reach *= 2) {
        double *wider = new_heights(self);
        GM_RUN(self->queue, erode, self->width, self->height, .least = sheet(self, least), .reach = reach / 2,
               .wider = wider);
        if (least != self->lows)
            gm_free(self->queue, least);
        least = wider;
        GM_RUN(self->queue, open_blocks, self->width, self->height, .lows = sheet(self, self->lows),
               .least = least, .is_sampled = is_sampled, .reach = reach,
               .tolerance = 0.1 + self->land.opening_slope * reach * self->blocks.side, .raised = raised);
    }
    gm_free(self->queue, is_sampled);
    return least;
}

static uint64_t *next_mask(block_grid *self)
{
    return self->masks ? self->masks + self->rounds++ * gm_mask_words(self->width, self->height) : NULL;
}

static const uint64_t *review(block_grid *self, const uint64_t *ground, bool prunes)
{
    gm_review_ground_args args = {.ground = scatter_of(sheet(self, self->pooled), ground, self->blocks.side,
                                                       GROWTH_REACH, prunes ? 1.4 : 1),
                                  .prunes = prunes,
                                  .side = self->blocks.side,
                                  .noise = prunes ? 0.1 : 0.05,
                                  .bend_of_slope = prunes ? 0.3 : self->land.bend_of_slope,
                                  .unghosted = self->lows,
                                  .is_face = self->is_face,
                                  .next = next_mask(self)};
    gm_run(self->queue, GM_OP_review_ground, &args, self->width, self->height);
    return args.next;
}

static const uint64_t *grow(const gm_workbench *bench, block_grid *self, const uint8_t *raised)
{
    gm_eye eye = gm_locate(bench, bench->origin);
    double max_rise =
        bench->is_robots && gm_takes_stairs(bench) ? gm_max_gradient(bench) * self->blocks.side : 0;
    self->masks = new_mask(self->queue, self->width,
                           self->height * (uint32_t)(1 + PRUNINGS + WALKS + self->land.growths));
    uint64_t *next = next_mask(self);
    GM_RUN(self->queue, seed_ground, self->width, self->height, .lows = sheet(self, self->lows),
           .raised = raised, .is_face = self->is_face,
           .sensor_col = floor((eye.col + 0.5 + self->blocks.skip_col) / self->blocks.cells),
           .sensor_row = floor((eye.row + 0.5 + self->blocks.skip_row) / self->blocks.cells),
           .sensor_z = bench->origin[2], .farthest = 2 * self->widest, .ground = next);
    const uint64_t *ground = next;
    for (int i = 0; i < PRUNINGS; i++)
        ground = review(self, ground, true);
    /* A walk goes straight, so each further one lets the ground turn a corner. */
    for (int i = 0; i < WALKS; i++) {
        next = next_mask(self);
        GM_RUN(self->queue, grow_ground, self->width, self->height, .lows = sheet(self, self->lows),
               .ground = ground, .is_face = self->is_face, .side = self->blocks.side,
               .max_step = bench->options->max_step, .max_rise = max_rise, .next = next);
        ground = next;
    }
    for (int i = 0; i < self->land.growths; i++)
        ground = review(self, ground, false);
    return ground;
}

static void pool_blocks(const gm_workbench *bench, block_grid *self)
{
    self->pooled = new_heights(self);
    self->lows = new_heights(self);
    self->is_face = bench->is_robots ? gm_alloc(self->queue, self->count) : NULL;
    GM_RUN(self->queue, pool_blocks, self->width, self->height, .cells = gm_sheet_of(bench, bench->lows),
           .blocks = self->blocks, .width = self->width, .lows = self->pooled, .source = *bench->source,
           .highs = gm_sheet_of(bench, bench->highs), .is_face = self->is_face,
           .tallest_step = fmax(bench->options->max_step, GM_NOISE_SPAN) + bench->source->grid.resolution);
    GM_RUN(self->queue, drop_ghosts, self->width, self->height,
           .job = {self->pooled, self->lows, GM_GHOST_REACH, GM_GHOST_REACH}, .side = self->blocks.side);
}

bool gm_keeps_only_ground(const gm_options *options)
{
    const uint64_t ground = 1 << 2, bare = ground | 1 << 8 | 1 << 9 | 1 << 11;
    const uint64_t *kept = options->classes;
    return options->has.classes && (kept[0] & ground) && !((kept[0] & ~bare) | kept[1] | kept[2] | kept[3]);
}

const double *gm_seen_ground(gm_workbench *bench)
{
    if (bench->seen_ground)
        return bench->seen_ground;
    gm_need_heights(bench);
    if (bench->is_all_ground)
        return bench->seen_ground = bench->lows;
    gm_queue *queue = bench->queue;
    block_grid self = lay_blocks(bench);
    pool_blocks(bench, &self);
    uint8_t *raised = gm_alloc_zeroed(queue, self.count);
    const double *least = open_blocks(bench, &self, raised);
    const uint64_t *is_ground = grow(bench, &self, raised);
    double *levels = new_heights(&self), *ground = gm_new_values(bench);
    GM_RUN(queue, level_blocks, self.width, self.height,
           .ground = scatter_of(sheet(&self, self.pooled), is_ground, self.blocks.side,
                                2 * self.widest * self.blocks.side, 0.7),
           .least = least, .unghosted = self.lows, .levels = levels);
    GM_RUN(queue, settle_ground, bench->width, bench->height, .lows = gm_sheet_of(bench, bench->lows),
           .levels = sheet(&self, levels), .blocks = self.blocks, .is_face = self.is_face,
           .has_flights = bench->is_robots && gm_takes_stairs(bench), .ground = ground);
    const void *spent[] = {self.pooled, self.lows, self.is_face, self.masks,
                           levels,      raised,    least,        bench->lows};
    for (size_t i = 0; i < GM_COUNT_OF(spent); i++)
        gm_free(queue, spent[i]);
    bench->lows = NULL;
    return bench->seen_ground = ground;
}

void gm_fill_ground_amid(gm_workbench *bench, double *ground)
{
    double resolution = bench->source->grid.resolution;
    if (bench->is_robots || bench->options->fill < 4 * resolution)
        return;
    gm_outlook seen = look_out(bench->queue, gm_sheet_of(bench, gm_seen_ground(bench)), resolution,
                               bench->options->fill / 2, resolution * 0.7);
    GM_RUN(bench->queue, fill_amid, bench->width, bench->height, seen, ground);
    gm_free(bench->queue, seen.scatter.mask);
}
