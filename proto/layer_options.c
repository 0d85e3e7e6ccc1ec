#include "proto/layer_options.h"

static bool refuse_unknown(const char *name, gm_error *err)
{
    if (!name[0])
        return gm_fail(err, GM_BAD_INPUT, "a layer's name is empty; list names such as count,max");
    size_t count, index;
    const gm_layer *table = gm_layer_table(&count);
    gm_parse_name(name, table, count, sizeof *table, &index, err);
    return false;
}

bool gm_parse_layers(const char *text, gm_layer_list *layers, gm_error *err)
{
    char name[64];
    for (layers->count = 0; gm_next_item(&text, name, sizeof name); layers->count++) {
        if (layers->count == GM_MAX_LAYERS)
            return gm_fail(err, GM_BAD_INPUT, "a request may ask for %d layers at most", GM_MAX_LAYERS);
        gm_layer_choice *choice = &layers->items[layers->count];
        if (!gm_layer_find(name, choice))
            return refuse_unknown(name, err);
        for (size_t i = 0; i < layers->count; i++)
            if (strcmp(layers->items[i].name, choice->name) == 0)
                return gm_fail(err, GM_BAD_INPUT, "layer %s is listed twice", choice->name);
    }
    return true;
}
