/* engine/options/options.h: options from text, and what follows from them. */
#pragma once

#include "engine/options/table.h"
#include "grid/sensors/point.h"

/* A table of the caller's own, such as of a wire format's options, and the struct that it fills. */
typedef struct {
    const gm_option *table;
    void *values;
} gm_option_group;

/* The earlier wins. An option of another kind is an error in `own`, and passed over in the rest, which serve
 * every kind of call. Any but `own` may be NULL. */
typedef struct {
    unsigned kinds;
    const gm_params *own, *preset, *map, *defaults;
    const gm_option_group *groups; /* Ends with one that has no table. */
    bool is_partial; /* More may join them, so a formula may name layers that are not known yet. */
} gm_option_sources;

/* Free the options also after a failure. An unknown name is an error that offers the nearest known one. */
bool gm_options_read(gm_options *options, const gm_option_sources *sources, gm_error *err);
void gm_options_free(gm_options *options);
void gm_options_reset(gm_options *options); /* To the defaults, which need no freeing. */
/* The row of that name among these kinds; NULL if there is none. `groups` may be NULL. */
const gm_option *gm_option_find(const gm_option_group *groups, unsigned kinds, const char *name);

/* Refuses a length of too many cells, among a set of options. */
bool gm_options_check_spans(const gm_options *options, uint64_t set, double resolution, gm_error *err);
/* The whole cells in a length. 0.3 at 0.1 is 3. */
double gm_whole_cells(double length, double resolution);

/* The set of options in which the two differ, among a set. */
uint64_t gm_options_differing(const gm_options *a, const gm_options *b, uint64_t among);
/* The set of those that a list names. */
uint64_t gm_options_named(const gm_params *params);
/* The set of options that are not at their defaults. */
uint64_t gm_options_changed(const gm_options *options);
/* The name of an option by which two maps would act differently; NULL if there is none.
 * The grid does not count, nor does `ignored`, which may be NULL. */
const char *gm_options_difference(const gm_options *a, const gm_options *b, const char *ignored);

/* A grid that `crop` cuts down may have any size until then. */
uint64_t gm_most_before_crop(const gm_options *options, uint64_t max_cells);
bool gm_crop_grid(const gm_options *options, uint64_t max_cells, gm_geometry *grid, gm_error *err);
/* It has no cells if its bounds or its resolution are automatic. */
bool gm_options_grid(const gm_options *options, uint64_t max_cells, gm_geometry *grid, gm_error *err);
/* Those that `unit` and `z_unit` give. */
gm_units gm_options_units(const gm_options *options);
gm_rules gm_options_rules(const gm_options *options);
