#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool gm_fail(gm_error *err, gm_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->detail, sizeof err->detail, format, arguments);
    va_end(arguments);
    err->status = status;
    return false;
}

bool gm_out_of_memory(gm_error *err)
{
    return gm_fail(err, GM_UNAVAILABLE, "out of memory; try again, or send a smaller request");
}

void *gm_copy_of(const void *bytes, size_t size, gm_error *err)
{
    void *copy = malloc(size);
    if (!copy)
        gm_out_of_memory(err);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

bool gm_fail_at(gm_error *err, const char *format, ...)
{
    gm_error cause = *err;
    char place[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    return gm_fail(err, cause.status, "%s: %s", place, cause.detail);
}

void gm_warn(gm_warnings *warnings, const char *format, ...)
{
    if (warnings->count == GM_MAX_WARNINGS)
        return;
    char *text = warnings->text[warnings->count];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof warnings->text[0], format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < warnings->count; i++)
        if (strcmp(warnings->text[i], text) == 0)
            return;
    warnings->count++;
}
