#include "grid/sensors/poses.h"

#include "grid/terrain/elementary.h"

/* A matrix that was printed with few digits is not quite a rotation. */
static const double slack = 0.03;

static double cofactor(const double pose[3][4], int row, int col)
{
    int r1 = (row + 1) % 3, r2 = (row + 2) % 3, c1 = (col + 1) % 3, c2 = (col + 2) % 3;
    return pose[r1][c1] * pose[r2][c2] - pose[r1][c2] * pose[r2][c1];
}

static double determinant(const double pose[3][4])
{
    return pose[0][0] * cofactor(pose, 0, 0) + pose[0][1] * cofactor(pose, 0, 1) +
           pose[0][2] * cofactor(pose, 0, 2);
}

bool gm_motion_between(const double start[3][4], const double end[3][4], gm_motion *motion)
{
    /* The end times the start's inverse, less the identity, so that equal poses give exact zeros. */
    double turn[3][3] = {0}, scale = determinant(start);
    bool is_rigid = scale * determinant(end) > 0;
    for (int i = 0; i < 9; i++)
        for (int k = 0; k < 3; k++)
            turn[i / 3][i % 3] += (end[i / 3][k] - start[i / 3][k]) * cofactor(start, i % 3, k) / scale;
    for (int i = 0; i < 9; i++) {
        const double *one = turn[i / 3], *other = turn[i % 3];
        double product = one[0] * other[0] + one[1] * other[1] + one[2] * other[2];
        is_rigid &= fabs(product + one[i % 3] + other[i / 3]) < slack;
    }
    double *axis = motion->axis, cosine = 1 + (turn[0][0] + turn[1][1] + turn[2][2]) / 2;
    for (int i = 0; i < 3; i++) {
        axis[i] = (turn[(i + 2) % 3][(i + 1) % 3] - turn[(i + 1) % 3][(i + 2) % 3]) / 2;
        motion->travel[i] = end[i][3] - start[i][3];
    }
    double sine = sqrt(axis[0] * axis[0] + axis[1] * axis[1] + axis[2] * axis[2]);
    for (int i = 0; sine > 0 && i < 3; i++)
        axis[i] /= sine;
    motion->angle = gm_atan_degrees(sine / (1 + cosine)) * (M_PI / 90);
    return is_rigid && cosine > -0.9999;
}

gm_track gm_place_sensor(gm_rules *rules)
{
    gm_track track = {.timing = rules->motion.timing};
    double at[3][3];
    for (int halves = 0; halves < 3; halves++) {
        double *place = memcpy(at[halves], rules->sensor, sizeof rules->sensor);
        gm_apply_pose(rules, &place[0], &place[1], &place[2]);
        if (rules->moves)
            gm_apply_motion(rules, halves / 2.0, &place[0], &place[1], &place[2]);
    }
    for (int i = 0; i < 3; i++) {
        rules->origin[i] = track.middle[i] = at[1][i];
        track.travel[i] = at[2][i] - at[0][i];
    }
    return track;
}

static void turn_vector(const double axis[3], double angle, double *x, double *y, double *z)
{
    double more[3];
    gm_turn_by(axis, angle, (double[]){*x, *y, *z}, more);
    *x += more[0], *y += more[1], *z += more[2];
}

void gm_correct_pose(gm_rules *rules, double roll, double pitch, double rise)
{
    double(*pose)[4] = rules->pose, angle = sqrt(roll * roll + pitch * pitch);
    for (int i = 0; !rules->has_pose && i < 3; i++)
        pose[i][i] = 1;
    rules->has_pose = true;
    if (angle > 0) {
        const double axis[3] = {roll / angle, pitch / angle, 0};
        gm_motion *motion = &rules->motion;
        for (int i = 0; i < 3; i++)
            pose[i][3] -= rules->origin[i];
        for (int col = 0; col < 4; col++)
            turn_vector(axis, angle, &pose[0][col], &pose[1][col], &pose[2][col]);
        for (int i = 0; i < 3; i++)
            pose[i][3] += rules->origin[i];
        turn_vector(axis, angle, &motion->axis[0], &motion->axis[1], &motion->axis[2]);
        turn_vector(axis, angle, &motion->travel[0], &motion->travel[1], &motion->travel[2]);
    }
    pose[2][3] += rise;
    rules->zmin += rise;
    rules->zmax += rise;
    gm_place_sensor(rules);
}
