/* A client's life, and its errors. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

enum { DEFAULT_TIMEOUT = 120, DEFAULT_ATTEMPTS = 5 };

/* Replaces a setting with a copy of it, or of its variable, or of the default. */
static bool settle(const char **setting, const char *variable, const char *otherwise)
{
    const char *value = *setting && **setting ? *setting : getenv(variable);
    value = value && *value ? value : otherwise;
    *setting = value ? strdup(value) : NULL;
    return *setting || !value;
}

gridmap_client *gridmap_open(const gridmap_config *config)
{
    gridmap_client *client = calloc(1, sizeof *client);
    if (!client)
        return NULL;
    gridmap_config *own = &client->config;
    if (config)
        *own = *config;
    own->timeout = own->timeout ? own->timeout : DEFAULT_TIMEOUT;
    own->attempts = own->attempts ? own->attempts : DEFAULT_ATTEMPTS;
    bool ok = settle(&own->url, "GRIDMAPD_URL", "http://127.0.0.1:8600");
    ok &= settle(&own->token, "GRIDMAPD_TOKEN", NULL);
    ok &= settle(&own->ca_file, "GRIDMAPD_CA_FILE", NULL);
    client->curl = curl_easy_init();
    if (ok && client->curl)
        return client;
    gridmap_close(client);
    return NULL;
}

void gridmap_close(gridmap_client *client)
{
    if (!client)
        return;
    while (client->allocated)
        gridmap_free(client, client->allocated->bytes);
    gmc_drop_scratch(client);
    curl_easy_cleanup(client->curl);
    cJSON_Delete(client->document);
    free(client->summary);
    free(client->received);
    free((char *)client->config.url);
    free((char *)client->config.token);
    free((char *)client->config.ca_file);
    free(client);
}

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
