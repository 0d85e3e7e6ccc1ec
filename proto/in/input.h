/* proto/in/input.h: how a body is to be read, and how it was. */
#pragma once

#include "base/workers.h"
#include "engine/crs.h"
#include "engine/options/types.h"
#include "grid/sensors/sink.h"

/* How to read a body. All zeros is the default. Text is borrowed for the whole request. */
typedef struct {
    const char *format; /* `input`; NULL to tell it from the content. */
    const char *fields;
    const char *value;             /* The field that takes the role GM_VALUE. */
    const char *time;              /* Likewise GM_TIME: "" for one of a usual name, and NULL for none. */
    gm_camera camera;              /* From `intrinsics`, and `width` for raw pixels. An fx of 0 is none. */
    double depth_scale;            /* 0 for the custom of the pixels' type. */
    const gm_field_list *channels; /* Those of the roles from GM_FIELD on; may be NULL. */
    bool may_lack_channels;        /* As one of a robot's several sensors does. */
    uint32_t stride;
    bool big_endian;
    char decimal_mark; /* In text: '.' or ','; 0 to tell it from the numbers. */
} gm_input_options;

extern const gm_option gm_input_option_table[];

/* How the body was read. It shows in the answer, so it may not depend on how the upload was cut or on the
 * order of the points. */
typedef struct {
    const char *format; /* As `input` names it. */
    char detail[256];   /* For people: "binary_compressed, x y z rgb, gzip". */
    bool layout_given;  /* The user's `fields` laid out binary records, so it may be wrong. */
    bool has_longitude; /* By its name, the column that is x. */
    bool is_image;
    bool has_feet; /* By its name, a column of the position is in feet. */
    gm_crs crs;
} gm_input_report;

typedef struct {
    gm_input_options options;
    unsigned roles; /* The fields wanted beside x, y and z, as GM_ROLE_BIT. Others need not be read. */
    const char *content_type, *content_encoding; /* The request's headers, or NULL. */
    uint64_t max_bytes; /* For the body once expanded. The caller checks it as it was sent. */
    uint64_t max_points;
    gm_sink *sink;
    gm_workers *workers; /* May be NULL. */
    gm_warnings *warnings;
} gm_input;
