/* base/error.h: a call that can fail returns false or NULL and fills one of these. */
#pragma once

#include "base/portable.h"

GM_BEGIN_C

/* Numbered as the HTTP status that reports them. */
typedef enum {
    GM_OK = 0,
    GM_BAD_INPUT = 400,
    GM_UNAUTHORIZED = 401,
    GM_FORBIDDEN = 403,
    GM_NOT_FOUND = 404,
    GM_BAD_METHOD = 405,
    GM_TIMED_OUT = 408,
    GM_CONFLICT = 409,
    GM_GONE = 410,
    GM_TOO_LARGE = 413,
    GM_UNSUPPORTED = 415,
    GM_INTERNAL = 500,
    GM_UNAVAILABLE = 503,
    GM_NO_SPACE = 507,
} gm_status;

typedef struct {
    gm_status status;
    char detail[768]; /* The cause, the place and the way out. May quote any bytes a user sent. */
} gm_error;

/* Each returns false, for `return gm_fail(...)`. */
bool gm_fail(gm_error *err, gm_status status, const char *format, ...) GM_PRINTF(3);
bool gm_out_of_memory(gm_error *err);
/* A struct with these members on the heap, for free(). NULL is out of memory. */
#define GM_NEW(type, err, ...) ((type *)gm_copy_of(&(type){__VA_ARGS__}, sizeof(type), err))
void *gm_copy_of(const void *bytes, size_t size, gm_error *err);
/* Puts "PLACE: " before the detail of an error that is already filled. */
bool gm_fail_at(gm_error *err, const char *format, ...) GM_PRINTF(2);

enum { GM_MAX_WARNINGS = 8 };

/* What a person would want to know about a request that succeeded. */
typedef struct {
    char text[GM_MAX_WARNINGS][384];
    size_t count;
} gm_warnings;

/* Drops repeats, and any past the limit. */
void gm_warn(gm_warnings *warnings, const char *format, ...) GM_PRINTF(2);

GM_END_C
