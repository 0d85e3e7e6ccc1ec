/* daemon/path_check.h: whether a start could use the configured paths, told without making anything.
 * What could never work is an error. What depends on the user, or on folders that systemd makes at the start,
 * is a warning in the log. */
#pragma once

#include "daemon/address.h"

bool gm_check_state_dir(const char *path, gm_error *err);
/* Passes any address that is not a file. */
bool gm_check_socket_file(const gm_address *address, gm_error *err);
