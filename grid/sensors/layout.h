/* grid/sensors/layout.h: where a point's fields lie in a fixed-size record, and how to read them.
 *
 * Binary formats reach a backend as they arrived, with a layout, so the host never unpacks them. */
#pragma once

#include "grid/cells/fields.h"
#include "grid/sensors/camera.h"

enum { GM_MAX_STRIDE = 1 << 16 };

typedef enum {
    GM_ABSENT,
    GM_I8,
    GM_U8,
    GM_I16,
    GM_U16,
    GM_I32,
    GM_U32,
    GM_I64,
    GM_U64,
    GM_F16,
    GM_F32,
    GM_F64,
} gm_type;

typedef enum {
    GM_X,
    GM_Y,
    GM_Z,
    GM_VALUE, /* What the statistics are of, when that is not z. */
    GM_INTENSITY,
    GM_RED, /* 0 to 255, or to 65535: a point with any channel above 255 is taken as 16-bit. */
    GM_GREEN,
    GM_BLUE,
    GM_CLASS,
    GM_RETURN,  /* Counted from 1. */
    GM_RETURNS, /* How many the pulse had. */
    GM_WITHHELD,
    GM_SURVEY_CLASS, /* GM_CLASS again, if its numbers are those of LAS. */
    GM_TIME,         /* When in the sweep it was taken, in any unit. */
    GM_SECOND,       /* If it is there, GM_TIME is the nanoseconds since this whole second. */
    GM_FIELD,        /* The first of those that a user's channels keep. */
    GM_ROLES = GM_FIELD + GM_MOST_FIELDS,
} gm_role;

#define GM_ROLE_BIT(role) (1U << (role))
#define GM_COLOR_ROLES (GM_ROLE_BIT(GM_RED) | GM_ROLE_BIT(GM_GREEN) | GM_ROLE_BIT(GM_BLUE))

typedef struct {
    double scale, shift; /* The value is stored * scale + shift. A scale of 0 leaves it as stored. */
    uint64_t no_data;    /* The inverted bits of a float64: stored, it reads as null. 0 for none. */
    uint32_t offset;
    uint8_t type; /* A gm_type. */
    bool big_endian;
    uint8_t first_bit, bits; /* A bit field of an unsigned type, if bits is not 0. */
} gm_field;

typedef struct {
    gm_field fields[GM_ROLES];
    gm_camera camera; /* In an image, x, y and z all name the depth. */
    uint32_t stride;
    bool is_parsed; /* The host made the records, from written numbers. */
} gm_layout;

GM_INLINE uint32_t gm_type_size(unsigned type)
{
    switch (type) {
    case GM_I8:
    case GM_U8:
        return 1;
    case GM_I16:
    case GM_U16:
    case GM_F16:
        return 2;
    case GM_I32:
    case GM_U32:
    case GM_F32:
        return 4;
    case GM_I64:
    case GM_U64:
    case GM_F64:
        return 8;
    default:
        return 0;
    }
}

GM_INLINE bool gm_layout_has(const gm_layout *layout, gm_role role)
{
    return layout->fields[role].type != GM_ABSENT;
}

GM_INLINE bool gm_is_image(const gm_layout *layout)
{
    return layout->camera.width != 0;
}

GM_INLINE bool gm_is_plain_float(const gm_field *field)
{
    return field->type == GM_F32 && !field->big_endian && field->scale == 0 && !field->no_data;
}

/* An unsigned number of 1, 2, 4 or 8 bytes at any alignment. */
GM_INLINE uint64_t gm_load(const uint8_t *at, uint32_t size, bool big_endian)
{
    uint64_t word = 0;
#ifdef __CUDA_ARCH__
    if (!big_endian && size == 4 && (uintptr_t)at % 4 == 0)
        return *(const uint32_t *)at;
    if (!big_endian && size == 8 && (uintptr_t)at % 8 == 0)
        return *(const uint64_t *)at;
#pragma unroll 1
    for (uint32_t i = 0; i < size; i++)
        word = word << 8 | at[big_endian ? i : size - 1 - i];
    return word;
#else
    memcpy(&word, at, size);
    return big_endian ? __builtin_bswap64(word) >> (64 - 8 * size) : word;
#endif
}

GM_INLINE double gm_from_half(uint64_t bits)
{
    uint64_t exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 0
                      ? (double)fraction * 0x1p-24
                      : gm_double_of((exponent == 31 ? 2047 : exponent + 1008) << 52 | fraction << 42);
    return bits >> 15 ? -size : size;
}

GM_INLINE double gm_from_single(uint64_t bits)
{
    uint32_t word = (uint32_t)bits;
    float value;
    memcpy(&value, &word, sizeof value);
    return value;
}

/* As gm_field_read, for a caller that has made `type` a constant. */
GM_INLINE double gm_field_read_as(const gm_field *field, unsigned type, const uint8_t *record)
{
    uint64_t word = gm_load(record + field->offset, gm_type_size(type), field->big_endian);
    double value;
    if (type == GM_F32)
        value = gm_from_single(word);
    else if (type == GM_F64)
        value = gm_double_of(word);
    else if (type == GM_F16)
        value = gm_from_half(word);
    else if (type == GM_I8 || type == GM_I16 || type == GM_I32 || type == GM_I64)
        value = (double)((int64_t)(word << (64 - 8 * gm_type_size(type))) >> (64 - 8 * gm_type_size(type)));
    else
        value = (double)(field->bits ? word >> field->first_bit & ((1ULL << field->bits) - 1) : word);
    if (field->no_data && value == gm_double_of(~field->no_data))
        return gm_null();
    return field->scale != 0 ? value * field->scale + field->shift : value;
}

/* Null for an absent field. */
GM_INLINE double gm_field_read(const gm_field *field, const uint8_t *record)
{
    if (field->type == GM_F32)
        return gm_field_read_as(field, GM_F32, record);
    return field->type == GM_ABSENT ? gm_null() : gm_field_read_as(field, field->type, record);
}

GM_INLINE double gm_read_time(const gm_layout *layout, const uint8_t *record)
{
    double time = gm_field_read(&layout->fields[GM_TIME], record);
    return gm_layout_has(layout, GM_SECOND) ? time + 1e9 * gm_field_read(&layout->fields[GM_SECOND], record)
                                            : time;
}
