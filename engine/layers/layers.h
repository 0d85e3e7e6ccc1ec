/* engine/layers/layers.h: layers by name. */
#pragma once

#include "engine/layers/recipe.h"

typedef struct {
    const char *name, *unit, *meaning;
    unsigned channels; /* That it reads beside the statistics. */
    uint64_t options;
    unsigned roles;            /* The fields that points need for it, as GM_ROLE_BIT. */
    uint8_t decimals;          /* In text, unless the request says. */
    gm_recipe *recipe;         /* NULL for one that is read off its cell... */
    uint8_t number;            /* ...by this. */
    const gm_formula *formula; /* Of a user's. */
    bool is_own;               /* A user's, which lasts only as long as its options do. */
    bool is_code;              /* What lies between two of its values means nothing. */
    bool needs_points;         /* Every value, which a map does not keep. */
    bool is_height;
    bool is_across;     /* A length that is level. All others go with the heights. */
    bool zero_is_empty; /* An empty cell is 0, not null. */
    int16_t unknown;    /* The code that stands for an unknown cell; 0 if there is none. */
} gm_layer;

typedef struct {
    const gm_layer *layer;
    char name[GM_LONGEST_LAYER_NAME + 1];
    double percent; /* Of a percentile. */
} gm_layer_choice;

typedef struct {
    gm_layer_choice items[GM_MAX_LAYERS];
    size_t count;
    bool values_only;  /* Nobody will read their statistics... */
    bool summary_only; /* ...or anything else. */
} gm_layer_list;

/* Those that a user's options make. */
typedef struct gm_own_layers {
    size_t count;
    gm_layer rows[GM_MOST_FIELDS + GM_MOST_FORMULAS];
    gm_layer block;
    gm_formula block_formula;
    gm_formula formulas[];
} gm_own_layers;

/* The channels come first. NULL past the last, and for no options. */
const gm_layer *gm_own_layer(const gm_options *options, size_t number);
/* Of options that have a `block`. */
const gm_layer *gm_block_layer(const gm_options *options);

/* Ends with a row that has no name. */
extern const gm_layer gm_layer_table[];

/* From names set apart by commas. With options, of their own layers too. */
bool gm_parse_layers(const char *text, const gm_options *options, gm_layer_list *layers, gm_error *err);
/* False if there is none of that name. `options` may be NULL. */
bool gm_find_layer(const gm_options *options, const char *name, gm_layer_choice *choice);
bool gm_refuse_layer(const gm_options *options, const char *name, gm_error *err);
/* Adds to a row all that another needs. */
void gm_layer_join(gm_layer *all, const gm_layer *other);
/* One row that needs all that any of them needs. It has a recipe if any has. */
gm_layer gm_layers_joined(const gm_layer_list *layers);
/* The same, and what the formula `block` needs if any of them reads it. */
gm_layer gm_layers_needs(const gm_layer_list *layers, const gm_options *options);
