/* grid/sensors/fans.h: each column of a range image as a fan of the rays that show the ground. A team takes a
 * column. Distances are horizontal. */
#pragma once

#include "grid/sensors/lone_returns.h"

enum { GM_MOST_VOUCHED = 128 };

/* For each column, from the lowest up, the rays that go farther than all below them. */
typedef struct {
    uint32_t counts[GM_IMAGE_COLS];
    gm_ray rays[GM_IMAGE_COLS][GM_IMAGE_ROWS + GM_LINE_PADDING];
    uint8_t is_vouched[GM_IMAGE_COLS][GM_MOST_VOUCHED]; /* The ground from the ray before to this one. */
} gm_ray_fans;

GM_INLINE float gm_end_of(gm_ray ray)
{
    return ray.slope * ray.distance;
}

/* A return from under ground that was seen on both sides of the ray, too close together for a hole. */
GM_INLINE bool gm_is_reflection(const gm_range_image *image, int col, gm_ray ray, gm_ray below)
{
    const float widest = 0.4F, level = gm_end_of(below);
    if (!(gm_end_of(ray) < level - 0.05F))
        return false;
    int row = (int)gm_row_towards(1, ray.slope), last = GM_MIN(row + GM_BEAM_SEARCH, GM_IMAGE_ROWS - 1);
    for (int first = row + 1; first <= last; first += GM_TEAM) {
        bool is_covered = false;
        for (int x = col - 1; x <= col + 1; x++) {
            gm_ray above = gm_ray_at(image, x, GM_MIN(first + gm_member(), last));
            is_covered |= above.distance >= 0 && above.distance < ray.distance - 0.1F &&
                          fabsf(above.distance - below.distance) < widest &&
                          fabsf(gm_end_of(above) - level) < 0.04F;
        }
        if (gm_votes(is_covered))
            return true;
    }
    return false;
}

/* Puts a column's returns at the end of `rays`, and returns the first. */
GM_INLINE uint32_t gm_gather_column(const gm_range_image *image, int col, gm_ray *rays)
{
    int first = GM_IMAGE_ROWS;
    for (int top = GM_IMAGE_ROWS - 1; top >= 0; top -= GM_AHEAD * GM_TEAM) {
        uint64_t keys[GM_AHEAD];
        GM_UNROLL(8)
        for (int i = 0; i < GM_AHEAD; i++)
            keys[i] = image->pixels[(top - i * GM_TEAM - gm_member()) * GM_IMAGE_STRIDE + col];
        GM_UNROLL(8)
        for (int i = 0; i < GM_AHEAD; i++) {
            uint32_t found = gm_votes(keys[i] != 0);
            if (keys[i])
                rays[first - 1 - gm_count_votes(found & ((1U << gm_member()) - 1))] = gm_ray_of(keys[i]);
            first -= gm_count_votes(found);
        }
    }
    gm_team_meet();
    return (uint32_t)first;
}

/* Sifts a column's returns, from `next` to the end of `rays`, and returns the first that is left. One that
 * ends far under level ground which higher rays hit was mirrored by a puddle or the bonnet. Several in a row
 * went through a gap in a deck, and count as far as that ground. */
GM_INLINE uint32_t gm_list_rays(gm_ray *rays, uint32_t next)
{
    const float deep = 1;
    uint32_t first = GM_IMAGE_ROWS;
    bool is_deep = false;
    float cover = HUGE_VALF, cover_z = 0, above = -1, above_z = 0;
    for (uint32_t end = GM_IMAGE_ROWS; end-- > next;) {
        gm_ray ray = rays[end];
        float z = gm_end_of(ray), run = above - ray.distance;
        bool was_deep = is_deep;
        is_deep = ray.distance > cover && z < cover_z - deep;
        if (is_deep && !was_deep)
            continue;
        if (is_deep) {
            ray.distance = cover;
        } else {
            if (z < 0 && run > 0.02F && fabsf(z - above_z) < 0.03F + 0.1F * run)
                cover = ray.distance, cover_z = z;
            above = ray.distance, above_z = z;
        }
        rays[--first] = ray;
    }
    return first;
}

/* From a row of the image, by a distance that may be negative. */
typedef struct {
    float row, gap;
} gm_spacing;

/* Whether the next beam past a ray, on one side, lies at least about the gap from it. */
GM_INLINE bool gm_is_spaced_alike(const gm_range_image *image, int col, gm_spacing from)
{
    const int sense = from.gap > 0 ? 1 : -1;
    const float inverse = 1 / from.gap;
    for (int y = (int)from.row + sense * gm_member();; y += sense * GM_TEAM) {
        bool is_past = !(y >= 0 && y < GM_IMAGE_ROWS && ((float)y - from.row) * inverse < 2.5F);
        bool is_close = false, has_next = false;
        for (int x = col - 1; !is_past && x <= col + 1; x++) {
            gm_ray ray = gm_ray_at(image, x, y);
            float gaps = ray.distance < 0 ? 0 : (gm_row_towards(1, ray.slope) - from.row) * inverse;
            is_close |= gaps > 0.3F && gaps < 0.7F;
            has_next |= gaps >= 0.7F;
        }
        uint32_t ends = gm_votes(is_past || is_close || has_next);
        if (ends)
            return gm_votes(has_next && !is_close) >> gm_first_voter(ends) & 1;
    }
}

/* Two rays vouch for the ground between their ends if it goes on as it came, and if no beam between them is
 * missing, as one is over water or a chasm. A low sensor sees late into a hole, so the way is at most a few
 * times its height. Where that hangs on the beams, the spacing gets a gap. */
GM_INLINE bool gm_may_vouch(const gm_ray *rays, uint32_t index, gm_spacing *spacing)
{
    const float short_run = 0.5F, noise = 0.1F, bend = 0.04F, steepest = 0.35F, heights = 4;
    gm_ray far = rays[index], near = rays[index - (index > 0)], before = rays[index > 1 ? index - 2 : 0];
    float run = far.distance - near.distance, run_before = near.distance - before.distance;
    if (!(run > short_run))
        return index > 0;
    float rise = gm_end_of(far) - gm_end_of(near), rise_before = gm_end_of(near) - gm_end_of(before);
    float trend = run_before > noise ? rise_before / run_before * run : 0;
    spacing->row = gm_row_towards(1, near.slope);
    spacing->gap = gm_row_towards(1, far.slope) - spacing->row;
    return run <= -heights * gm_end_of(rays[0]) && fabsf(rise_before) <= noise + steepest * run_before &&
           fabsf(rise) <= steepest * run && GM_MIN(fabsf(rise), fabsf(rise - trend)) <= noise + bend * run &&
           spacing->gap > 0;
}

typedef struct {
    const gm_range_image *image;
    gm_ray_fans *fans;
} gm_fan_rays_args;

GM_INLINE void gm_vouch_rays(const gm_fan_rays_args *args, int col, const gm_ray *rays, uint32_t count)
{
    for (uint32_t first = 0; first < count; first += GM_TEAM) {
        uint32_t index = first + (uint32_t)gm_member();
        gm_spacing own = {0, 0};
        bool is_vouched = index < count && gm_may_vouch(rays, index, &own);
        for (uint32_t asking = gm_votes(is_vouched && own.gap > 0); asking; asking &= asking - 1) {
            int asker = gm_first_voter(asking);
            gm_spacing gap = GM_OF_MEMBER(own, asker), up = {gap.row + gap.gap, gap.gap},
                       down = {gap.row, -gap.gap};
            bool is_alike =
                gm_is_spaced_alike(args->image, col, up) || gm_is_spaced_alike(args->image, col, down);
            is_vouched = gm_member() == asker ? is_alike : is_vouched;
        }
        if (index < count)
            args->fans->is_vouched[col][index] = is_vouched;
    }
}

/* Of a column whose returns have been gathered, from `first` on. */
GM_INLINE void gm_fan_column(const gm_fan_rays_args *args, int col, gm_ray *rays, uint32_t first)
{
    first = gm_leads() ? gm_list_rays(rays, first) : 0;
    gm_team_meet();
    gm_ray last = {0, 0};
    uint32_t count = 0;
    for (uint32_t next = GM_OF_MEMBER(first, 0); next < GM_IMAGE_ROWS; next++) {
        gm_ray ray = rays[next];
        if (!(ray.distance > last.distance) || (count && gm_is_reflection(args->image, col, ray, last)))
            continue;
        gm_team_meet();
        if (gm_leads())
            rays[count] = args->fans->rays[col][count] = ray;
        last = ray;
        count++;
    }
    if (gm_leads())
        args->fans->counts[col] = count;
    gm_team_meet();
    gm_vouch_rays(args, col, rays, GM_MIN(count, (uint32_t)GM_MOST_VOUCHED));
    gm_team_meet();
}

typedef int gm_fan_rays_case;

GM_INLINE bool gm_fan_rays_sift(const gm_fan_rays_args *args, uint32_t col, GM_UNUSED uint32_t unused,
                                gm_fan_rays_case *found)
{
    *found = (int)col;
    if (!args->image->farthest[col])
        args->fans->counts[col] = 0;
    return args->image->farthest[col];
}

GM_INLINE void gm_fan_rays(const gm_fan_rays_args *args, const gm_fan_rays_case *col)
{
    GM_TEAM_ARRAY(gm_ray, rays, GM_IMAGE_ROWS);
    gm_fan_column(args, *col, rays, gm_gather_column(args->image, *col, rays));
}
