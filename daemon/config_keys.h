/* daemon/config_keys.h: the keys of [server], [limits] and [security]. No two sections share a name. */
#pragma once

#include "daemon/config.h"

/* Gives every key its default. */
void gm_config_keys_reset(gm_config *config);
bool gm_config_is_section(const char *section);
/* With a NULL section, the key may belong to any. */
bool gm_config_set(gm_config *config, const char *section, const char *key, const char *text, gm_error *err);
/* Sets each key for which there is a variable GRIDMAPD_KEY. */
bool gm_config_set_from_environment(gm_config *config, gm_error *err);
/* Gives `fresh` the running value of each key that only a restart can change, and warns if that differs. */
void gm_config_keep_fixed_keys(gm_config *fresh, const gm_config *running);
