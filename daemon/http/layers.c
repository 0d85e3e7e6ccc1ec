/* GET /v1/layers: the table of layers, and the options that they read. */
#include "daemon/http/respond.h"
#include "daemon/http/routes.h"
#include "proto/layer_options.h"

static bool finish(http_request *request, gm_error *err)
{
    return http_answer_json(request, gm_json_layers(), err);
}

const http_route http_layers_route = {
    .methods = HTTP_GET, .path = "/v1/layers", .begin = http_refuse_options, .finish = finish};
