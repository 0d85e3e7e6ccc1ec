#include "state.h"

#include <stdarg.h>
#include <string.h>
#include <time.h>

bool gmc_fail(gridmap_client *client, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(client->error, sizeof client->error, format, arguments);
    va_end(arguments);
    client->status = 0;
    return false;
}

void gmc_time_out(gridmap_client *client)
{
    client->timed_out = true;
    gmc_fail(client, "gridmapd at %s was silent for %u s", client->config.url, client->config.timeout);
}

const char *gridmap_error(const gridmap_client *client)
{
    return client->error;
}

int gridmap_status(const gridmap_client *client)
{
    return client->status;
}

const char *gmc_socket_path(const gridmap_client *client)
{
    return strncmp(client->config.url, "unix:", 5) == 0 ? client->config.url + 5 : NULL;
}

uint64_t gmc_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}
