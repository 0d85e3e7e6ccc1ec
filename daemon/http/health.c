#include "daemon/http/respond.h"
#include "daemon/http/routes.h"

static bool finish(http_request *request, gm_error *err)
{
    const gm_service *service = request->service;
    if (!gm_backend_check(service->backend, err))
        return false;
    if (gm_backend_is_suspect(service->backend))
        return gm_fail(err, GM_UNAVAILABLE, "the backend failed a request, and is being checked");
    cJSON *health = cJSON_CreateObject();
    bool complete =
        gm_json_add(health, "status", gm_json_text("ok")) &&
        gm_json_add(health, "backend", gm_json_text(gm_backend_name(service->backend))) &&
        gm_json_add(health, "device", gm_json_text(gm_backend_device(service->backend))) &&
        (!service->why_no_gpu[0] || gm_json_add(health, "why_no_gpu", gm_json_text(service->why_no_gpu))) &&
        gm_json_add(health, "version", gm_json_text(GM_VERSION));
    return http_answer_json(request, gm_json_if(complete, health), err);
}

const http_route http_health_route = {.methods = HTTP_GET,
                                      .path = "/healthz",
                                      .access = HTTP_ANYONE,
                                      .is_always_admitted = true,
                                      .finish = finish};
