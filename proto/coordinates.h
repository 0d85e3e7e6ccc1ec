/* proto/coordinates.h: the coordinate system and the units that a request's cells are in.
 * docs/coordinates.md has the rules. */
#pragma once

#include "proto/request_options.h"

/* The system that the option `crs` names; none without it. Before the body, as it may be refused. */
bool gm_crs_asked_for(const gm_output_options *options, gm_crs *asked, gm_warnings *warnings, gm_error *err);
/* From the system of a file's points to that of the grid which their pose puts them on. */
bool gm_crs_follow_pose(gm_crs *crs, const gm_options *options, gm_warnings *warnings, gm_error *err);
/* The options beat what the cells are known to be in. */
void gm_crs_overrule(gm_crs *crs, const gm_crs *asked, const gm_request_options *options);

/* Warns of terrain or a map in what are not lengths. `input` may be NULL. */
void gm_advise_on_units(const gm_crs *crs, const gm_input_report *input, const gm_geometry *grid,
                        const char *users, gm_warnings *warnings);
