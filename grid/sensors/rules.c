#include "grid/sensors/rules.h"

gm_rules gm_rules_default(void)
{
    return (gm_rules){.pose = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}},
                      .zmin = -HUGE_VAL,
                      .zmax = HUGE_VAL,
                      .max_range = HUGE_VAL,
                      .ceiling = HUGE_VAL};
}

void gm_rules_settle(gm_rules *rules)
{
    for (int axis = 0; axis < 3; axis++)
        rules->origin[axis] =
            gm_pose_row(rules->pose[axis], rules->sensor[0], rules->sensor[1], rules->sensor[2]);
    rules->zmax = fmin(rules->zmax, rules->origin[2] + rules->ceiling);
}
