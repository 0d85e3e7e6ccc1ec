#include "daemon/machine.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

#include "base/portable.h"

/* A limit holds for all the groups below it, and a container sees its own group as the root. */
static uint64_t least_limit(const char *root, char *group, const char *name, uint64_t least)
{
    for (char *slash = group + strlen(group); slash; slash = strrchr(group, '/')) {
        char path[PATH_MAX + 64], text[32];
        *slash = 0;
        snprintf(path, sizeof path, "%s%s/%s", root, group, name);
        FILE *file = fopen(path, "re");
        if (!file)
            continue;
        uint64_t limit = fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
        fclose(file);
        least = limit ? GM_MIN(least, limit) : least;
    }
    return least;
}

/* libuv's own answer covers neither version 2 nor nested groups before its release 1.45. */
uint64_t gm_usable_memory(void)
{
    uint64_t least = uv_get_total_memory();
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return least;
    for (char line[PATH_MAX]; fgets(line, sizeof line, groups);) {
        line[strcspn(line, "\n")] = 0;
        char *old_style = strstr(line, ":memory:");
        if (old_style)
            least = least_limit("/sys/fs/cgroup/memory", old_style + 8, "memory.limit_in_bytes", least);
        else if (strncmp(line, "0::", 3) == 0)
            least = least_limit("/sys/fs/cgroup", line + 3, "memory.max", least);
    }
    fclose(groups);
    return least;
}

uint64_t gm_resident_memory(void)
{
    size_t bytes;
    return uv_resident_set_memory(&bytes) == 0 ? bytes : 0;
}

uint64_t gm_open_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return 0;
    uint64_t entries = 0;
    while (readdir(folder))
        entries++;
    closedir(folder);
    return entries - 3; /* The two dots, and the folder's own. */
}
