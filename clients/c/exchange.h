/* clients/c/exchange.h: one request and its answer, on libcurl's kept-alive connection. */
#pragma once

#include "state.h"

typedef struct {
    const char *method, *target;
    const gridmap_points *body; /* May be NULL; `key` too. */
    const char *key;
} gmc_message;

typedef enum { GMC_ANSWERED, GMC_BROKEN /* Worth another try. */, GMC_FAILED } gmc_outcome;

/* Fills client->reply. */
gmc_outcome gmc_exchange(gridmap_client *client, const gmc_message *message);
