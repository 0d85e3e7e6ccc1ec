/* grid/sensors/poses.h: the host's arithmetic on a scan's poses. */
#pragma once

#include "grid/sensors/point.h"

/* False unless the end is the start, turned by less than half a turn and shifted. */
bool gm_motion_between(const double start[3][4], const double end[3][4], gm_motion *motion);
/* Sets the rules' origin, and returns the way of the sensor. */
gm_track gm_place_sensor(gm_rules *rules);
/* Turns all points about the sensor by small angles about x and y, in radians, and then raises them. The
 * limits of height are raised with them. */
void gm_correct_pose(gm_rules *rules, double roll, double pitch, double rise);
