/* tests/unit/suite.h: each Check program defines its suite, and shares one main. */
#pragma once

#include <check.h>

Suite *test_suite(void);

/* A suite of one case, with a timeout that suits a sanitized build. */
Suite *suite_of(const char *name, const TTest *const *tests, size_t count);
#define SUITE_OF(name, ...)                                                                                  \
    suite_of(name, (const TTest *const[]){__VA_ARGS__},                                                      \
             sizeof((const TTest *const[]){__VA_ARGS__}) / sizeof(void *))
