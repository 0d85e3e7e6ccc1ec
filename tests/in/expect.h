/* tests/in/expect.h: what a body must give, however it is cut into pieces. */
#pragma once

#include "tests/in/reading.h"
#include "tests/unit/suite.h"

typedef struct {
    const char *body;
    /* "x y z; x y z", where a point may go on with its intensity, and then with its red, green and blue. */
    const char *points;
    const char *query;   /* Options, as in "fields=xyz&stride=16". May be NULL. */
    const char *warning; /* A part of the only one; NULL if there must be none. */
} good_case;

typedef struct {
    const char *body;
    const char *detail; /* A part of the error. */
    const char *query;
} bad_case;

/* The value is borrowed. */
bool set_input_option(gm_input_options *options, const char *name, const char *value, gm_error *err);
/* Wants every role. `query` is cut up in place and borrowed; the sink's fields are left to read_in_pieces. */
gm_input input_from(char *query);
/* Reads the body whole, and checks that every other size of piece agrees. */
void read_every_way(reading *result, gm_input input, const void *body, size_t size);
void expect_points(const good_case *test, size_t size);
void expect_refusal(const bad_case *test, size_t size);

/* Adds a test that runs once for each row of a table. */
#define ADD_TABLE(cases, test, table) tcase_add_loop_test(cases, test, 0, (int)GM_COUNT_OF(table))
