#include "cpu/loops.h"
#include "grid/backend/ops.h"

/* A part is `grain` places in row order, taken a row at a time so that the inner loop can vectorise. */
#define DEFINE_LOOP_BY(name, grain, LINE)                                                                    \
    GM_INLINE void name##_body(void *context, size_t part)                                                   \
    {                                                                                                        \
        const cpu_op_run *run = context;                                                                     \
        const gm_##name##_args args = *(const gm_##name##_args *)run->arguments;                             \
        size_t place = part * (grain), end = GM_MIN(place + (grain), run->places);                           \
        while (place < end) {                                                                                \
            uint32_t row = (uint32_t)(place / run->width), first = (uint32_t)(place % run->width);           \
            uint32_t last = (uint32_t)GM_MIN(run->width, first + (end - place));                             \
            LINE(name)                                                                                       \
            place += last - first;                                                                           \
        }                                                                                                    \
    }                                                                                                        \
    CPU_VECTORISED(name##_loop, name##_body)

#define PLAIN_LINE(name)                                                                                     \
    for (uint32_t col = first; col < last; col++)                                                            \
        gm_##name##_at(&args, col, row);
#define DEFINE_LOOP(name, grain) DEFINE_LOOP_BY(name, grain, PLAIN_LINE)
GM_PLAIN_OPS(DEFINE_LOOP)
GM_TEAM_OPS(DEFINE_LOOP)

enum { SIFTED_AT_ONCE = 64 };

/* Of bytes that are 0 or 1. The product gathers the lowest bits of eight in its highest byte. */
GM_INLINE uint64_t bits_of_flags(const uint8_t flags[SIFTED_AT_ONCE])
{
    uint64_t bits = 0;
    for (size_t i = 0; i < SIFTED_AT_ONCE; i += 8)
        bits |= gm_load(flags + i, 8, false) * 0x0102040810204080U >> 56 << i;
    return bits;
}

/* The places are listed first, as a branch on each could not be foreseen. */
#define SIFTED_LINE(name)                                                                                    \
    for (size_t start = first; start < last; start += SIFTED_AT_ONCE) {                                      \
        _Alignas(uint64_t) uint8_t is_due[SIFTED_AT_ONCE] = {0};                                             \
        for (size_t i = 0, count = GM_MIN((size_t)SIFTED_AT_ONCE, last - start); i < count; i++)             \
            is_due[i] = gm_##name##_sift(&args, start + i, row);                                             \
        for (uint64_t due = bits_of_flags(is_due); due; due &= due - 1)                                      \
            gm_##name(&args, (uint32_t)start + (uint32_t)gm_lowest_bit(due), row);                           \
    }
#define DEFINE_SIFTED_LOOP(name, grain) DEFINE_LOOP_BY(name, grain, SIFTED_LINE)
GM_SIFTED_OPS(DEFINE_SIFTED_LOOP)

enum { RUN = 16, TILE_WIDTH = 8 * RUN, TILE_HEIGHT = 32, TILE_STRIDE = TILE_WIDTH + 2 * GM_MAX_REACH };

typedef struct {
    size_t col, row, width, height;
    double values[(TILE_HEIGHT + 2 * GM_MAX_REACH) * TILE_STRIDE];
} tile;

/* With nulls for a margin, the loops over a tile need no bounds checks. */
static void load_tile(const cpu_op_run *run, size_t part, tile *into)
{
    const gm_near_job *job = run->arguments;
    size_t across = gm_divide_up(run->width, TILE_WIDTH), margin = (size_t)job->margin;
    into->col = part % across * TILE_WIDTH;
    into->row = part / across * TILE_HEIGHT;
    into->width = GM_MIN((size_t)TILE_WIDTH, run->width - into->col);
    into->height = GM_MIN((size_t)TILE_HEIGHT, run->height - into->row);
    size_t span = into->width + 2 * margin, first = margin - GM_MIN(margin, into->col);
    for (size_t y = 0; y < into->height + 2 * margin; y++) {
        double *line = &into->values[y * TILE_STRIDE];
        size_t row = into->row + y - margin;
        size_t end = row < run->height ? GM_MIN(span, run->width - into->col + margin) : first;
        for (size_t x = 0; x < first; x++)
            line[x] = gm_null();
        if (end > first)
            memcpy(&line[first], &job->from[row * run->width + into->col + first - margin],
                   (end - first) * sizeof *line);
        for (size_t x = end; x < span; x++)
            line[x] = gm_null();
    }
}

#ifdef __clang__
#define INDEPENDENT_PLACES
#else
#define INDEPENDENT_PLACES GM_PRAGMA(GCC ivdep)
#endif

GM_INLINE bool run_is_empty(const double *values)
{
    int64_t known = 0;
    for (size_t i = 0; i < RUN; i++)
        known += !gm_is_null(values[i]);
    return !known;
}

/* A part is a tile, taken in runs so that empty ones cost little. With the commonest reach as a constant, an
 * operation's own loops unroll, and the loop over a run vectorises. */
#define DEFINE_NEAR_LOOP(name)                                                                               \
    GM_INLINE void name##_run(const gm_##name##_args *args, const double *from, size_t first, size_t count)  \
    {                                                                                                        \
        double *to = &args->job.to[first];                                                                   \
        if (count == RUN && run_is_empty(from)) {                                                            \
            memcpy(to, from, RUN * sizeof *to);                                                              \
        } else if (args->job.reach == 1) {                                                                   \
            INDEPENDENT_PLACES                                                                               \
            for (size_t x = 0; x < count; x++) {                                                             \
                double value = gm_tidy(gm_##name(args, gm_near_of(from + x, TILE_STRIDE, 1), first + x));    \
                to[x] = gm_is_null(from[x]) ? from[x] : value;                                               \
            }                                                                                                \
        } else {                                                                                             \
            for (size_t x = 0; x < count; x++) {                                                             \
                gm_near near = gm_near_of(from + x, TILE_STRIDE, args->job.reach);                           \
                to[x] = gm_is_null(from[x]) ? from[x] : gm_tidy(gm_##name(args, near, first + x));           \
            }                                                                                                \
        }                                                                                                    \
    }                                                                                                        \
    GM_INLINE void name##_body(void *context, size_t part)                                                   \
    {                                                                                                        \
        const cpu_op_run *run = context;                                                                     \
        const gm_##name##_args args = *(const gm_##name##_args *)run->arguments;                             \
        size_t margin = (size_t)args.job.margin;                                                             \
        tile loaded;                                                                                         \
        load_tile(run, part, &loaded);                                                                       \
        for (size_t y = 0; y < loaded.height; y++)                                                           \
            for (size_t x = 0; x < loaded.width; x += RUN)                                                   \
                name##_run(&args, &loaded.values[(y + margin) * TILE_STRIDE + x + margin],                   \
                           (loaded.row + y) * run->width + loaded.col + x,                                   \
                           GM_MIN((size_t)RUN, loaded.width - x));                                           \
    }                                                                                                        \
    CPU_VECTORISED(name##_loop, name##_body)
GM_NEAR_OPS(DEFINE_NEAR_LOOP)

#define OWN_LOOP_CASE(name)                                                                                  \
    case GM_OP_##name:                                                                                       \
        return &cpu_##name##_loop;
GM_INLINE const cpu_loop *own_loop(int op)
{
    switch (op) {
        CPU_OWN_LOOPS(OWN_LOOP_CASE)
    default:
        return NULL;
    }
}

#define LOOP_CASE(name, grain)                                                                               \
    case GM_OP_##name:                                                                                       \
        return own_loop(GM_OP_##name) ? *own_loop(GM_OP_##name) : (cpu_loop){name##_loop, grain};
#define NEAR_LOOP_CASE(name)                                                                                 \
    case GM_OP_##name:                                                                                       \
        return (cpu_loop){name##_loop, 1};
static cpu_loop loop_of(int op)
{
    switch (op) {
        GM_OPS(LOOP_CASE)
        GM_NEAR_OPS(NEAR_LOOP_CASE)
    default:
        __builtin_unreachable();
    }
}

void cpu_run(gm_queue *queue, int op, const void *arguments, uint32_t width, uint32_t height)
{
    if (op == GM_OP_read_cell_layers && !((const gm_read_cell_layers_args *)arguments)->cells.slots) {
        cpu_read_cell_layers(queue, arguments, width, height);
        return;
    }
    cpu_op_run run = {
        .arguments = arguments, .width = width, .height = height, .places = (size_t)width * height};
    cpu_loop loop = loop_of(op);
    size_t parts = gm_is_near_op(op) ? gm_divide_up(width, TILE_WIDTH) * gm_divide_up(height, TILE_HEIGHT)
                                     : gm_divide_up(run.places, loop.grain);
    cpu_spread(queue, SIZE_MAX, parts, loop.run, &run);
}
