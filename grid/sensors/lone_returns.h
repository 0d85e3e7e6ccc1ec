/* grid/sensors/lone_returns.h: finds rain, snow and dust. A solid thing stops neighbouring rays too, however
 * thin it is one way, so a return is in the air if the rays around it all end elsewhere. */
#pragma once

#include "grid/cells/cells.h"
#include "grid/sensors/motion.h"

#define GM_FARTHEST_JUDGED 16

/* In pixels. Enough for rays 1 degree apart, and beams 2.5. */
enum { GM_SIDE_SEARCH = 5, GM_BEAM_SEARCH = 12 };

/* The distance of the next return that way, which may lie one pixel aside; negative if there is none. */
GM_INLINE float gm_next_return(const gm_range_image *image, int col, int row, int across, int up, float like)
{
    for (int step = 1; step <= (up ? GM_BEAM_SEARCH : GM_SIDE_SEARCH); step++) {
        float best = -1;
        for (int aside = -1; aside <= 1; aside++) {
            int y = row + (up ? up * step : aside);
            float found = y < 0 || y >= GM_IMAGE_ROWS
                              ? -1
                              : gm_ray_at(image, col + (up ? aside : across * step), y).distance;
            best = found >= 0 && (best < 0 || fabsf(found - like) < fabsf(best - like)) ? found : best;
        }
        /* One step up, a pixel aside may be the same beam's. */
        if (best >= 0 && (!up || step > 1 || fabsf(best - like) < 0.07F))
            return best;
    }
    return -1;
}

GM_INLINE bool gm_is_lone(const gm_range_image *image, int col, int row, gm_ray ray)
{
    /* Farther off, a person could stand between two rays. */
    const float farthest = 15, distance = ray.distance, alike = 0.06F + 0.01F * distance;
    float left = gm_next_return(image, col, row, 1, 0, distance);
    if (distance > farthest || fabsf(left - distance) <= alike)
        return false;
    float right = gm_next_return(image, col, row, -1, 0, distance);
    float nearer = GM_MIN(left, right), farther = GM_MAX(left, right);
    bool is_grazed = nearer >= 0 && nearer < distance && nearer > 0.85F * distance && farther > distance;
    /* Rays that go down come back, unless the sensor sends none there. */
    bool is_passed = farther > distance || (nearer < 0 && ray.slope > -0.03F);
    return is_passed && !is_grazed && fabsf(right - distance) > alike &&
           fabsf(gm_next_return(image, col, row, 0, 1, distance) - distance) > alike &&
           fabsf(gm_next_return(image, col, row, 0, -1, distance) - distance) > alike;
}

/* For a slot of the scan, the slabs in which lone returns lie, and others; then those with nothing solid. */
typedef struct {
    uint64_t lone, solid, airborne;
} gm_returns;

typedef struct {
    gm_cells scan;
    const gm_range_image *image;
    gm_track track;
    gm_returns *returns; /* Zeros at first. */
} gm_judge_returns_args;

GM_INLINE uint64_t gm_slab_bit(const gm_details *details, int64_t slab)
{
    slab -= gm_slab_of(gm_from_key(~details->bottom));
    return slab >= 0 && slab < 64 ? 1ULL << slab : 0;
}

/* A pixel tells only about where its return is, so that counts for every cell that it may be in. `ways` has
 * each column's gm_image_way, or is NULL. */
GM_INLINE void gm_judge_return(const gm_judge_returns_args *args, uint32_t col, uint32_t row,
                               const float *ways)
{
    gm_ray ray = gm_ray_at(args->image, (int)col, (int)row);
    const gm_geometry *grid = &args->scan.grid;
    const float step = 1.0F / GM_IMAGE_STEPS_PER_UNIT;
    bool is_lone = gm_is_lone(args->image, (int)col, (int)row, ray);
    double eye[3];
    gm_eye_of_column(&args->track, (int)col, eye);
    float rise = ray.slope * (ray.distance + step / 2), slack = step * (0.1F + fabsf(ray.slope));
    int64_t low = gm_slab_of(eye[2] + (rise - slack)), high = gm_slab_of(eye[2] + (rise + slack));
    for (int corner = 0; corner < (is_lone ? 4 : 2); corner++) {
        float way[2], distance = ray.distance + (!is_lone ? step / 2 : corner > 1 ? step : 0);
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
                          gm_slab_bit(details, low) | gm_slab_bit(details, high));
    }
}

GM_INLINE bool gm_judge_returns_sift(const gm_judge_returns_args *args, size_t col, uint32_t row)
{
    uint64_t key = args->image->pixels[(size_t)row * GM_IMAGE_STRIDE + col];
    return (key != 0) & (~key >> 32 <= gm_single_key(GM_FARTHEST_JUDGED));
}

GM_INLINE void gm_judge_returns(const gm_judge_returns_args *args, uint32_t col, uint32_t row)
{
    gm_judge_return(args, col, row, NULL);
}

/* Finds the slabs of each scanned cell that hold lone returns alone. */
typedef struct {
    gm_cells scan;
    uint32_t col, row; /* Of the first place. */
    int reach;         /* In cells, of what counts as beside a return. */
    gm_returns *returns;
} gm_find_airborne_args;

typedef struct {
    uint32_t col, row;
} gm_find_airborne_case;

GM_INLINE uint64_t gm_lone_slabs(const gm_find_airborne_args *args, size_t slot)
{
    uint64_t lone = args->returns[slot].lone & ~args->returns[slot].solid;
    return lone ? lone & args->scan.planes.details[slot].slabs : 0;
}

GM_INLINE bool gm_find_airborne_sift(const gm_find_airborne_args *args, uint32_t x, uint32_t y,
                                     gm_find_airborne_case *found)
{
    found->col = args->col + x, found->row = args->row + y;
    return gm_lone_slabs(args, gm_cell_at(&args->scan, found->col, found->row).index);
}

/* Points that make a sheet across cells are solid, whatever the rays say: not every cloud is one sensor's. */
GM_INLINE bool gm_is_in_a_sheet(const gm_cells *scan, int64_t col, int64_t row, int64_t slab)
{
    int company = 0;
    for (int first = 0; first < 9; first += GM_TEAM) {
        int i = first + gm_member();
        const gm_details *other =
            i < 9 && i != 4 ? gm_details_at(scan, col + i % 3 - 1, row + i / 3 - 1) : NULL;
        company += gm_count_votes(gm_votes(other && (other->slabs & gm_slab_bit(other, slab))));
    }
    return company >= 3;
}

/* At the edge of a thing, and in a bush, rays end at all distances. What is beside a return counts if it is
 * as high or a little higher, so the floor does not. */
GM_INLINE bool gm_is_by_a_solid(const gm_find_airborne_args *args, int64_t col, int64_t row, int64_t slab)
{
    const int side = 2 * args->reach + 1;
    for (gm_stroll at = gm_stroll_start(side); gm_strolls_within(at, side); gm_stroll_on(&at, side)) {
        int64_t x = col - args->reach + at.x, y = row - args->reach + at.y;
        const gm_details *other = at.y < side ? gm_details_at(&args->scan, x, y) : NULL;
        int64_t own = other ? slab - gm_slab_of(gm_from_key(~other->bottom)) : 64;
        if (gm_votes(own < 64 && own > -4 &&
                     (args->returns[other - args->scan.planes.details].solid &
                      (own < 0 ? 15ULL >> -own : 15ULL << own))))
            return true;
    }
    return false;
}

GM_INLINE void gm_find_airborne(const gm_find_airborne_args *args, const gm_find_airborne_case *cell)
{
    size_t slot = gm_cell_at(&args->scan, cell->col, cell->row).index;
    int64_t base = gm_slab_of(gm_from_key(~args->scan.planes.details[slot].bottom));
    uint64_t airborne = gm_lone_slabs(args, slot);
    for (uint64_t left = airborne; left; left &= left - 1) {
        int64_t slab = base + gm_lowest_bit(left);
        if (gm_is_in_a_sheet(&args->scan, cell->col, cell->row, slab) ||
            gm_is_by_a_solid(args, cell->col, cell->row, slab))
            airborne &= ~(1ULL << gm_lowest_bit(left));
    }
    if (gm_leads())
        args->returns[slot].airborne = airborne;
}
