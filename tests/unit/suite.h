/* tests/unit/suite.h: each Check program defines its suite, and shares one main. */
#pragma once

#include <check.h>

Suite *test_suite(void);
