/* grid/sensors/lone_returns.h: finds rain, snow and dust. A solid thing stops neighbouring rays too, however
 * thin it is one way, so a return is in the air if the rays around it all end elsewhere. */
#pragma once

#include "grid/cells/cells.h"
#include "grid/sensors/motion.h"

/* In pixels. Enough for rays 1 degree apart, and beams 2.5. */
enum { GM_SIDE_SEARCH = 5, GM_BEAM_SEARCH = 12 };

/* The distance of the next return that way, which may lie one pixel aside; negative if there is none. */
GM_INLINE double gm_next_return(const gm_range_image *image, int col, int row, int across, int up,
                                double like)
{
    for (int step = 1; step <= (up ? GM_BEAM_SEARCH : GM_SIDE_SEARCH); step++) {
        double best = -1;
        for (int aside = -1; aside <= 1; aside++) {
            int y = row + (up ? up * step : aside);
            double found = y < 0 || y >= GM_IMAGE_ROWS
                               ? -1
                               : gm_ray_at(image, col + (up ? aside : across * step), y).distance;
            best = found >= 0 && (best < 0 || fabs(found - like) < fabs(best - like)) ? found : best;
        }
        /* One step up, a pixel aside may be the same beam's. */
        if (best >= 0 && (!up || step > 1 || fabs(best - like) < 0.07))
            return best;
    }
    return -1;
}

GM_INLINE bool gm_is_lone(const gm_range_image *image, int col, int row, gm_ray ray)
{
    /* Farther off, a person could stand between two rays. */
    const double farthest = 15, distance = ray.distance, alike = 0.06 + 0.01 * distance;
    double left = gm_next_return(image, col, row, 1, 0, distance);
    if (distance > farthest || fabs(left - distance) <= alike)
        return false;
    double right = gm_next_return(image, col, row, -1, 0, distance);
    double nearer = GM_MIN(left, right), farther = GM_MAX(left, right);
    bool is_grazed = nearer >= 0 && nearer < distance && nearer > 0.85 * distance && farther > distance;
    /* Rays that go down come back, unless the sensor sends none there. */
    bool is_passed = farther > distance || (nearer < 0 && ray.slope > -0.03);
    return is_passed && !is_grazed && fabs(right - distance) > alike &&
           fabs(gm_next_return(image, col, row, 0, 1, distance) - distance) > alike &&
           fabs(gm_next_return(image, col, row, 0, -1, distance) - distance) > alike;
}

/* For a slot of the scan, the slabs in which lone returns lie, and others. */
typedef struct {
    uint64_t lone, solid;
} gm_returns;

typedef struct {
    gm_cells scan;
    const gm_range_image *image;
    gm_track track;
    gm_returns *returns; /* Zeros at first. */
} gm_judge_returns_args;

GM_INLINE uint64_t gm_slab_bit(const gm_details *details, double z)
{
    int64_t slab = gm_slab_of(z) - gm_slab_of(gm_from_key(~details->bottom));
    return slab >= 0 && slab < 64 ? 1ULL << slab : 0;
}

/* A pixel tells only about where its return is, so that counts for every cell that it may be in. `ways` has
 * each column's gm_image_way, or is NULL. */
GM_INLINE void gm_judge_return(const gm_judge_returns_args *args, uint32_t col, uint32_t row,
                               const double *ways)
{
    gm_ray ray = gm_ray_at(args->image, (int)col, (int)row);
    if (ray.distance < 0 || ray.distance > 16)
        return;
    const gm_geometry *grid = &args->scan.grid;
    const double step = 1.0 / GM_IMAGE_STEPS_PER_UNIT;
    bool is_lone = gm_is_lone(args->image, (int)col, (int)row, ray);
    double eye[3];
    gm_eye_of_column(&args->track, (int)col, eye);
    double z = eye[2] + ray.slope * (ray.distance + step / 2), slack = step * (0.1 + fabs((double)ray.slope));
    for (int corner = 0; corner < (is_lone ? 4 : 2); corner++) {
        double way[2], distance = ray.distance + (is_lone ? (corner > 1) * step : step / 2);
        if (ways)
            memcpy(way, &ways[2 * (size_t)(col + corner % 2)], sizeof way);
        else
            gm_image_way(col + corner % 2, way);
        double x = gm_lattice(eye[0] + way[0] * distance, grid->anchor_x, grid->inverse) - (double)grid->col;
        double y = gm_lattice(eye[1] + way[1] * distance, grid->anchor_y, grid->inverse) - (double)grid->row;
        if (!(x >= 0 && x < grid->width && y >= 0 && y < grid->height))
            continue;
        size_t slot = gm_cell_at(&args->scan, (uint32_t)x, (uint32_t)y).index;
        const gm_details *details = &args->scan.planes.details[slot];
        if (slot)
            gm_raise_bits(is_lone ? &args->returns[slot].lone : &args->returns[slot].solid,
                          gm_slab_bit(details, z - slack) | gm_slab_bit(details, z + slack));
    }
}

GM_INLINE void gm_judge_returns(const gm_judge_returns_args *args, uint32_t col, uint32_t row)
{
    gm_judge_return(args, col, row, NULL);
}

/* At the edge of a thing, and in a bush, rays end at all distances. What is beside a return counts if it is
 * as high or a little higher, so the floor does not. */
GM_INLINE bool gm_is_by_a_solid(const gm_cells *scan, const gm_returns *returns, uint32_t col, uint32_t row,
                                int64_t slab)
{
    const double beside = 0.2;
    int reach = (int)GM_MIN(beside * scan->grid.inverse + 0.5, 8.0);
    for (int64_t y = (int64_t)row - reach; y <= (int64_t)row + reach; y++) {
        for (int64_t x = (int64_t)col - reach; x <= (int64_t)col + reach; x++) {
            const gm_details *other = gm_details_at(scan, x, y);
            int64_t own = other ? slab - gm_slab_of(gm_from_key(~other->bottom)) : 64;
            if (own < 64 && own > -4 &&
                (returns[gm_cell_at(scan, (uint32_t)x, (uint32_t)y).index].solid &
                 (own < 0 ? 15ULL >> -own : 15ULL << own)))
                return true;
        }
    }
    return false;
}

/* The slabs of a scanned cell that hold lone returns alone. Points that make a sheet across cells are solid,
 * whatever the rays say: not every cloud is one sensor's. */
GM_INLINE uint64_t gm_airborne_slabs(const gm_cells *scan, const gm_returns *returns, uint32_t col,
                                     uint32_t row)
{
    size_t slot = gm_cell_at(scan, col, row).index;
    const gm_details *details = &scan->planes.details[slot];
    uint64_t airborne = details->slabs & returns[slot].lone & ~returns[slot].solid;
    for (uint64_t left = airborne; left; left &= left - 1) {
        double z = ((double)(gm_slab_of(gm_from_key(~details->bottom)) + gm_lowest_bit(left)) + 0.5) /
                   GM_SLABS_PER_UNIT;
        int company = 0;
        for (int i = 0; i < 9; i++) {
            const gm_details *other = gm_details_at(scan, (int64_t)col + i % 3 - 1, (int64_t)row + i / 3 - 1);
            company += i != 4 && other && (other->slabs & gm_slab_bit(other, z));
        }
        airborne &= company >= 3 || gm_is_by_a_solid(scan, returns, col, row, gm_slab_of(z))
                        ? ~(1ULL << gm_lowest_bit(left))
                        : ~0ULL;
    }
    return airborne;
}
