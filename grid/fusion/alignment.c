#include "grid/fusion/alignment.h"

enum { FEWEST_CELLS = 100, AMPLE_CELLS = 500, FEWEST_WITNESSES = 5, PATIENCE = 30 };

static const double on_plane = 0.05;    /* A point farther from the fit is of something that has changed. */
static const double negligible = 0.002; /* A smaller correction is the fit's own noise. */
static const double steepest = 0.1;

/* Sums are kept in four lanes, which have the same order on every processor. */
enum { LANES = 4 };
typedef float lanes __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t lane_masks __attribute__((vector_size(sizeof(lanes))));

/* The last lanes are filled up with residuals that nothing explains. */
typedef struct {
    size_t count;
    float x[GM_RESIDUALS + LANES], y[GM_RESIDUALS + LANES], residual[GM_RESIDUALS + LANES];
} samples;

/* The scan lies this far above the map. */
typedef struct {
    double height, slope[2];
    double weight, center[2], spread[3]; /* Of the points that bear it out; xx, xy and yy. */
} plane;

static double height_at(const plane *fit, double x, double y)
{
    return fit->height + fit->slope[0] * x + fit->slope[1] * y;
}

static void unpack(const uint64_t *words, size_t count, samples *into)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        into->x[kept] = gm_unpack_part(words[i], GM_ALIGN_REACH, 28);
        into->y[kept] = gm_unpack_part(words[i], GM_ALIGN_REACH, 14);
        into->residual[kept] = gm_unpack_part(words[i], GM_ALIGN_GAP, 0);
        kept += words[i] != 0;
    }
    into->count = kept;
    for (size_t i = kept; i < kept + LANES; i++)
        into->x[i] = into->y[i] = 0, into->residual[i] = 1e9F;
}

static lanes lanes_at(const float *values)
{
    return (lanes){values[0], values[1], values[2], values[3]};
}

static double total_of(lanes sums)
{
    return ((double)sums[0] + sums[1]) + ((double)sums[2] + sums[3]);
}

/* One round of least squares with Tukey's weights. Along a way in which the points spread less than the root
 * of `stiffness`, the slope stays near 0. */
static void refit(const samples *points, double width, double stiffness, plane *fit)
{
    struct {
        lanes w, x, y, r, xx, xy, yy, xr, yr;
    } sum = {0};
    float height = (float)fit->height, east = (float)fit->slope[0], north = (float)fit->slope[1];
    float inverse = (float)(1 / width);
    for (size_t i = 0; i < points->count; i += LANES) {
        lanes dx = lanes_at(&points->x[i]), dy = lanes_at(&points->y[i]), dz = lanes_at(&points->residual[i]);
        lanes off = (dz - (height + east * dx + north * dy)) * inverse, near = 1 - off * off;
        near = (lanes)((lane_masks)near & (near > 0));
        lanes weight = near * near, wx = weight * dx, wy = weight * dy;
        sum.w += weight, sum.x += wx, sum.y += wy, sum.r += weight * dz;
        sum.xx += wx * dx, sum.xy += wx * dy, sum.yy += wy * dy, sum.xr += wx * dz, sum.yr += wy * dz;
    }
    double w = 1e-9 + total_of(sum.w), x = total_of(sum.x), y = total_of(sum.y), r = total_of(sum.r);
    double xx = total_of(sum.xx), xy = total_of(sum.xy), yy = total_of(sum.yy);
    double xr = total_of(sum.xr), yr = total_of(sum.yr);
    x /= w, y /= w, r /= w;
    xx = xx / w - x * x, xy = xy / w - x * y, yy = yy / w - y * y, xr = xr / w - x * r, yr = yr / w - y * r;
    double a = xx + stiffness, c = yy + stiffness, determinant = a * c - xy * xy;
    *fit = (plane){
        0, {(xr * c - yr * xy) / determinant, (yr * a - xr * xy) / determinant}, w, {x, y}, {xx, xy, yy}};
    fit->height = r - height_at(fit, x, y);
}

/* A tilt that is found on a small patch must not swing a scan that reaches far beyond it. */
static plane fit_plane(const gm_residuals *residuals, samples *points)
{
    plane fit = {0};
    unpack(residuals->any, GM_SPREAD_POINTS, points);
    refit(points, 1000 * GM_ALIGN_GAP, 1, &fit);
    double stiffness = 0.001 + 0.01 * (fit.spread[0] + fit.spread[2]);
    unpack(residuals->level, GM_RESIDUALS, points);
    plane near = {0}, far = {0};
    for (int round = 0; round < 3; round++)
        refit(points, round ? on_plane : 2 * on_plane, stiffness, &near);
    if (near.weight > 0.75 * (double)points->count)
        return near;
    /* A larger error is closed in on from afar, and must explain much more. */
    const double widths[] = {2 * GM_ALIGN_GAP, 0.6, 0.3, 0.15, 2 * on_plane, on_plane, on_plane};
    for (size_t i = 0; i < GM_COUNT_OF(widths); i++)
        refit(points, widths[i], stiffness, &far);
    return far.weight > 1.25 * near.weight ? far : near;
}

static bool is_all_around(const plane *fit)
{
    return fit->center[0] * fit->center[0] + fit->center[1] * fit->center[1] <
           (fit->spread[0] + fit->spread[2]) / 4;
}

/* A few level cells among many others, as on stairs, are those that their edges have not spoilt yet. */
static bool has_enough_ground(const gm_residuals *residuals, size_t cells)
{
    int level = 0, uneven = 0;
    for (size_t i = 0; i < GM_SPREAD_POINTS; i++) {
        level += (residuals->any[i] & GM_ON_LEVEL) != 0;
        uneven += (residuals->any[i] & GM_ON_UNEVEN) != 0;
    }
    return cells >= (level > 4 * uneven ? FEWEST_CELLS : AMPLE_CELLS);
}

/* Something flat that is new in view must not pass for an error of the pose, and be levelled away. */
static bool is_credible(const samples *points, const plane *fit, double climb)
{
    size_t borne = 0, spoiled = 0;
    for (size_t i = 0; i < points->count; i++) {
        double off = fabs(points->residual[i] - height_at(fit, points->x[i], points->y[i]));
        borne += off < on_plane;
        spoiled += off >= 1.5 * on_plane && fabsf(points->residual[i]) < on_plane / 2;
    }
    bool pose_jumped = fabs(climb - fit->height) < fabs(climb) / 4;
    bool is_vast = fit->spread[0] + fit->spread[2] > 16; /* As a square of 10 m is. */
    return borne > points->count / 2 && spoiled < points->count / 10 && fabs(fit->slope[0]) < steepest &&
           fabs(fit->slope[1]) < steepest &&
           (fabs(fit->height) < on_plane || pose_jumped || is_vast || is_all_around(fit));
}

/* A sensor that sees one side, beside one that sees all around and so knows better. */
static bool is_yielding(const gm_lean *lean)
{
    return lean->one_sided && lean->one_sided < PATIENCE;
}

static double within(double value, double limit)
{
    return fmax(fmin(value, limit), -limit);
}

/* The tilt that batches share is the map's error and not theirs, so it is left in the batch, and the map
 * gives way to it. Says whether the pull is sharp. */
static bool pull_to_gravity(plane *fit, gm_lean *lean)
{
    const double forgetting = 0.03, least_yield = 0.05, sharp = 0.002;
    bool is_sharp = false;
    lean->one_sided = is_all_around(fit) ? 0 : lean->one_sided + 1;
    if (is_yielding(lean))
        return false;
    double share = 1 / (double)(++lean->batches + 1); /* The map's first pose is one of them. */
    double strongest = fmax(0.08 * share, 0.001);     /* An old map would tear. */
    /* A tilt that sets in all at once is the poses' fault, so news counts only as far as poses scatter. */
    double most_news = lean->batches <= FEWEST_WITNESSES ? 0.02 : 0.0005 + 2.5 * lean->scatter;
    double step = (fabs(fit->slope[0] - lean->last[0]) + fabs(fit->slope[1] - lean->last[1])) / 2;
    lean->scatter += fmax(share, forgetting) * (fmin(step, most_news) - lean->scatter);
    memcpy(lean->last, fit->slope, sizeof lean->last);
    for (int axis = 0; axis < 2; axis++) {
        lean->slope[axis] +=
            fmax(share, forgetting) * within(fit->slope[axis] - lean->slope[axis], most_news);
        double pull = lean->batches < FEWEST_WITNESSES ? 0 : within(lean->slope[axis], strongest);
        lean->slope[axis] -= fmax(share, least_yield) * pull;
        fit->slope[axis] -= pull;
        fit->height += pull * fit->center[axis];
        is_sharp |= fabs(pull) > sharp;
    }
    return is_sharp;
}

static double mean_square(const plane *fit)
{
    const double *slope = fit->slope, middle = height_at(fit, fit->center[0], fit->center[1]);
    return middle * middle + slope[0] * slope[0] * fit->spread[0] + 2 * slope[0] * slope[1] * fit->spread[1] +
           slope[1] * slope[1] * fit->spread[2];
}

/* Drift moves all ground alike, and stays small while a robot stands. In a lift's cabin nothing else is in
 * view, and on an open platform some ground stays behind. `rise` is the pose's own, during the stay. */
static bool floor_moves(const samples *points, const plane *fit, double offset, double rise, gm_stay *stay)
{
    double crept = offset + fit->height - stay->offset;
    stay->jump = fabs(fit->height) > fabs(stay->jump) ? fit->height : stay->jump;
    double gradual = fabs(crept - stay->jump);
    size_t behind = 0;
    for (size_t i = 0; i < points->count; i++) {
        double lag = copysign(1, crept) * (height_at(fit, points->x[i], points->y[i]) - points->residual[i]);
        behind += lag > on_plane / 2 && lag < fabs(crept) + on_plane / 2;
    }
    bool rises_alone = !is_all_around(fit) && gradual > 2 * on_plane && fabs(rise) < gradual / 4;
    bool is_cabin = fit->spread[0] + fit->spread[2] < 5; /* A square of 5.5 m. */
    return rises_alone || gradual > (is_cabin ? 0.3 : GM_ALIGN_GAP) ||
           (stay->batches > FEWEST_WITNESSES && gradual > on_plane / 2 && behind > points->count / 8);
}

static gm_fit_outcome judge(const gm_residuals *residuals, const samples *points, const plane *fit,
                            double climb, double rise, gm_alignment *alignment)
{
    gm_stay *stay = &alignment->stay;
    if (!stay->is_carried && !has_enough_ground(residuals, points->count))
        return GM_TOO_LITTLE_GROUND;
    if (!stay->is_carried && !is_credible(points, fit, climb))
        return GM_NO_FIT;
    stay->is_carried = stay->is_carried || floor_moves(points, fit, alignment->offset, rise, stay);
    return stay->is_carried ? GM_FLOOR_MOVES : GM_AGREES;
}

void gm_align(const gm_residuals *residuals, const double sensor[3], double climb, gm_alignment *alignment)
{
    const double staying = 1.5; /* A robot's sensors lie closer together. */
    gm_stay *stay = &alignment->stay;
    if (!stay->batches++ ||
        !(fabs(sensor[0] - stay->at[0]) < staying && fabs(sensor[1] - stay->at[1]) < staying))
        *stay =
            (gm_stay){{sensor[0], sensor[1], sensor[2] + alignment->offset}, alignment->offset, .batches = 1};
    samples points;
    plane fit = fit_plane(residuals, &points);
    alignment->cells = (uint32_t)points.count;
    alignment->outcome =
        judge(residuals, &points, &fit, climb, sensor[2] + alignment->offset - stay->at[2], alignment);
    if (alignment->outcome == GM_FLOOR_MOVES) {
        alignment->height = alignment->offset - stay->offset;
        alignment->offset = stay->offset;
    }
    if (alignment->outcome != GM_AGREES)
        return;
    alignment->turns_map = pull_to_gravity(&fit, &alignment->lean);
    double least = is_yielding(&alignment->lean) ? 3 * negligible : negligible;
    if (mean_square(&fit) < least * least)
        return;
    alignment->outcome = GM_CORRECTED;
    alignment->height = -fit.height;
    alignment->roll = -fit.slope[1];
    alignment->pitch = fit.slope[0];
    /* Each change of it has listeners read every cell again. */
    alignment->offset += fabs(fit.height) > negligible ? fit.height : 0;
}

const char *gm_alignment_reason(const gm_alignment *alignment)
{
    static const char *const reasons[] = {
        [GM_AGREES] = "the batch agrees with the map",
        [GM_NO_POSE] = "the batch has no pose",
        [GM_TOO_LITTLE_GROUND] =
            "too little of the map's level ground is in view, within 1 m of where the pose puts it",
        [GM_NO_FIT] = "no error of the pose explains how the batch differs from the map",
        [GM_FLOOR_MOVES] =
            "the floor seems to rise or sink, as in a lift, so the poses hold until the robot drives on",
        [GM_REPEATED] = "the batch was added before"};
    return reasons[alignment->outcome];
}
