/* engine/map/clock.h: a map's time, which runs on steadily while its senders' clocks jump or differ. */
#pragma once

#include "engine/map/draft.h"

/* Returns a batch's time, and moves the map's on. */
double gm_time_batch(gm_draft *draft, const gm_options *options);
/* False, with a warning, for a time that is past max_age. */
bool gm_is_in_time(gm_draft *draft, double time);
/* Leaves a time that is later already. */
void gm_advance_clock(gm_draft *draft, double time);
double gm_system_time(void);
