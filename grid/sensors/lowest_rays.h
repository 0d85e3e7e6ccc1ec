/* grid/sensors/lowest_rays.h: the lowest ray of a scan that passes over a place. Distances are horizontal. */
#pragma once

#include "grid/sensors/lone_returns.h"

enum { GM_MOST_VOUCHED = 128 };

/* For each column, from the lowest up, the rays that go farther than all below them. */
typedef struct {
    uint32_t counts[GM_IMAGE_COLS];
    gm_ray rays[GM_IMAGE_COLS][GM_IMAGE_ROWS];
    uint8_t is_vouched[GM_IMAGE_COLS][GM_MOST_VOUCHED]; /* The ground from the ray before to this one. */
} gm_ray_fans;

/* A return from under ground that was seen on both sides of the ray, too close together for a hole. */
GM_INLINE bool gm_is_reflection(const gm_range_image *image, int col, gm_ray ray, gm_ray below)
{
    const double widest = 0.4;
    double level = (double)below.slope * below.distance;
    if (!((double)ray.slope * ray.distance < level - 0.05))
        return false;
    int row = (int)gm_image_row(1, ray.slope);
    for (int y = row + 1; y <= row + GM_BEAM_SEARCH && y < GM_IMAGE_ROWS; y++) {
        for (int x = col - 1; x <= col + 1; x++) {
            gm_ray above = gm_ray_at(image, x, y);
            if (above.distance >= 0 && above.distance < ray.distance - 0.1 &&
                fabs((double)above.distance - below.distance) < widest &&
                fabs((double)above.slope * above.distance - level) < 0.04)
                return true;
        }
    }
    return false;
}

typedef struct {
    const gm_range_image *image;
    gm_ray_fans *fans;
} gm_fan_rays_args;

/* Puts a column's returns at the end of `rays`, and returns the first. Pixels are loaded many at a time, as a
 * GPU would wait for each. */
GM_INLINE uint32_t gm_gather_column(const gm_range_image *image, int col, gm_ray *rays)
{
    enum { AT_ONCE = 32 };
    uint32_t first = GM_IMAGE_ROWS;
    for (int top = GM_IMAGE_ROWS - 1; top >= 0; top -= AT_ONCE) {
        uint64_t keys[AT_ONCE];
        GM_UNROLL(32)
        for (int i = 0; i < AT_ONCE; i++)
            keys[i] = image->pixels[(top - i) * GM_IMAGE_COLS + col];
        GM_UNROLL(32)
        for (int i = 0; i < AT_ONCE; i++)
            if (keys[i])
                rays[--first] = gm_ray_of(keys[i]);
    }
    return first;
}

/* Sifts a column's returns, from `next` to the end of `rays`, and returns the first that is left. One that
 * ends far under level ground which higher rays hit was mirrored by a puddle or the bonnet. Several in a row
 * went through a gap in a deck, and count as far as that ground. */
GM_INLINE uint32_t gm_list_rays(gm_ray *rays, uint32_t next)
{
    const double deep = 1;
    uint32_t first = GM_IMAGE_ROWS;
    bool is_deep = false;
    double cover = HUGE_VAL, cover_z = 0, above = -1, above_z = 0;
    for (uint32_t end = GM_IMAGE_ROWS; end-- > next;) {
        gm_ray ray = rays[end];
        double z = (double)ray.slope * ray.distance, run = above - ray.distance;
        bool was_deep = is_deep;
        is_deep = ray.distance > cover && z < cover_z - deep;
        if (is_deep && !was_deep)
            continue;
        if (is_deep) {
            ray.distance = (float)cover;
        } else {
            if (z < 0 && run > 0.02 && fabs(z - above_z) < 0.03 + 0.1 * run)
                cover = ray.distance, cover_z = z;
            above = ray.distance, above_z = z;
        }
        rays[--first] = ray;
    }
    return first;
}

/* Of a column whose returns have been gathered, from `first` on. */
GM_INLINE void gm_fan_column(const gm_fan_rays_args *args, uint32_t col, uint32_t first)
{
    gm_ray last = {0, 0}, *rays = args->fans->rays[col];
    uint32_t count = 0, next = gm_list_rays(rays, first);
    for (; next < GM_IMAGE_ROWS; next++)
        if (rays[next].distance > last.distance &&
            !(count && gm_is_reflection(args->image, (int)col, rays[next], last)))
            rays[count++] = last = rays[next];
    args->fans->counts[col] = count;
}

GM_INLINE void gm_fan_rays(const gm_fan_rays_args *args, uint32_t col, GM_UNUSED uint32_t unused)
{
    gm_fan_column(args, col,
                  args->image->farthest[col] ? gm_gather_column(args->image, (int)col, args->fans->rays[col])
                                             : GM_IMAGE_ROWS);
}

/* Whether the next beam past a ray, on one side, lies at least about `gap` from it. Both are shares of the
 * image's height. */
GM_INLINE bool gm_is_spaced_alike(const gm_range_image *image, int col, double row, double gap)
{
    int sense = gap > 0 ? 1 : -1;
    bool has_next = false;
    for (int y = (int)row; y >= 0 && y < GM_IMAGE_ROWS && (y - row) / gap < 2.5; y += sense) {
        for (int x = col - 1; x <= col + 1; x++) {
            gm_ray ray = gm_ray_at(image, x, y);
            double gaps = ray.distance < 0 ? 0 : (gm_image_row(1, ray.slope) - row) / gap;
            if (gaps > 0.3 && gaps < 0.7)
                return false;
            has_next |= gaps >= 0.7;
        }
        if (has_next)
            break;
    }
    return has_next;
}

typedef gm_fan_rays_args gm_vouch_rays_args;

/* Two rays vouch for the ground between their ends if it goes on as it came, and if no beam between them is
 * missing, as one is over water or a chasm. A low sensor sees late into a hole, so the way is at most a few
 * times its height. */
GM_INLINE void gm_vouch_rays(const gm_vouch_rays_args *args, uint32_t index, uint32_t col)
{
    const double short_run = 0.5, noise = 0.1, bend = 0.04, steepest = 0.35, heights = 4;
    if (index >= args->fans->counts[col])
        return;
    const gm_ray *rays = args->fans->rays[col];
    gm_ray far = rays[index], near = rays[index - (index > 0)], before = rays[index > 1 ? index - 2 : 0];
    double run = (double)far.distance - near.distance, run_before = (double)near.distance - before.distance;
    bool is_vouched = index > 0;
    if (run > short_run) {
        double near_z = (double)near.slope * near.distance, rise = (double)far.slope * far.distance - near_z;
        double rise_before = near_z - (double)before.slope * before.distance;
        double trend = run_before > noise ? rise_before / run_before * run : 0;
        double low = gm_image_row(1, near.slope), high = gm_image_row(1, far.slope);
        is_vouched = run <= -heights * rays[0].slope * rays[0].distance &&
                     fabs(rise_before) <= noise + steepest * run_before && fabs(rise) <= steepest * run &&
                     GM_MIN(fabs(rise), fabs(rise - trend)) <= noise + bend * run && high > low &&
                     (gm_is_spaced_alike(args->image, (int)col, high, high - low) ||
                      gm_is_spaced_alike(args->image, (int)col, low, low - high));
    }
    args->fans->is_vouched[col][index] = is_vouched;
}

/* Infinite if no ray of the column goes that far. Sets the flag if the one that does is vouched for. */
GM_INLINE double gm_least_slope(const gm_ray_fans *fans, int col, double beyond, bool *is_vouched)
{
    col &= GM_IMAGE_COLS - 1;
    uint32_t low = 0, high = fans->counts[col];
    if (!high || !(fans->rays[col][high - 1].distance > beyond))
        return HUGE_VAL;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        bool is_short = !(fans->rays[col][middle].distance > beyond);
        low = is_short ? middle + 1 : low;
        high = is_short ? high : middle;
    }
    *is_vouched |= low < GM_MOST_VOUCHED && fans->is_vouched[col][low];
    return fans->rays[col][low].slope;
}

/* All that a scan's rays show. */
typedef struct {
    const gm_ray_fans *fans; /* NULL if none were cast. */
    const gm_returns *returns;
    gm_track track;
} gm_sighting;

/* Over the middle of a cell of the lattice, of those that go on past the cell. */
GM_INLINE gm_pass gm_lowest_pass(const gm_sighting *sighting, const gm_geometry *grid, int64_t col,
                                 int64_t row)
{
    double x = grid->anchor_x + ((double)col + 0.5) * grid->resolution, eye[3];
    double y = grid->anchor_y + ((double)row + 0.5) * grid->resolution;
    gm_eye_towards(&sighting->track, x, y, eye);
    double dx = x - eye[0], dy = y - eye[1];
    double distance = sqrt(dx * dx + dy * dy), beyond = distance + 0.5 * grid->resolution + 0.03;
    if (!(distance > 0 && distance < GM_VALUE_LIMIT))
        return 0;
    int middle = (int)gm_image_col(dx, dy);
    int aside = (int)GM_MIN(0.5 * grid->resolution / distance * gm_pixels_per_radian(dx, dy), 2.0);
    bool is_vouched = false;
    double slope = gm_least_slope(sighting->fans, middle, beyond, &is_vouched);
    /* A sensor may have fewer columns than the image. */
    aside = GM_MAX(aside, (int)!sighting->fans->counts[middle & (GM_IMAGE_COLS - 1)]);
    for (int step = 1; step <= aside; step++) {
        double left = gm_least_slope(sighting->fans, middle + step, beyond, &is_vouched);
        double right = gm_least_slope(sighting->fans, middle - step, beyond, &is_vouched);
        slope = GM_MIN(slope, GM_MIN(left, right));
    }
    for (int step = -1; step <= 1 && !aside && !is_vouched && slope < HUGE_VAL; step += 2)
        gm_least_slope(sighting->fans, middle + step, beyond, &is_vouched);
    double height = eye[2] + slope * distance;
    return fabs(height) < GM_HEIGHT_LIMIT && fabs(eye[2]) < GM_HEIGHT_LIMIT
               ? gm_pass_of(height, eye[2]) | (is_vouched ? 0 : GM_UNVOUCHED)
               : 0;
}

/* What the scan shows of its own points in a cell. */
GM_INLINE gm_sight gm_sight_of_points(const gm_sighting *sighting, const gm_cells *scan, uint32_t col,
                                      uint32_t row)
{
    gm_sight sight = {0, 0, 0, 0, 0};
    const gm_details *details = sighting->fans ? gm_details_at(scan, col, row) : NULL;
    if (!details || !(fabs(sighting->track.middle[2]) < GM_HEIGHT_LIMIT))
        return sight;
    sight.airborne = gm_airborne_slabs(scan, sighting->returns, col, row);
    int64_t base = gm_slab_of(gm_from_key(~details->bottom)),
            eye = gm_slab_of(sighting->track.middle[2]) - base;
    uint64_t below = details->slabs & ~sight.airborne & (eye > 63 ? ~0ULL : eye > 0 ? (1ULL << eye) - 1 : 0);
    int64_t top = gm_slab_of(gm_from_key(details->top)) - base;
    sight.topside = top > 63 && top < eye ? (uint64_t)((1LL << 32) + base + top)
                    : below               ? (uint64_t)((1LL << 32) + base + gm_highest_bit(below))
                                          : 1;
    return sight;
}

/* For a scan that is read by itself. */
typedef struct {
    gm_sighting sighting;
    gm_cells scan;
    gm_sight *sights;
} gm_sight_scan_args;

GM_INLINE void gm_sight_scan(const gm_sight_scan_args *args, uint32_t col, uint32_t row)
{
    const gm_geometry *grid = &args->scan.grid;
    gm_sight sight = gm_sight_of_points(&args->sighting, &args->scan, col, row);
    if (!sight.topside || sight.airborne ||
        GM_GET(gm_cell_at(&args->scan, col, row), stats)->count <= GM_MOST_STRAYS)
        sight.lowest = sight.latest = gm_lowest_pass(&args->sighting, grid, grid->col + col, grid->row + row);
    args->sights[(size_t)row * grid->width + col] = sight;
}
