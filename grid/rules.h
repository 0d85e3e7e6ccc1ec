/* grid/rules.h: makes the rules by which grid/point.h moves and filters points. */
#pragma once

#include "grid/point.h"

/* Rules that keep every point where it is. */
gm_rules gm_rules_default(void);
/* Works out what follows from the pose, the sensor and the ceiling. */
void gm_rules_settle(gm_rules *rules);
