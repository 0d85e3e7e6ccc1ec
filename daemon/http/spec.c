/* GET /openapi.json and /openapi.yaml: proto/openapi.yaml, which is compiled in. */
#include "daemon/http/routes.h"
#include "proto/openapi.h"

static bool send_json(http_request *request, gm_error *err)
{
    request->content_type = "application/json";
    return gm_rope_borrow(&request->body, gm_spec_json, sizeof gm_spec_json - 1, err);
}

static bool send_yaml(http_request *request, gm_error *err)
{
    request->content_type = "application/yaml";
    return gm_rope_borrow(&request->body, gm_spec_yaml, sizeof gm_spec_yaml - 1, err);
}

const http_route http_json_spec_route = {
    .methods = HTTP_GET, .path = "/openapi.json", .access = HTTP_ANYONE, .finish = send_json};
const http_route http_yaml_spec_route = {
    .methods = HTTP_GET, .path = "/openapi.yaml", .access = HTTP_ANYONE, .finish = send_yaml};
