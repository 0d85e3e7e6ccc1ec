#include "engine/options/params.h"

#include <stdlib.h>

enum { MAX_PARAMS = 256 };

const char *gm_params_get(const gm_params *params, const char *name)
{
    GM_EACH(const gm_param, param, &params->list)
        if (strcmp(param->name, name) == 0)
            return param->value;
    return NULL;
}

/* The options and configuration keys whose values add up, so that two can be joined with a comma. */
static bool is_list(const char *name)
{
    static const char *const lists[] = {"layers", "classes",       "returns",
                                        "listen", "allowed_hosts", "cors_origins"};
    for (size_t i = 0; i < GM_COUNT_OF(lists); i++)
        if (strcmp(lists[i], name) == 0)
            return true;
    return false;
}

bool gm_params_add(gm_params *params, const char *name, const char *value, gm_error *err)
{
    const char *earlier = gm_params_get(params, name);
    if (earlier)
        return strcmp(earlier, value) == 0 ||
               gm_fail(err, GM_BAD_INPUT, "%.64s is given twice, as '%.64s' and '%.64s'; %s", name, earlier,
                       value, is_list(name) ? "give it once, with commas in a list" : "keep one of them");
    if (params->list.size / sizeof(gm_param) == MAX_PARAMS)
        return gm_fail(err, GM_BAD_INPUT, "more than %d options are given", MAX_PARAMS);
    size_t name_size = strlen(name) + 1, value_size = strlen(value) + 1;
    char *both = malloc(name_size + value_size);
    if (!both)
        return gm_out_of_memory(err);
    gm_param param = {memcpy(both, name, name_size), memcpy(both + name_size, value, value_size)};
    if (gm_buffer_append(&params->list, &param, sizeof param, err))
        return true;
    free(both);
    return false;
}

void gm_params_remove(gm_params *params, const char *name)
{
    GM_EACH(gm_param, param, &params->list) {
        if (strcmp(param->name, name) == 0) {
            free(param->name);
            params->list.size -= sizeof *param;
            memmove(param, param + 1, (size_t)(params->list.bytes + params->list.size - (uint8_t *)param));
            return;
        }
    }
}

bool gm_params_inherit(gm_params *params, const gm_params *lower, gm_error *err)
{
    bool by_bounds = gm_params_get(params, "bounds");
    bool by_size = gm_params_get(params, "size") || gm_params_get(params, "center");
    bool has_fields = gm_params_get(params, "fields");
    GM_EACH(const gm_param, param, &lower->list) {
        const char *name = param->name;
        bool shut_out = (by_size && strcmp(name, "bounds") == 0) ||
                        (by_bounds && (strcmp(name, "size") == 0 || strcmp(name, "center") == 0)) ||
                        (has_fields && strcmp(name, "stride") == 0);
        if (!shut_out && !gm_params_get(params, name) && !gm_params_add(params, name, param->value, err))
            return false;
    }
    return true;
}

void gm_params_free(gm_params *params)
{
    GM_EACH(const gm_param, param, &params->list)
        free(param->name);
    gm_buffer_free(&params->list);
}
