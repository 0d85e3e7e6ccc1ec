/* engine/options/field_list.h: the fields that a user's channels keep, and the names of their layers. */
#pragma once

#include "engine/options/layer_names.h"
#include "grid/cells/fields.h"

enum { GM_LONGEST_FIELD_NAME = 55 };

/* Unused bytes are zeros, so that two compare as bytes. */
typedef struct {
    gm_field_rules rules;
    struct {
        char name[GM_LONGEST_LAYER_NAME + 1], field[GM_LONGEST_FIELD_NAME + 1];
    } items[GM_MOST_FIELDS];
} gm_field_list;

const char *gm_rule_name(int rule);
/* From [NAME=]FIELD:RULE,... */
bool gm_parse_field_list(const char *text, gm_field_list *list, gm_error *err);
