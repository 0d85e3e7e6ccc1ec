/* grid/sensors/point.h: a point's way from a record to a cell: pose, filters, lattice.
 * Tests are joined by & and |, not && and ||, so that loops over them vectorise. */
#pragma once

#include "grid/cells/stats.h"
#include "grid/geometry/geometry.h"
#include "grid/sensors/layout.h"
#include "grid/sensors/motion.h"
#include "grid/sensors/noise.h"

/* A point that reaches no cell has one of these in place of a cell's index. */
enum { GM_OUTSIDE = -1, GM_FILTERED = -2, GM_INVALID = -3 };

enum { GM_LOW_NOISE = 7, GM_HIGH_NOISE = 18 };

enum { GM_LAST_RETURN = 1 }; /* In gm_rules.returns, where bit n is return n. */

typedef struct {
    double pose[3][4];
    gm_motion motion; /* From that pose on. */
    double sensor[3]; /* In the points' frame... */
    double origin[3]; /* ...and in the map's, halfway through the sweep. */
    gm_noise noise;
    double zmin, zmax, min_range, max_range;
    double exclude_min[3], exclude_max[3];
    uint64_t classes[4]; /* A bit for each class to keep. */
    uint32_t returns;
    bool has_pose, moves, has_range, has_exclude, has_classes;
} gm_rules;

/* Rules that keep every point where it is. */
#define GM_NO_RULES ((gm_rules){.zmin = -HUGE_VAL, .zmax = HUGE_VAL, .max_range = HUGE_VAL})

/* From the points' frame to the map's. Nothing else applies a pose. */
GM_INLINE void gm_apply_pose(const gm_rules *rules, double *x, double *y, double *z)
{
    if (!rules->has_pose)
        return;
    double moved[3];
    GM_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) {
        const double *row = rules->pose[axis];
        moved[axis] = row[0] * *x + row[1] * *y + row[2] * *z + row[3];
    }
    *x = moved[0], *y = moved[1], *z = moved[2];
}

/* From where the pose has put a point, to where the pose at its share of the sweep would. */
GM_INLINE void gm_apply_motion(const gm_rules *rules, double share, double *x, double *y, double *z)
{
    const gm_motion *motion = &rules->motion;
    double more[3], arm[3] = {*x - rules->pose[0][3], *y - rules->pose[1][3], *z - rules->pose[2][3]};
    gm_turn_by(motion->axis, share * motion->angle, arm, more);
    *x += more[0] + share * motion->travel[0];
    *y += more[1] + share * motion->travel[1];
    *z += more[2] + share * motion->travel[2];
}

GM_INLINE bool gm_is_finite(double x, double y, double z)
{
    return (fabs(x) < HUGE_VAL) & (fabs(y) < HUGE_VAL) & (fabs(z) < HUGE_VAL);
}

/* What many drivers send for "no return". */
GM_INLINE bool gm_is_origin(double x, double y, double z)
{
    return (x == 0) & (y == 0) & (z == 0);
}

GM_INLINE double gm_range_of(const gm_rules *rules, double x, double y, double z)
{
    double dx = x - rules->sensor[0], dy = y - rules->sensor[1], dz = z - rules->sensor[2];
    return sqrt(dx * dx + dy * dy + dz * dz);
}

GM_INLINE bool gm_out_of_range(const gm_rules *rules, double x, double y, double z)
{
    double range = gm_range_of(rules, x, y, z);
    return (range < rules->min_range) | (range > rules->max_range);
}

GM_INLINE bool gm_in_exclude_box(const gm_rules *rules, double x, double y, double z)
{
    const double *min = rules->exclude_min, *max = rules->exclude_max;
    return (x >= min[0]) & (x <= max[0]) & (y >= min[1]) & (y <= max[1]) & (z >= min[2]) & (z <= max[2]);
}

GM_INLINE bool gm_has_label_filter(const gm_rules *rules, const gm_layout *layout)
{
    return rules->has_classes || rules->returns || gm_layout_has(layout, GM_WITHHELD);
}

GM_INLINE bool gm_wrong_class(const gm_rules *rules, const gm_layout *layout, const uint8_t *record)
{
    if (!rules->has_classes)
        return false;
    double label = gm_field_read(&layout->fields[GM_CLASS], record);
    return !(label >= 0 && label < 256 && (rules->classes[(int)label / 64] >> (int)label % 64 & 1));
}

GM_INLINE bool gm_wrong_return(const gm_rules *rules, const gm_layout *layout, const uint8_t *record)
{
    if (!rules->returns)
        return false;
    /* Writers that do not number returns leave 0, for a pulse's only one. */
    double stored = gm_field_read(&layout->fields[GM_RETURN], record), number = stored == 0 ? 1 : stored;
    bool is_last = number >= gm_field_read(&layout->fields[GM_RETURNS], record);
    return !((number >= 1 && number < 32 && (rules->returns >> (int)number & 1)) ||
             (is_last && (rules->returns & GM_LAST_RETURN)));
}

/* Whether the record is withheld, or of a class or return that was not asked for. */
GM_INLINE bool gm_wrong_label(const gm_rules *rules, const gm_layout *layout, const uint8_t *record)
{
    return gm_field_read(&layout->fields[GM_WITHHELD], record) > 0 || gm_wrong_class(rules, layout, record) ||
           gm_wrong_return(rules, layout, record);
}

/* Whether the filters take it for the robot's own body, or for no measurement. */
GM_INLINE bool gm_is_excluded(const gm_rules *rules, const gm_layout *layout, const uint8_t *record,
                              const double at[3])
{
    return (rules->has_exclude && gm_in_exclude_box(rules, at[0], at[1], at[2])) ||
           (gm_has_label_filter(rules, layout) && gm_wrong_label(rules, layout, record));
}

/* Whether a filter in the points' frame drops it. */
GM_INLINE bool gm_is_dropped(const gm_rules *rules, const gm_layout *layout, const uint8_t *record,
                             const double at[3])
{
    return (rules->has_range && gm_out_of_range(rules, at[0], at[1], at[2])) ||
           gm_is_excluded(rules, layout, record, at);
}

/* The cell's index, or why there is none. x, y, z are in the map's frame, where a coordinate that was not
 * finite before the pose still is not. `dropped` is what gm_is_dropped says. */
GM_INLINE int32_t gm_place(const gm_rules *rules, const gm_geometry *grid, double x, double y, double z,
                           double value, bool dropped)
{
    double col = gm_lattice(x, grid->anchor_x, grid->inverse) - (double)grid->col;
    double row = gm_lattice(y, grid->anchor_y, grid->inverse) - (double)grid->row;
    double width = grid->width, height = grid->height;
    bool valid = gm_is_finite(x, y, z) & (fabs(z) < GM_HEIGHT_LIMIT) & (fabs(value) < GM_VALUE_LIMIT);
    bool filtered = dropped | (z < rules->zmin) | (z > rules->zmax);
    bool inside = (col >= 0) & (col < width) & (row >= 0) & (row < height);
    double place = row * width + col;
    place = inside ? place : (double)GM_OUTSIDE;
    place = filtered ? (double)GM_FILTERED : place;
    return (int32_t)(valid ? place : (double)GM_INVALID);
}

GM_INLINE uint32_t gm_read_color(const gm_layout *layout, const uint8_t *record)
{
    if (!gm_layout_has(layout, GM_RED))
        return 0;
    uint32_t channels[3];
    for (int i = 0; i < 3; i++) {
        double level = gm_field_read(&layout->fields[GM_RED + i], record);
        if (!(level >= 0 && level <= 65535))
            return 0;
        channels[i] = (uint32_t)(level + 0.5);
    }
    /* LAS asks for 16 bits, and many of its writers store 8. */
    int excess = (channels[0] | channels[1] | channels[2]) > 255 ? 8 : 0;
    return GM_HAS_COLOR | channels[0] >> excess << 16 | channels[1] >> excess << 8 | channels[2] >> excess;
}

/* Fills the sample's position and value from coordinates in the points' frame. */
GM_INLINE void gm_sample_locate(gm_sample *sample, const gm_rules *rules, const gm_layout *layout,
                                const uint8_t *record, const double at[3])
{
    sample->x = at[0], sample->y = at[1], sample->z = at[2];
    gm_apply_pose(rules, &sample->x, &sample->y, &sample->z);
    if (rules->moves)
        gm_apply_motion(rules, gm_share_of_sweep(rules->motion.timing, gm_read_time(layout, record)),
                        &sample->x, &sample->y, &sample->z);
    sample->value =
        gm_layout_has(layout, GM_VALUE) ? gm_field_read(&layout->fields[GM_VALUE], record) : sample->z;
}

/* Of a record that is no pixel. */
GM_INLINE void gm_read_xyz(const gm_layout *layout, const uint8_t *record, double at[3])
{
    at[0] = gm_field_read(&layout->fields[GM_X], record);
    at[1] = gm_field_read(&layout->fields[GM_Y], record);
    at[2] = gm_field_read(&layout->fields[GM_Z], record);
}

/* `index` is the record's, among those that came with the layout. */
GM_INLINE void gm_read_position(const gm_layout *layout, const uint8_t *record, size_t index, double at[3])
{
    if (!gm_is_image(layout)) {
        gm_read_xyz(layout, record, at);
        return;
    }
    const gm_camera *camera = &layout->camera;
    uint32_t pixel = camera->first + (uint32_t)index, row = pixel / camera->width;
    const gm_field *field = &layout->fields[GM_Z];
    double depth =
        field->type == GM_U16 ? gm_field_read_as(field, GM_U16, record) : gm_field_read(field, record);
    gm_unproject(camera, pixel - row * camera->width, row, depth, &at[0], &at[1], &at[2]);
}

/* The greatest 16-bit depth, which some cameras and data sets write for no reading. */
GM_INLINE bool gm_is_saturated(const gm_layout *layout, const uint8_t *record)
{
    const gm_field *depth = &layout->fields[GM_Z];
    return gm_is_image(layout) && depth->type == GM_U16 &&
           (record[depth->offset] & record[depth->offset + 1]) == UINT8_MAX;
}

GM_INLINE bool gm_is_noise(const gm_layout *layout, const uint8_t *record)
{
    double label = gm_field_read(&layout->fields[GM_SURVEY_CLASS], record);
    return label == GM_LOW_NOISE || label == GM_HIGH_NOISE;
}

GM_INLINE gm_sample gm_sample_of(const gm_rules *rules, const gm_layout *layout, const uint8_t *record,
                                 size_t index)
{
    gm_sample sample;
    double at[3];
    gm_read_position(layout, record, index, at);
    gm_sample_locate(&sample, rules, layout, record, at);
    sample.variance = gm_height_variance(&rules->noise, sample.x - rules->origin[0],
                                         sample.y - rules->origin[1], sample.z - rules->origin[2]);
    sample.intensity = gm_field_read(&layout->fields[GM_INTENSITY], record);
    sample.color = gm_read_color(layout, record);
    sample.is_noise = gm_is_noise(layout, record);
    return sample;
}
