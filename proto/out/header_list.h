/* proto/out/header_list.h: the weighted lists of Accept and Accept-Encoding (RFC 9110, section 12). */
#pragma once

#include <stdbool.h>

typedef struct {
    double weight;   /* 0 refuses the name, 1 is the most; negative if the list says nothing of it. */
    int specificity; /* 2 if it is named, 1 if its type is (image/ and a star), 0 for a bare wildcard. */
} gm_preference;

/* What the list says of a media type or a coding. Parameters other than q count for nothing. */
gm_preference gm_preference_for(const char *list, const char *name);

/* Whether a is acceptable, and more so than b. */
bool gm_prefers(gm_preference a, gm_preference b);
