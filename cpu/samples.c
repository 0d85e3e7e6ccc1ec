#include "cpu/samples.h"

#include "cpu/narrow.h"
#include "cpu/queue.h"

enum { LOOKAHEAD = 16, QUICK_CHANNELS = GM_CHANNEL(stats) | GM_CHANNEL(details) | GM_CHANNEL(top_slabs) };

GM_INLINE void measure_block(const gm_bin_job *job, const uint8_t *records, const point_block *block,
                             size_t first, size_t count, measurements *restrict into)
{
    const double *origin = job->rules.origin;
    for (size_t i = 0; i < count; i++) {
        double scaled = block->z[i] * GM_TOP_SLABS_PER_UNIT, slab = floor(scaled);
        into->z[first + i] = block->z[i];
        into->top_slabs[first + i] = (int32_t)gm_round_small(slab);
        into->steps[first + i] = (int32_t)gm_round_small(floor((scaled - slab) * (GM_TOP_STEPS - 1) + 0.5));
    }
    for (size_t i = 0; job->cells.planes.top_slabs && i < count; i++) {
        double variance = gm_height_variance(&job->rules.noise, block->x[i] - origin[0],
                                             block->y[i] - origin[1], block->z[i] - origin[2]);
        into->weights[first + i] = (int32_t)gm_round_small(variance < 1e-6 ? 1e6
                                                           : variance < 1  ? 1 / variance
                                                                           : 1);
    }
    if (gm_layout_has(&job->layout, GM_INTENSITY))
        cpu_read_column(&job->layout, GM_INTENSITY, records, count, &into->intensities[first]);
}

typedef struct {
    cpu_samples *points;
    const point_block *block;
    size_t first;
} measuring;

GM_INLINE void measure_body(void *context, size_t count)
{
    const measuring *self = context;
    const gm_bin_job *job = self->points->job;
    measure_block(job, self->points->records + self->first * job->layout.stride, self->block, self->first,
                  count, &self->points->measured);
}

CPU_VECTORISED(measure, measure_body)

void cpu_measure_block(cpu_samples *points, const point_block *block, size_t first, size_t count)
{
    measure(&(measuring){points, block, first}, count);
}

GM_INLINE uint64_t mask_if(bool condition)
{
    return -(uint64_t)condition;
}

GM_INLINE uint64_t shifted_up(uint64_t bits, int64_t rise)
{
    return bits << (rise & 63) & mask_if(rise < 64);
}

/* For a point that is not noise. */
GM_INLINE void add_detail(gm_details *cell, double z, int32_t top_slab, double intensity, uint64_t color)
{
    _Static_assert(GM_TOP_SLABS_PER_UNIT == 2 * GM_SLABS_PER_UNIT, "a slab is two top slabs");
    uint64_t key = gm_key_of(z + 0.0), stays = mask_if(cell->slabs), top = cell->top & stays, brightness = 0;
    uint64_t bottom = (cell->bottom & stays) | (~key & ~stays);
    if (fabs(intensity) < GM_VALUE_LIMIT) {
        cell->intensity_sum += (gm_u128)(gm_i128)llrint(intensity * GM_TICKS);
        cell->intensity_count++;
        brightness = gm_key_of(intensity);
    }
    int64_t base = gm_slab_of(gm_from_key(~bottom)), slab = top_slab >> 1, lowest = GM_MIN(base, slab);
    uint64_t was_top = mask_if(key <= top), is_top = mask_if(key >= top);
    cell->slabs = shifted_up(cell->slabs, base - lowest) | shifted_up(1, slab - lowest);
    cell->bottom = gm_greater_word(bottom, ~key);
    cell->top = gm_greater_word(top, key);
    cell->top_intensity = gm_greater_word(cell->top_intensity & was_top, brightness & is_top);
    cell->top_color = gm_greater_word(cell->top_color & was_top, color & is_top);
}

GM_INLINE void add_to_top(gm_top_slabs *top, int32_t slab, uint64_t step, uint64_t weight)
{
    uint64_t own = (uint64_t)(slab + (1LL << 32));
    /* An empty cell wraps round, and has nothing to raise. */
    if (top->highest - 1 < own - 1)
        gm_top_slabs_raise(top, own);
    top->highest = gm_greater_word(top->highest, own);
    uint64_t depth = top->highest - own, counts = mask_if(depth < GM_TOP_SLABS), i = depth % GM_TOP_SLABS;
    top->weights[i] += weight & counts;
    top->moments[i] += weight * step & counts;
    top->counts += (~top->counts >> 1 & counts) & 1ULL << 16 * i;
}

static void add_fields(const gm_bin_job *job, int32_t place, const uint8_t *record, double z)
{
    uint64_t *words = gm_fields_of((gm_cell){&job->cells.planes, (size_t)place});
    for (int i = 0, rule; (rule = gm_rule_of(job->cells.field_rules, i));
         i++, words += gm_words_of_rule(rule))
        gm_field_add(rule, words, gm_field_read(&job->layout.fields[GM_FIELD + i], record), z);
}

#define ADD_TO_CHANNEL(name, type, check, add, merge)                                                        \
    if ((channels & GM_CHANNEL(name)) && job->cells.planes.name)                                             \
        add(&job->cells.planes.name[place], &sample);

static void add_sample(const gm_bin_job *job, unsigned channels, int32_t place, const uint8_t *record,
                       size_t index)
{
    gm_sample sample = gm_sample_of(&job->rules, &job->layout, record, index);
    GM_POINT_CHANNELS(ADD_TO_CHANNEL)
}

/* To every channel but the statistics, which need only the values. A plain point has no colour, class or
 * field. */
GM_INLINE void add_measured(const gm_bin_job *job, const measurements *points, const uint8_t *records,
                            size_t i, int32_t place, bool is_plain)
{
    const gm_planes *planes = &job->cells.planes;
    const uint8_t *record = records + i * job->layout.stride;
    double intensity = gm_layout_has(&job->layout, GM_INTENSITY) ? points->intensities[i] : gm_null();
    if (!is_plain && gm_is_noise(&job->layout, record))
        add_sample(job, GM_CHANNEL(details), place, record, i);
    else if (planes->details)
        add_detail(&planes->details[place], points->z[i], points->top_slabs[i], intensity,
                   is_plain ? 0 : gm_read_color(&job->layout, record));
    if (planes->top_slabs)
        add_to_top(&planes->top_slabs[place], points->top_slabs[i], (uint64_t)points->steps[i],
                   (uint64_t)points->weights[i]);
    /* A channel that is added to the table goes the general way. */
    if (GM_ALL_POINT_CHANNELS & ~QUICK_CHANNELS)
        add_sample(job, ~QUICK_CHANNELS, place, record, i);
    if (!is_plain && planes->fields)
        add_fields(job, place, record, points->z[i]);
}

GM_INLINE bool has_plain_points(const gm_bin_job *job)
{
    return !gm_layout_has(&job->layout, GM_RED) && !gm_layout_has(&job->layout, GM_SURVEY_CLASS) &&
           !job->cells.planes.fields;
}

typedef struct {
    const cpu_samples *points;
    const uint16_t *order;
} adding;

GM_INLINE void add_listed(const adding *self, size_t count, bool is_plain)
{
    const cpu_samples *points = self->points;
    const gm_planes planes = points->job->cells.planes;
    for (size_t i = 0; i < count + LOOKAHEAD; i++) {
        int32_t coming = i < count ? points->places[self->order ? self->order[i] : i] : -1;
        if (coming >= 0) {
            __builtin_prefetch(&planes.stats[coming], 1);
            __builtin_prefetch(planes.details ? &planes.details[coming] : NULL, 1);
            __builtin_prefetch(planes.top_slabs ? &planes.top_slabs[coming] : NULL, 1);
            __builtin_prefetch(planes.top_slabs ? &planes.top_slabs[coming].highest : NULL, 1);
        }
        if (i < LOOKAHEAD)
            continue;
        size_t point = self->order ? self->order[i - LOOKAHEAD] : i - LOOKAHEAD;
        int32_t place = points->places[point];
        if (place < 0)
            continue;
        gm_stats_add(&planes.stats[place], points->values[point], GM_TICKS);
        add_measured(points->job, &points->measured, points->records, point, place, is_plain);
    }
}

GM_INLINE void add_body(void *context, size_t count)
{
    const adding *self = context;
    if (has_plain_points(self->points->job))
        add_listed(self, count, true);
    else
        add_listed(self, count, false);
}

CPU_VECTORISED(add, add_body)

void cpu_add_samples(const cpu_samples *points, const uint16_t *order, size_t count)
{
    add(&(adding){points, order}, count);
}
