#include "proto/params_json.h"

static bool append_scalar(gm_buffer *text, const cJSON *item, gm_error *err)
{
    if (cJSON_IsObject(item) || cJSON_IsArray(item) || cJSON_IsNull(item) ||
        (cJSON_IsNumber(item) && !isfinite(item->valuedouble)))
        return gm_fail(err, GM_BAD_INPUT,
                       "expected a string, a finite number, true, false, or a list of those");
    cJSON *number = cJSON_IsNumber(item) ? gm_json_exact(item->valuedouble) : NULL;
    const char *word = number               ? number->valuestring
                       : cJSON_IsBool(item) ? (cJSON_IsTrue(item) ? "true" : "false")
                                            : item->valuestring;
    bool ok = word ? (!text->size || gm_buffer_append(text, ",", 1, err)) &&
                         gm_buffer_append(text, word, strlen(word), err)
                   : gm_out_of_memory(err);
    cJSON_Delete(number);
    return ok;
}

/* Lists may nest once more, as a matrix does. */
static bool append_value(gm_buffer *text, const cJSON *item, int depth, gm_error *err)
{
    if (!cJSON_IsArray(item) || depth == 2)
        return append_scalar(text, item, err);
    for (const cJSON *child = item->child; child; child = child->next)
        if (!append_value(text, child, depth + 1, err))
            return false;
    return true;
}

bool gm_params_add_json(gm_params *params, const char *text, size_t size, gm_error *err)
{
    cJSON *object = gm_json_parse(text, size, err);
    bool ok =
        object && (cJSON_IsObject(object) ||
                   gm_fail(err, GM_BAD_INPUT, "expected an object of options, such as {\"resolution\":0.1}"));
    for (const cJSON *member = ok ? object->child : NULL; ok && member; member = member->next) {
        gm_buffer value = {0};
        ok = cJSON_IsNull(member) ||
             ((append_value(&value, member, 0, err) || gm_fail_at(err, "%.64s", member->string)) &&
              gm_buffer_append(&value, "", 1, err) &&
              gm_params_add(params, member->string, (char *)value.bytes, err));
        gm_buffer_free(&value);
    }
    cJSON_Delete(object);
    return ok;
}

cJSON *gm_json_params(const gm_params *params)
{
    size_t count;
    const gm_param *items = gm_params_items(params, &count);
    cJSON *object = cJSON_CreateObject();
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = gm_json_add(object, items[i].name, gm_json_text(items[i].value));
    return gm_json_if(ok, object);
}
