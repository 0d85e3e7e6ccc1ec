#include "proto/out/header_list.h"

#include <stdlib.h>
#include <strings.h>

#include "engine/options/values.h"

static size_t name_length(const char *item)
{
    return strcspn(item, "; \t");
}

/* Negative if the item is about something else. */
static int specificity_of(const char *item, const char *name)
{
    size_t length = name_length(item);
    if (length == name_length(name) && strncasecmp(item, name, length) == 0)
        return 2;
    if (item[0] == '*')
        return 0;
    return length > 2 && strncmp(item + length - 2, "/*", 2) == 0 && strncasecmp(item, name, length - 1) == 0
               ? 1
               : -1;
}

static double weight_of(const char *item)
{
    while ((item = strchr(item, ';'))) {
        item += 1 + strspn(item + 1, " \t");
        if (strncasecmp(item, "q=", 2) == 0)
            return fmin(fmax(strtod(item + 2, NULL), 0), 1);
    }
    return 1;
}

gm_preference gm_preference_for(const char *list, const char *name)
{
    gm_preference found = {-1, -1};
    char item[128];
    while (gm_next_item(&list, item, sizeof item)) {
        int specificity = specificity_of(item, name);
        if (specificity > found.specificity)
            found = (gm_preference){weight_of(item), specificity};
    }
    return found;
}

bool gm_prefers(gm_preference a, gm_preference b)
{
    return a.weight > 0 && (a.weight > b.weight || (a.weight == b.weight && a.specificity > b.specificity));
}
