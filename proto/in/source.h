/* proto/in/source.h: what the stages of one request share: its options, its report and the way to its sink.
 */
#pragma once

#include "base/buffer.h"
#include "proto/in/columns.h"
#include "proto/in/input.h"

/* What colours in floating point show of their range. Each overrules those before it. */
typedef enum {
    GM_BLACK_LEVELS,
    GM_WHOLE_LEVELS, /* Only 0 and 1, which suit any range. */
    GM_FRACTION_LEVELS,
    GM_LARGE_LEVELS,
    GM_NEGATIVE_LEVELS,
} gm_levels;

typedef struct {
    gm_input input;
    gm_input_report report;
    gm_columns given;      /* From `fields`; none without it. */
    uint32_t given_stride; /* Not 0 if `fields` can lay out binary records. */
    uint64_t expanded;     /* Bytes that came out of compression. */
    int64_t filler;        /* See gm_source_count_filler. */
    /* The body came as a form, and its start has none of the bytes that `curl -d` drops. */
    bool may_be_mangled;

    char boundary[76]; /* Of a form's parts, with its two dashes, until they are found. */

    /* The parts of report.detail. */
    char variant[64], names[128], wrappings[48];

    uint32_t image_width; /* While an image is being described. */

    gm_layout layout;
    bool described;   /* The sink has the layout for good. */
    bool provisional; /* It has one that takes colours to run to 1, until they show otherwise. */
    gm_buffer trial;  /* The latest records, while their colours' range is not known. */
    gm_levels levels; /* Of the records that were sent on. */
} gm_source;

/* Whether the options say that the body is a depth image. */
GM_INLINE bool gm_expects_image(const gm_source *source)
{
    return source->input.options.camera.fx != 0;
}

/* The roles to read, as GM_ROLE_BIT. */
unsigned gm_source_roles(const gm_source *source);
/* Gives the columns their roles, and notes their names for the report. */
bool gm_source_lay_out(gm_source *source, const gm_columns *columns, gm_layout *layout, gm_error *err);
/* Names columns that have no names: by `fields`, or else by custom. */
bool gm_source_name_columns(const gm_source *source, gm_columns *columns, gm_error *err);

bool gm_source_describe(gm_source *source, const gm_layout *layout, gm_error *err);
/* Lays out and describes binary records whose file names their fields. */
bool gm_source_describe_columns(gm_source *source, const gm_columns *columns, uint64_t stride, gm_error *err);
bool gm_source_write(gm_source *source, const void *bytes, size_t size, gm_error *err);
/* Sends on any records that were held back. */
bool gm_source_flush(gm_source *source, gm_error *err);

/* Counts bytes that compression gave against the limit. */
bool gm_source_expand(gm_source *source, uint64_t size, gm_error *err);
/* Filler is what is slow to read and is no point: a line of a header, a row of words, a JSON member beside
 * the points. It compresses to nothing, so a body may have only GM_MOST_FILLER more of it than written
 * points. `change` is the filler less the points since the last call. */
enum { GM_MOST_FILLER = 100000 };
bool gm_source_count_filler(gm_source *source, int64_t change, gm_error *err);
/* The lines of a header, less the few that any file may have. */
bool gm_source_count_header(gm_source *source, uint64_t lines, gm_error *err);
void gm_source_note_variant(gm_source *source, const char *format, ...) GM_PRINTF(2);
void gm_source_note_wrapping(gm_source *source, const char *name);
/* For a format that names its own fields. */
void gm_source_ignore_fields(gm_source *source, const char *title);
