/* daemon/flags.h: the command line. */
#pragma once

#include "daemon/config.h"

/* Loads the configuration that the flags name, with the flags on top. Sets *done if they asked only for help
 * or the version. Free the configuration, also after a failure. */
bool gm_flags_read(int argc, char **argv, gm_config *config, bool *done, gm_error *err);
