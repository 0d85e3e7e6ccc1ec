/* engine/layers/formula_parser.h: a formula's text as steps. The formulas that it names become part of it. */
#pragma once

#include "engine/layers/layers.h"

enum { GM_LONGEST_FORMULA = 2000, GM_DEEPEST_FORMULA = 32 };

/* Parses the meaning of one of the options' own layers, or of a row with no name, which is their `block`. */
bool gm_parse_formula(const gm_options *options, const gm_layer *row, bool is_partial, gm_formula *formula,
                      gm_error *err);
