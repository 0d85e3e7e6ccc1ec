/* grid/sensors/rules.h: makes the rules by which grid/sensors/point.h moves and filters points. */
#pragma once

#include "grid/sensors/point.h"

/* Rules that keep every point where it is. */
gm_rules gm_rules_default(void);
/* Works out what follows from the pose, the sensor and the ceiling. */
void gm_rules_settle(gm_rules *rules);
