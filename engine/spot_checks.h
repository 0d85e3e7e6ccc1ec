/* engine/spot_checks.h: what the host sees in a scan's records that the counts cannot show.
 *
 * Binning is hot, so most checks take a sample. It is chosen by each record's number, and so is the same
 * however the upload was cut. */
#pragma once

#include "grid/sensors/point.h"

typedef enum {
    GM_BY_ZMIN,
    GM_BY_ZMAX, /* Or by the ceiling, whichever is lower. */
    GM_BY_MIN_RANGE,
    GM_BY_MAX_RANGE,
    GM_BY_EXCLUDE,
    GM_BY_CLASSES,
    GM_BY_RETURNS,
    GM_BY_WITHHELD,
    GM_FILTERS,
} gm_point_filter;

/* Starts as all zeros. A sampled record weighs as many as it stands for. */
typedef struct {
    uint64_t seen, next_sample;
    uint64_t weight;  /* Of the records that are not 0,0,0. */
    uint64_t swapped; /* Of those that make sense only in the other byte order. */
    uint64_t finite;
    uint64_t overhead;       /* Of those that the pose puts above the sensor. */
    uint64_t by_spacing[32]; /* By how far apart their type's x and y lie, in powers of two from 2^-16. */
    unsigned dropped_any, passed_any; /* A bit for each gm_point_filter. */
    bool any_passed;
    bool met_saturated;                          /* A pixel; see gm_is_saturated. */
    unsigned markers_met[2], markers_crowded[2]; /* In z and in the value: a bit for each no-data marker. */
} gm_spot_checks;

/* As much of some records as the checks read. */
typedef struct {
    const uint8_t *start; /* The first `start_count`, in a row. */
    size_t start_count;
    const uint8_t *const *later; /* Each sampled one after those. */
} gm_spots;

/* Of `count` records that follow those of the call before. */
void gm_spot_check(gm_spot_checks *checks, const gm_rules *rules, const gm_layout *layout, gm_spots spots,
                   size_t count);
/* The least that start_count may be. */
size_t gm_spots_searched(const gm_spot_checks *checks, const gm_layout *layout, size_t count);
/* From a sampled record's number to the next one's. */
uint64_t gm_spot_step(uint64_t number);

/* Where no point passed: a bit for each filter that alone left nothing, or else for each that dropped any. */
unsigned gm_filters_to_blame(const gm_spot_checks *checks);
/* A number such as -9999 that no filter dropped, and that no other of the field's comes near; 0 for none.
 * The role is GM_Z or GM_VALUE. */
double gm_no_data_met(const gm_spot_checks *checks, gm_role role);
/* As gm_no_data_met, for a height that the sample missed and a cell has. */
bool gm_is_no_data(const gm_spot_checks *checks, double height);
/* How far apart the numbers lie that a middling point's x or y can be stored as; 0 if very near. */
double gm_coordinate_spacing(const gm_spot_checks *checks);
bool gm_looks_byte_swapped(const gm_spot_checks *checks);
