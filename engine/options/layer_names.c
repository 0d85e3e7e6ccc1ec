#include "engine/options/layer_names.h"

#include <ctype.h>
#include <stdio.h>

/* This list never grows: a name that is free today stays so, and hides any layer that takes it later. */
static const char taken_names[] =
    " count min max mean variance stddev range intensity top_intensity color elevation elevation_variance age"
    " median filled slope normal_x normal_y normal_z roughness step ground height traversability occupancy"
    " distance cost floor seen upper_bound and or not abs sqrt where known x y col row ";

const char *gm_formula_name_in(const char *option)
{
    return strncmp(option, "layer.", 6) == 0 ? option + 6 : NULL;
}

bool gm_check_layer_name(const char *name, gm_error *err)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_')
        length++;
    if (name[length] || !length || length > GM_LONGEST_LAYER_NAME || isdigit((unsigned char)name[0]))
        return gm_fail(
            err, GM_BAD_INPUT,
            "a layer's name is 1 to %d letters, digits and _, with no digit first, and not '%.60s'",
            GM_LONGEST_LAYER_NAME, name);
    char word[GM_LONGEST_LAYER_NAME + 3];
    snprintf(word, sizeof word, " %s ", name);
    bool is_percentile =
        length > 1 && tolower(name[0]) == 'p' && strspn(name + 1, "0123456789") == length - 1;
    return !(is_percentile || strcasestr(taken_names, word)) ||
           gm_fail(err, GM_BAD_INPUT, "'%s' is already a layer, or a word of formulas and answers", name);
}
