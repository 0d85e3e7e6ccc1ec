#include "cpu/locating.h"

#include "cpu/queue.h"

enum { FETCHED_AHEAD = 8192 };

GM_INLINE void read_column_as(gm_field field, unsigned type, const uint8_t *records, size_t stride,
                              size_t count, double *restrict column)
{
    for (size_t i = 0; i < count; i++)
        column[i] = gm_field_read_as(&field, type, records + i * stride);
}

typedef struct {
    const gm_layout *layout;
    gm_role role;
    const uint8_t *records;
    double *column;
} column_reading;

GM_INLINE void read_column_body(void *context, size_t count)
{
    const column_reading *self = context;
    gm_field field = self->layout->fields[self->role];
    unsigned native = field.big_endian ? GM_ABSENT : field.type;
    size_t stride = self->layout->stride;
    if (native == GM_U8)
        read_column_as(field, GM_U8, self->records, stride, count, self->column);
    else if (native == GM_F32)
        read_column_as(field, GM_F32, self->records, stride, count, self->column);
    else if (native == GM_F64)
        read_column_as(field, GM_F64, self->records, stride, count, self->column);
    else if (native == GM_I32)
        read_column_as(field, GM_I32, self->records, stride, count, self->column);
    else
        read_column_as(field, field.type, self->records, stride, count, self->column);
}

CPU_VECTORISED(read_column, read_column_body)

void cpu_read_column(const gm_layout *layout, gm_role role, const uint8_t *records, size_t count,
                     double *column)
{
    read_column(&(column_reading){layout, role, records, column}, count);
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
        cpu_read_column(layout, GM_Z, records, count, block->z);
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
        cpu_read_column(layout, GM_X, records, count, block->x);
        cpu_read_column(layout, GM_Y, records, count, block->y);
        cpu_read_column(layout, GM_Z, records, count, block->z);
    }
}

GM_INLINE void filter_block(const gm_layout *layout, const gm_rules *rules, const uint8_t *records,
                            size_t count, point_block *restrict block)
{
    for (size_t i = 0; i < count; i++) {
        block->at_origin[i] = gm_is_origin(block->x[i], block->y[i], block->z[i]);
        block->dropped[i] = 0;
    }
    for (size_t i = 0; rules->has_range && i < count; i++) {
        double range = gm_range_of(rules, block->x[i], block->y[i], block->z[i]);
        block->dropped[i] = range < rules->min_range ? EXCLUDED : range > rules->max_range ? TOO_FAR : 0;
    }
    if (rules->has_exclude)
        for (size_t i = 0; i < count; i++)
            block->dropped[i] |= gm_in_exclude_box(rules, block->x[i], block->y[i], block->z[i]);
    if (rules->has_classes || rules->returns) {
        for (size_t i = 0; i < count; i++)
            block->dropped[i] |= gm_wrong_label(rules, layout, records + i * layout->stride);
    } else if (gm_layout_has(layout, GM_WITHHELD)) {
        /* Every LAS file has this flag, so it is read by the column too. */
        double withheld[BLOCK];
        cpu_read_column(layout, GM_WITHHELD, records, count, withheld);
        for (size_t i = 0; i < count; i++)
            block->dropped[i] |= withheld[i] > 0;
    }
}

GM_INLINE void move_block(const gm_layout *layout, const gm_rules *rules, const uint8_t *records,
                          size_t count, point_block *restrict block)
{
    double shares[BLOCK];
    for (size_t i = 0; i < count; i++)
        shares[i] =
            gm_share_of_sweep(rules->motion.timing, gm_read_time(layout, records + i * layout->stride));
    for (size_t i = 0; i < count; i++)
        gm_apply_motion(rules, shares[i], &block->x[i], &block->y[i], &block->z[i]);
}

typedef struct {
    const gm_layout *layout;
    const gm_rules *rules;
    const gm_geometry *grid;
    const uint8_t *records;
    size_t index;
    point_block *block;
    int32_t *places;
    double *values;
    bool is_notable;
} block_job;

GM_INLINE bool find_cells(const gm_rules *rules, gm_geometry grid, const point_block *block,
                          const double *values, size_t count, int32_t *restrict places)
{
    int64_t notable = 0;
    for (size_t i = 0; i < count; i++) {
        places[i] =
            gm_place(rules, &grid, block->x[i], block->y[i], block->z[i], values[i], block->dropped[i] != 0);
        notable |= (places[i] < 0) | block->at_origin[i];
    }
    return notable;
}

GM_INLINE void place_body(void *context, size_t count)
{
    block_job *self = context;
    const gm_layout *layout = self->layout;
    const gm_rules rules = *self->rules; /* A copy, which the compiler knows that no store can change. */
    const uint8_t *records = self->records;
    point_block *block = self->block;
    for (size_t at = 0; at < count * layout->stride && at < FETCHED_AHEAD; at += 64)
        __builtin_prefetch(records + count * layout->stride + at);
    if (gm_is_image(layout))
        read_pixels(layout, records, self->index, count, block);
    else
        read_positions(layout, records, count, block);
    filter_block(layout, &rules, records, count, block);
    if (rules.has_pose)
        for (size_t i = 0; i < count; i++)
            gm_apply_pose(&rules, &block->x[i], &block->y[i], &block->z[i]);
    if (rules.moves)
        move_block(layout, &rules, records, count, block);
    if (gm_layout_has(layout, GM_VALUE))
        cpu_read_column(layout, GM_VALUE, records, count, self->values);
    else
        memcpy(self->values, block->z, count * sizeof *self->values);
    self->is_notable = find_cells(&rules, *self->grid, block, self->values, count, self->places);
}

CPU_VECTORISED(place, place_body)

bool cpu_place_block(const gm_layout *layout, const gm_rules *rules, const gm_geometry *grid,
                     const uint8_t *records, size_t index, size_t count, point_block *block, int32_t *places,
                     double *values)
{
    block_job self = {layout, rules, grid, records, index, block, places, values, false};
    place(&self, count);
    return self.is_notable;
}
