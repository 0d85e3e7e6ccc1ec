#include "engine/options/field_list.h"

#include "engine/options/values.h"

static const char *const rule_names[] = {"mean", "min", "max", "top", "vote"};

const char *gm_rule_name(int rule)
{
    return rule_names[rule - GM_MEAN];
}

static bool add_field(gm_field_list *list, int number, char *item, gm_error *err)
{
    char *colon = strrchr(item, ':'), *equals = strchr(item, '=');
    size_t rule;
    if (!colon || colon == item || colon != strchr(item, ':') || (equals && equals + 1 >= colon))
        return gm_fail(
            err, GM_BAD_INPUT,
            "'%s' is not [NAME=]FIELD:RULE, as label:vote is; the rules are mean, min, max, top and vote",
            item);
    *colon = '\0';
    if (equals)
        *equals = '\0';
    const char *field = equals ? equals + 1 : item;
    if (!GM_PARSE_NAME(colon + 1, rule_names, &rule, err))
        return false;
    if (!gm_check_layer_name(item, err))
        return gm_fail_at(err, "name the layer, as in NAME=%.60s:%s", field, rule_names[rule]);
    if (strlen(field) > GM_LONGEST_FIELD_NAME)
        return gm_fail(err, GM_BAD_INPUT, "a field's name has %d bytes at most", GM_LONGEST_FIELD_NAME);
    memcpy(list->items[number].name, item, strlen(item));
    memcpy(list->items[number].field, field, strlen(field));
    list->rules |= (uint64_t)(GM_MEAN + rule) << 4 * number;
    return true;
}

bool gm_parse_field_list(const char *text, gm_field_list *list, gm_error *err)
{
    char item[256];
    memset(list, 0, sizeof(gm_field_list));
    for (int number = 0; gm_next_item(&text, item, sizeof item); number++) {
        if (number == GM_MOST_FIELDS)
            return gm_fail(err, GM_BAD_INPUT, "there may be %d channels at most", GM_MOST_FIELDS);
        if (!add_field(list, number, item, err))
            return false;
    }
    return true;
}
