/* grid/sensors/noise.h: how far a sensor's points can be trusted. */
#pragma once

#include "base/portable.h"

/* At range r the deviation is along + along_growth * (r - best_range)^2 along the beam, and
 * across + across_growth * r across it. */
typedef struct {
    double along, along_growth, best_range, across, across_growth;
} gm_noise;

enum { GM_LIDAR_NOISE, GM_DEPTH_NOISE, GM_KINECT_NOISE };

/* In the order of the option `noise`. The figures are those of ANYbotics' elevation_mapping for a Velodyne, a
 * RealSense D435 and a Kinect. */
GM_INLINE gm_noise gm_noise_model(size_t model)
{
    const gm_noise models[] = {{0.018, 0, 0, 0.0015, 0.0006},
                               {0.000611, 0.003587, 0.3515, 0, 0.01576},
                               {0.0012, 0.0019, 0.4, 0, 0.00138}};
    return models[model];
}

/* The variance of the height of a point at dx, dy, dz from the sensor. */
GM_INLINE double gm_height_variance(const gm_noise *noise, double dx, double dy, double dz)
{
    double squared = dx * dx + dy * dy + dz * dz, range = sqrt(squared), off = range - noise->best_range;
    double along = noise->along + noise->along_growth * off * off;
    double across = noise->across + noise->across_growth * range;
    double upright = squared > 0 ? dz * dz / squared : 1;
    return along * along * upright + across * across * (1 - upright);
}
