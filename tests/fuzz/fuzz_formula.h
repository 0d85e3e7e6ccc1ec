/* tests/fuzz/fuzz_formula.h: takes any bytes as formulas, and aborts if what is accepted cannot be run. */
#pragma once

#include "base/portable.h"

/* Semicolons set apart `block` and the layers a, b and c. Says whether they were accepted. */
bool fuzz_formula(const uint8_t *data, size_t size);
