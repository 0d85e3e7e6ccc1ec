/* proto/point_options.h: the options that move and filter points. They fill a gm_rules. */
#pragma once

#include "engine/options/option.h"
#include "grid/sensors/point.h"

extern const gm_option gm_point_option_table[];

/* Refuses limits that no point could pass. */
bool gm_rules_check(const gm_rules *rules, gm_error *err);
/* The fields that the rules read beside x, y and z, as GM_ROLE_BIT. */
unsigned gm_rules_roles(const gm_rules *rules);
bool gm_rules_same(const gm_rules *a, const gm_rules *b);
