#include "daemon/path_check.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/log.h"

/* Finds the nearest folder that exists, at the path or above it. */
static bool find_folder(const char *path, char nearest[PATH_MAX], gm_error *err)
{
    struct stat file;
    snprintf(nearest, PATH_MAX, "%s", path);
    while (lstat(nearest, &file) != 0 && strcmp(nearest, ".") != 0 && strcmp(nearest, "/") != 0) {
        const char *parent = dirname(nearest);
        memmove(nearest, parent, strlen(parent) + 1);
    }
    return (stat(nearest, &file) == 0 ? S_ISDIR(file.st_mode) : errno == EACCES) ||
           gm_fail(err, GM_BAD_INPUT, "%s is not a folder; choose another path", nearest);
}

static void warn_if_unwritable(const char *key, const char *folder)
{
    if (access(folder, W_OK | X_OK) != 0)
        gm_log(GM_LOG_WARNING, "%s: this user cannot write in %s: %s", key, folder, strerror(errno));
}

bool gm_check_state_dir(const char *path, gm_error *err)
{
    char nearest[PATH_MAX];
    if (!find_folder(path, nearest, err))
        return gm_fail_at(err, "state_dir");
    warn_if_unwritable("state_dir", nearest);
    return true;
}

bool gm_check_socket_file(const gm_address *address, gm_error *err)
{
    const char *path = ((const struct sockaddr_un *)&address->socket)->sun_path;
    if (address->socket.ss_family != AF_UNIX || !*path)
        return true;
    struct stat file;
    if (lstat(path, &file) == 0)
        return S_ISSOCK(file.st_mode) ||
               gm_fail(err, GM_BAD_INPUT, "listen: %s exists, and is not a socket", path);
    char copy[PATH_MAX], nearest[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    const char *folder = dirname(copy);
    if (!find_folder(folder, nearest, err))
        return gm_fail_at(err, "listen");
    if (lstat(folder, &file) != 0 && errno == ENOENT)
        gm_log(GM_LOG_WARNING,
               "listen: the folder %s is missing; make it before the start, unless systemd does", folder);
    else
        warn_if_unwritable("listen", folder);
    return true;
}
