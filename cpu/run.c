#include "cpu/queue.h"
#include "grid/ops.h"

typedef struct {
    const void *arguments;
    uint32_t width;
    size_t places;
} op_run;

/* A part is `grain` places in row order, taken a row at a time so that the inner loop can vectorise. */
#define DEFINE_LOOP(name, grain)                                                                             \
    GM_INLINE void name##_body(void *context, size_t part)                                                   \
    {                                                                                                        \
        const op_run *run = context;                                                                         \
        const gm_##name##_args args = *(const gm_##name##_args *)run->arguments;                             \
        size_t place = part * (grain), end = GM_MIN(place + (grain), run->places);                           \
        while (place < end) {                                                                                \
            uint32_t row = (uint32_t)(place / run->width), first = (uint32_t)(place % run->width);           \
            uint32_t last = (uint32_t)GM_MIN(run->width, first + (end - place));                             \
            for (uint32_t col = first; col < last; col++)                                                    \
                gm_##name(&args, col, row);                                                                  \
            place += last - first;                                                                           \
        }                                                                                                    \
    }                                                                                                        \
    CPU_VECTORISED(name##_loop, name##_body)
GM_OPS(DEFINE_LOOP)

#define LOOP_ROW(name, grain) {name##_loop, grain},
static const struct {
    gm_work_fn *loop;
    size_t grain;
} loops[GM_OP_COUNT] = {GM_OPS(LOOP_ROW)};

void cpu_run(gm_queue *queue, int op, const void *arguments, uint32_t width, uint32_t height)
{
    op_run run = {.arguments = arguments, .width = width, .places = (size_t)width * height};
    gm_workers_run(cpu_settle(queue), gm_divide_up(run.places, loops[op].grain), loops[op].loop, &run);
}
