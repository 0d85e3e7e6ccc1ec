#include "request.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

#include "exchange.h"
#include "shared.h"

enum { NOT_FOUND = 404, GONE = 410, LONGEST_WAIT_MS = 10000 };

typedef struct {
    gmc_message message;
    bool takes_points, gives_cells;
} plan;

static char *target_of(const char *map, const char *route, const char *const *options, const char *own)
{
    CURLU *url = curl_url();
    char *name = curl_easy_escape(NULL, map ? map : "", 0), *query = NULL, *target = NULL;
    bool ok = url && name;
    for (; ok && options && *options; options++)
        ok = !curl_url_set(url, CURLUPART_QUERY, *options, CURLU_APPENDQUERY | CURLU_URLENCODE);
    ok = ok && !(own && curl_url_set(url, CURLUPART_QUERY, own, CURLU_APPENDQUERY)) &&
         curl_url_get(url, CURLUPART_QUERY, &query, 0) != CURLUE_OUT_OF_MEMORY &&
         asprintf(&target, "%s%s%s%s%s", map ? "/v1/maps/" : "", name, route, query ? "?" : "",
                  query ? query : "") >= 0;
    curl_free(query);
    curl_free(name);
    curl_url_cleanup(url);
    return ok ? target : NULL;
}

static gmc_outcome exchange_sharing(gridmap_client *client, const plan *self)
{
    gmc_message message = self->message;
    size_t offset = 0;
    client->timed_out = false;
    const gmc_buffer *from = self->takes_points ? gmc_place(client, message.body, &offset) : NULL;
    const gmc_buffer *into = self->gives_cells ? gmc_room_for_answer(client) : NULL;
    if (client->timed_out) {
        client->reply = (gmc_reply){0}; /* Or an earlier 503 would ask for another try. */
        return GMC_FAILED;
    }
    char extra[2 * sizeof from->id + 64] = "", *target;
    if (from) {
        snprintf(extra, sizeof extra, "&from=%s,%zu,%zu", from->id, offset, message.body->size);
        message.body = NULL;
    }
    if (into)
        snprintf(extra + strlen(extra), sizeof extra - strlen(extra), "&into=%s", into->id);
    if (*extra && !strchr(message.target, '?'))
        *extra = '?';
    if (asprintf(&target, "%s%s", message.target, extra) < 0) {
        gmc_fail(client, "out of memory");
        return GMC_FAILED;
    }
    message.target = target;
    gmc_outcome outcome = gmc_exchange(client, &message);
    free(target);

    gmc_reply *reply = &client->reply;
    if (outcome != GMC_ANSWERED || reply->status >= 500) {
        gmc_drop_scratch(client);
    } else if (into && reply->shared_size && reply->shared_size <= into->size) {
        reply->bytes = into->bytes;
        reply->size = reply->shared_size;
    } else if (into && reply->size > client->answer_size) {
        client->answer_size = reply->size;
    }
    return outcome;
}

static gmc_outcome attempt(gridmap_client *client, const plan *self)
{
    /* Old buffers are gone after a restart. If new ones are too, the address leads to several daemons. */
    for (int round = 0;; round++) {
        gmc_outcome outcome = exchange_sharing(client, self);
        if (outcome != GMC_ANSWERED || client->reply.status != GONE || round == 2)
            return outcome;
        gmc_forget_buffers(client, round == 1);
    }
}

static bool refuse(gridmap_client *client)
{
    const gmc_reply *reply = &client->reply;
    cJSON *problem = cJSON_ParseWithLength(reply->bytes, reply->size);
    const char *detail = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(problem, "detail"));
    if (detail)
        gmc_fail(client, "%s", detail);
    else
        gmc_fail(client, "%s answered with HTTP status %ld", client->config.url, reply->status);
    cJSON_Delete(problem);
    client->status = (int)reply->status;
    return false;
}

/* Spread out, so that a fleet does not come back all at once. */
static void wait_before(unsigned retry, unsigned asked_seconds, uint64_t chance)
{
    uint64_t ms = asked_seconds ? 1000ULL * asked_seconds : 100ULL << (retry < 10 ? retry : 10);
    ms = ms < LONGEST_WAIT_MS ? ms : LONGEST_WAIT_MS;
    ms += chance % (ms / 4);
    nanosleep(&(struct timespec){(time_t)(ms / 1000), (long)(ms % 1000) * 1000000}, NULL);
}

static bool persist(gridmap_client *client, const plan *self, uint64_t chance)
{
    for (unsigned retry = 0;; retry++) {
        gmc_outcome outcome = attempt(client, self);
        long status = client->reply.status;
        bool deleted_before = retry && status == NOT_FOUND && strcmp(self->message.method, "DELETE") == 0;
        if (outcome == GMC_ANSWERED && (status < 300 || deleted_before))
            return true;
        bool may_pass = outcome == GMC_BROKEN || status == 429 || (status >= 502 && status <= 504);
        if (!may_pass || retry + 1 >= client->config.attempts)
            return outcome == GMC_ANSWERED && refuse(client);
        wait_before(retry, client->reply.retry_after, chance);
    }
}

static bool has_option(const char *const *options, const char *start)
{
    while (options && *options && strncmp(*options, start, strlen(start)) != 0)
        options++;
    return options && *options;
}

bool gmc_request(gridmap_client *client, const char *method, const char *map, const char *route,
                 const gridmap_points *body, const char *const *options, const char *own_options)
{
    uint64_t chance[2];
    if (map && !*map)
        return gmc_fail(client, "a map's name is not empty");
    if (getrandom(chance, sizeof chance, 0) != sizeof chance)
        return gmc_fail(client, "the system has no random numbers for an Idempotency-Key");
    char key[33], *target = target_of(map, route, options, own_options);
    if (!target)
        return gmc_fail(client, "out of memory");
    snprintf(key, sizeof key, "%016jx%016jx", (uintmax_t)chance[0], (uintmax_t)chance[1]);

    bool rasterizes = !map && strcmp(route, "/v1/rasterize") == 0,
         adds = map && strcmp(route, "/points") == 0;
    plan self = {.message = {method, target, body, strcmp(method, "GET") == 0 ? NULL : key},
                 .takes_points = body && (rasterizes || adds),
                 .gives_cells = rasterizes || (map && strcmp(route, "/cells") == 0) ||
                                (adds && (own_options || has_option(options, "layers=")))};
    bool ok = persist(client, &self, chance[0]);
    free(target);
    return ok;
}

bool gridmap_request(gridmap_client *client, const char *method, const char *map, const char *route,
                     const gridmap_points *body, const char *const *options, gridmap_answer *answer)
{
    bool ok = gmc_request(client, method, map, route, body, options, NULL);
    if (answer)
        *answer = ok ? (gridmap_answer){client->reply.bytes, client->reply.size} : (gridmap_answer){0};
    return ok;
}
