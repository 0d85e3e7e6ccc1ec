/* cpu/locating.h: finds the cells of a block of records, a column at a time so that each loop vectorises. */
#pragma once

#include "grid/backend/bin_job.h"

enum {
    BLOCK = 256, /* Points; their coordinates stay in the first-level cache. */
    FETCHED_AHEAD = 8192,
};

typedef struct {
    _Alignas(64) double x[BLOCK];
    double y[BLOCK], z[BLOCK];
    int64_t dropped[BLOCK], at_origin[BLOCK]; /* As wide as the coordinates, to share their vectors. */
} point_block;

GM_INLINE void read_column_as(gm_field field, unsigned type, const uint8_t *records, size_t stride,
                              size_t count, double *restrict column)
{
    for (size_t i = 0; i < count; i++)
        column[i] = gm_field_read_as(&field, type, records + i * stride);
}

GM_INLINE void read_column(const gm_layout *layout, gm_role role, const uint8_t *records, size_t count,
                           double *restrict column)
{
    gm_field field = layout->fields[role];
    unsigned native = field.big_endian ? GM_ABSENT : field.type;
    if (native == GM_U8)
        read_column_as(field, GM_U8, records, layout->stride, count, column);
    else if (native == GM_F32)
        read_column_as(field, GM_F32, records, layout->stride, count, column);
    else if (native == GM_F64)
        read_column_as(field, GM_F64, records, layout->stride, count, column);
    else if (native == GM_I32)
        read_column_as(field, GM_I32, records, layout->stride, count, column);
    else
        read_column_as(field, field.type, records, layout->stride, count, column);
}

/* With the stride a constant, whole records are loaded and shuffled apart. */
GM_INLINE void read_leading_floats(const uint8_t *records, size_t stride, size_t count,
                                   point_block *restrict block)
{
    for (size_t i = 0; i < count; i++) {
        float x, y, z;
        memcpy(&x, records + i * stride, sizeof x);
        memcpy(&y, records + i * stride + 4, sizeof y);
        memcpy(&z, records + i * stride + 8, sizeof z);
        block->x[i] = x;
        block->y[i] = y;
        block->z[i] = z;
    }
}

/* A row at a time, so that no pixel needs a division to find its column. */
GM_INLINE void read_pixels(const gm_layout *layout, const uint8_t *records, size_t index, size_t count,
                           point_block *restrict block)
{
    const gm_camera camera = layout->camera;
    if (layout->fields[GM_Z].type == GM_U16)
        read_column_as(layout->fields[GM_Z], GM_U16, records, layout->stride, count, block->z);
    else
        read_column(layout, GM_Z, records, count, block->z);
    uint32_t pixel = camera.first + (uint32_t)index, row = pixel / camera.width, col = pixel % camera.width;
    for (size_t done = 0, run; done < count; done += run, row++, col = 0) {
        run = GM_MIN(count - done, (size_t)(camera.width - col));
        double *x = block->x + done, *y = block->y + done, *z = block->z + done;
        for (int i = 0; i < (int)run; i++)
            gm_unproject(&camera, (int)col + i, row, z[i], &x[i], &y[i], &z[i]);
    }
}

GM_INLINE void read_positions(const gm_layout *layout, const uint8_t *records, size_t count,
                              point_block *restrict block)
{
    bool leading_floats = true;
    for (uint32_t axis = GM_X; axis <= GM_Z; axis++)
        leading_floats &= gm_is_plain_float(&layout->fields[axis]) && layout->fields[axis].offset == 4 * axis;
    if (leading_floats && layout->stride == 16) {
        read_leading_floats(records, 16, count, block);
    } else if (leading_floats && layout->stride == 12) {
        read_leading_floats(records, 12, count, block);
    } else {
        read_column(layout, GM_X, records, count, block->x);
        read_column(layout, GM_Y, records, count, block->y);
        read_column(layout, GM_Z, records, count, block->z);
    }
}

GM_INLINE void filter_block(const gm_bin_job *job, const uint8_t *records, size_t count,
                            point_block *restrict block)
{
    const gm_rules *rules = &job->rules;
    for (size_t i = 0; i < count; i++) {
        block->at_origin[i] = gm_is_origin(block->x[i], block->y[i], block->z[i]);
        block->dropped[i] = 0;
    }
    if (rules->has_range)
        for (size_t i = 0; i < count; i++)
            block->dropped[i] |= gm_out_of_range(rules, block->x[i], block->y[i], block->z[i]);
    if (rules->has_exclude)
        for (size_t i = 0; i < count; i++)
            block->dropped[i] |= gm_in_exclude_box(rules, block->x[i], block->y[i], block->z[i]);
    if (rules->has_classes || rules->returns) {
        for (size_t i = 0; i < count; i++)
            block->dropped[i] |= gm_wrong_label(rules, &job->layout, records + i * job->layout.stride);
    } else if (gm_layout_has(&job->layout, GM_WITHHELD)) {
        /* Every LAS file has this flag, so it is read by the column too. */
        double withheld[BLOCK];
        read_column(&job->layout, GM_WITHHELD, records, count, withheld);
        for (size_t i = 0; i < count; i++)
            block->dropped[i] |= withheld[i] > 0;
    }
}

GM_INLINE void move_block(const gm_bin_job *job, const uint8_t *records, size_t count,
                          point_block *restrict block)
{
    double shares[BLOCK];
    for (size_t i = 0; i < count; i++)
        shares[i] = gm_share_of_sweep(job->rules.motion.timing,
                                      gm_read_time(&job->layout, records + i * job->layout.stride));
    for (size_t i = 0; i < count; i++)
        gm_apply_motion(&job->rules, shares[i], &block->x[i], &block->y[i], &block->z[i]);
}

GM_INLINE void place_block(const gm_bin_job *job, const uint8_t *records, size_t index, size_t count,
                           int32_t *restrict places, double *restrict values, gm_tally *tally)
{
    point_block block;
    for (size_t at = 0; at < count * job->layout.stride && at < FETCHED_AHEAD; at += 64)
        __builtin_prefetch(records + count * job->layout.stride + at);
    if (gm_is_image(&job->layout))
        read_pixels(&job->layout, records, index, count, &block);
    else
        read_positions(&job->layout, records, count, &block);
    filter_block(job, records, count, &block);
    if (job->rules.has_pose)
        for (size_t i = 0; i < count; i++)
            gm_apply_pose(&job->rules, &block.x[i], &block.y[i], &block.z[i]);
    if (job->rules.moves)
        move_block(job, records, count, &block);
    if (gm_layout_has(&job->layout, GM_VALUE))
        read_column(&job->layout, GM_VALUE, records, count, values);
    else
        memcpy(values, block.z, count * sizeof *values);

    int64_t notable = 0;
    for (size_t i = 0; i < count; i++) {
        places[i] = gm_place(&job->rules, &job->cells.grid, block.x[i], block.y[i], block.z[i], values[i],
                             block.dropped[i] != 0);
        notable |= (places[i] < 0) | block.at_origin[i];
    }
    for (size_t i = 0; job->cells.slots && i < count; i++)
        places[i] = gm_slot_of(job, places[i]);
    if (!notable)
        return;
    gm_tally own = *tally;
    for (size_t i = 0; i < count; i++)
        gm_tally_add(&own, places[i], block.x[i], block.y[i], block.at_origin[i] != 0);
    *tally = own;
}
