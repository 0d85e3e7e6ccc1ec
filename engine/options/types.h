/* engine/options/types.h: a row of a table of options, and the types of value that rows have. */
#pragma once

#include "engine/options/field_list.h"
#include "engine/options/values.h"
#include "grid/output/formula.h"
#include "grid/sensors/noise.h"

/* Where an option is taken. */
enum {
    GM_GRID_OPTIONS = 1 << 0,
    GM_POINT_OPTIONS = 1 << 1,
    GM_INPUT_OPTIONS = 1 << 2,
    GM_OUTPUT_OPTIONS = 1 << 3,
    GM_MAP_OPTIONS = 1 << 4,    /* Fixed when a map is made. */
    GM_FUSION_OPTIONS = 1 << 5, /* A map's are the defaults of its batches. */
    GM_TERRAIN_OPTIONS = 1 << 6,
    GM_PRESET_OPTIONS = (1 << 7) - 1,                           /* All of the above. */
    GM_STORED_OPTIONS = GM_PRESET_OPTIONS & ~GM_OUTPUT_OPTIONS, /* What a map is made with. */
    GM_UNIT_OPTIONS = GM_POINT_OPTIONS | GM_TERRAIN_OPTIONS,

    /* Those of one kind of call, which nothing passes down. */
    GM_BATCH_OPTIONS = 1 << 7,
    GM_MOVE_OPTIONS = 1 << 8,
    GM_REGION_OPTIONS = 1 << 9,
    GM_CHANGES_OPTIONS = 1 << 10,
    GM_LOOKUP_OPTIONS = 1 << 11,
    GM_SAMPLE_OPTIONS = 1 << 12,
    GM_RASTER_OPTIONS = 1 << 13,
    GM_OWN_OPTIONS = 1 << 14, /* Of a caller's table that has none of the above. */
    GM_PATH_OPTIONS = 1 << 15,
};

typedef struct gm_option gm_option;
/* The caller puts "name=value: " before its error. */
typedef bool gm_option_parser(const gm_option *row, const char *text, void *value, gm_error *err);

/* A table ends with a row that has no name. */
struct gm_option {
    const char *name;
    unsigned kinds;
    gm_option_parser *parse;
    size_t offset, size; /* Of its value, in the struct that the table fills. */
    const char *meaning;
    const char *standard; /* Its default as text. With none, the value is all zeros, or a number null. */
    const char *unit;
    double least, most;         /* Of a number. */
    int most_cells;             /* That a length may span; 0 for any. */
    bool is_shown_if_given;     /* Else a map's description always has it. */
    bool may_be_automatic;      /* A positive number also takes "auto". */
    const char *const *choices; /* Ends with NULL. */
};

static inline bool gm_is_automatic(double number)
{
    return number == HUGE_VAL;
}

typedef struct {
    gm_box box;
    uint64_t is_automatic;
} gm_bounds;

/* TYPE(name, the C type of a value, its dimensions) */
/* clang-format off */
#define GM_OPTION_TYPES(TYPE)       \
    TYPE(number, double, )          \
    TYPE(positive, double, )        \
    TYPE(stamp, double, )           \
    TYPE(whole, uint64_t, )         \
    TYPE(bytes, uint64_t, )         \
    TYPE(flag, bool, )              \
    TYPE(choice, size_t, )          \
    TYPE(text, const char *, )      \
    TYPE(xy, double, [2])           \
    TYPE(xyz, double, [3])          \
    TYPE(span, double, [2])         \
    TYPE(size, double, [2])         \
    TYPE(box, gm_box, )             \
    TYPE(bounds, gm_bounds, )       \
    TYPE(cuboid, double, [2][3])    \
    TYPE(pose, double, [3][4])      \
    TYPE(classes, uint64_t, [4])    \
    TYPE(fields, gm_field_list, )   \
    TYPE(formula, gm_formula, )     \
    TYPE(returns, uint32_t, )
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define GM_DECLARE_TYPE(name, type, dimensions)                                                              \
    typedef type gm_##name##_value dimensions;                                                               \
    gm_option_parser gm_##name##_parser;
/* NOLINTEND(bugprone-macro-parentheses) */
GM_OPTION_TYPES(GM_DECLARE_TYPE)
