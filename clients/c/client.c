/* Opens and closes a client. */
#include <stdlib.h>
#include <string.h>

#include "shared.h"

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

void gridmap_watch_answers(gridmap_client *client,
                           void (*watch)(void *context, uint64_t received, uint64_t total))
{
    client->watch_answer = watch;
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
