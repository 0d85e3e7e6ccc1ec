/* daemon/flags.h: the command line. */
#pragma once

#include "daemon/config.h"

typedef enum { GM_SERVE, GM_CHECK_CONFIG, GM_NOTHING_MORE } gm_command;

/* Prints the help or the version if asked. Free the source's flags, also after a failure. */
bool gm_flags_read(int argc, char **argv, gm_config_source *source, gm_command *command, gm_error *err);
