/* grid/sensors/camera.h: from a depth image's pixels to points, in the camera's optical frame: x right,
 * y down, z forward. */
#pragma once

#include "base/portable.h"

enum { GM_MAX_IMAGE_SIDE = 1 << 15 };

typedef struct {
    double fx, fy, cx, cy;
    uint32_t width; /* 0 if the records are no image. */
    uint32_t first; /* The pixel of the first record at hand, counted along the rows. */
} gm_camera;

/* The depth is along the optical axis. One that is no reading gives a point that is not finite. */
GM_INLINE void gm_unproject(const gm_camera *camera, double col, double row, double depth, double *x,
                            double *y, double *z)
{
    *z = depth > 0 ? depth : gm_null();
    *x = (col - camera->cx) * *z / camera->fx;
    *y = (row - camera->cy) * *z / camera->fy;
}
