/* GET /v1/layers and /v1/options: the engine's tables, and the names of the presets. */
#include "daemon/http/respond.h"
#include "daemon/http/routes.h"
#include "proto/descriptions.h"

static bool list_layers(http_request *request, gm_error *err)
{
    return http_answer_json(request, gm_describe_layers(), err);
}

const http_route http_layers_route = {
    .methods = HTTP_GET, .path = "/v1/layers", .begin = http_refuse_options, .finish = list_layers};

static bool list_options(http_request *request, gm_error *err)
{
    cJSON *document = gm_describe_options(), *names = cJSON_AddArrayToObject(document, "presets");
    bool ok = names;
    GM_EACH(const gm_named_options, preset, &request->config->presets)
        ok = ok && gm_json_add(names, NULL, gm_json_text(preset->name));
    return http_answer_json(request, gm_json_if(ok, document), err);
}

const http_route http_options_route = {
    .methods = HTTP_GET, .path = "/v1/options", .begin = http_refuse_options, .finish = list_options};
