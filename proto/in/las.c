/* proto/in/las.c: LAS 1.0 to 1.4: a header, variable-length records, the points, and in 1.4 more records.
 * LAZ is the same but for its points, which laz.c expands once the whole file is there. */
#include <inttypes.h>

#include "proto/in/crs.h"
#include "proto/in/formats.h"
#include "proto/in/las_point.h"
#include "proto/in/laz.h"

enum { OLDEST_HEADER_SIZE = 227, WAVEFORM_HEADER_SIZE = 235, EXTENDED_HEADER_SIZE = 375 };
enum { RECORD_HEAD = 54, EXTENDED_RECORD_HEAD = 60, LONGEST_KEPT_RECORD = 1 << 20, EXTRA_BYTES_RECORD = 4 };

typedef enum { HEADER, RECORDS, POINTS, LATE_RECORDS } las_place;

typedef struct {
    gm_stage stage;
    las_place place;
    unsigned format;
    uint32_t stride;
    bool compressed, has_extra_columns;
    bool has_tail; /* The header points to something after the points. */
    uint64_t points_at, points, written;
    uint64_t record_at, records; /* The next variable-length record, and how many are left. */
    uint64_t late_records_at, late_records;
    gm_columns columns;
    gm_crs_records crs;
    gm_laz *laz;
} las_reader;

static gm_match detect_las(gm_cursor head)
{
    if (!gm_starts_with(head, "LASF"))
        return GM_NO_MATCH;
    bool sound = gm_left(&head) >= OLDEST_HEADER_SIZE && head.at[24] == 1 && head.at[25] <= 9 &&
                 gm_peek(&head, 94, 2) >= OLDEST_HEADER_SIZE &&
                 gm_peek(&head, 96, 4) >= gm_peek(&head, 94, 2);
    return sound ? GM_SURE : GM_LIKELY;
}

static bool read_scales(las_reader *las, const gm_cursor *header, gm_error *err)
{
    for (size_t axis = 0; axis < 3; axis++) {
        gm_field *field = &las->columns.items[axis].field;
        field->scale = gm_double_of(gm_peek(header, 131 + 8 * axis, 8));
        field->shift = gm_double_of(gm_peek(header, 155 + 8 * axis, 8));
        if (field->scale == 0 || !isfinite(field->scale) || !isfinite(field->shift))
            return gm_fail(
                err, GM_BAD_INPUT,
                "byte %zu: %c has scale %g and offset %g; expected finite numbers, and a scale that is not 0",
                131 + 8 * axis, "xyz"[axis], field -> scale, field -> shift);
    }
    return true;
}

static bool check_header(const las_reader *las, const gm_cursor *header, gm_error *err)
{
    if (!gm_starts_with(*header, "LASF") || header->at[24] != 1)
        return gm_fail(err, GM_BAD_INPUT, "byte 0: expected LASF, and at byte 24 a version from 1.0 to 1.4");
    if (las->format >= GM_LAS_FORMATS)
        return gm_fail(err, GM_BAD_INPUT, "byte 104: the point format is %u; expected 0 to 10", las->format);
    if (las->stride < gm_las_shapes[las->format].size)
        return gm_fail(err, GM_BAD_INPUT,
                       "byte 105: a point has %u bytes; expected at least %u for format %u", las->stride,
                       gm_las_shapes[las->format].size, las->format);
    return las->points_at >= OLDEST_HEADER_SIZE ||
           gm_fail(err, GM_BAD_INPUT,
                   "byte 96: the points start at byte %" PRIu64 "; expected them after the header",
                   las->points_at);
}

static bool read_header(las_reader *las, const gm_cursor *in, gm_error *err)
{
    if (gm_left(in) < OLDEST_HEADER_SIZE)
        return gm_await(in, "the rest of the header", err);
    unsigned minor = in->at[25];
    las->crs.wkt_is_flagged = in->at[6] & 16;
    las->record_at = gm_peek(in, 94, 2);
    las->points_at = gm_peek(in, 96, 4);
    las->records = gm_peek(in, 100, 4);
    las->format = in->at[104] & 63;
    las->compressed = in->at[104] >> 6;
    las->stride = (uint32_t)gm_peek(in, 105, 2);
    las->points = gm_peek(in, 107, 4);
    if (!check_header(las, in, err))
        return false;

    uint64_t header_size = GM_MIN(las->record_at, las->points_at);
    if (gm_left(in) < GM_MIN(header_size, EXTENDED_HEADER_SIZE))
        return gm_await(in, "the rest of the header", err);
    las->has_tail = minor >= 3 && header_size >= WAVEFORM_HEADER_SIZE && gm_peek(in, 227, 8);
    if (minor >= 4 && header_size >= EXTENDED_HEADER_SIZE) {
        las->late_records_at = gm_peek(in, 235, 8);
        las->late_records = las->late_records_at >= las->points_at ? gm_peek(in, 243, 4) : 0;
        las->has_tail |= las->late_records > 0;
        las->points = gm_peek(in, 247, 8) ? gm_peek(in, 247, 8) : las->points;
    }
    gm_source *source = las->stage.source;
    gm_source_note_variant(source, "%s 1.%u, point format %u", las->compressed ? "LAZ" : "LAS", minor,
                           las->format);
    gm_source_ignore_fields(source, "LAS");
    gm_las_columns(&las->columns, las->format, minor);
    las->place = RECORDS;
    return read_scales(las, in, err) && (!las->compressed || (las->laz = gm_laz_open(err)));
}

static bool take_record(las_reader *las, gm_cursor head, gm_cursor record, gm_error *err)
{
    uint64_t id = gm_peek(&head, 18, 2);
    head.at += 2;
    if (gm_starts_with(head, "LASF_Projection"))
        return gm_crs_take_record(&las->crs, id, record, err);
    if (las->laz && gm_starts_with(head, "laszip encoded"))
        return gm_laz_mend_items(las->laz, record, err);
    if (!gm_starts_with(head, "LASF_Spec") || id != EXTRA_BYTES_RECORD || las->has_extra_columns)
        return true;
    las->has_extra_columns = true;
    return gm_las_add_extra_columns(&las->columns, record, gm_las_shapes[las->format].size, las->stride, err);
}

/* Reads records until none is left or the bytes run out. Those that would pass `limit` are a stale count's.
 */
static bool read_records(las_reader *las, gm_cursor *in, size_t head_size, uint64_t limit, gm_error *err)
{
    for (; las->records; las->records--) {
        if (las->record_at > limit - head_size || las->record_at < gm_offset(in))
            break;
        if (!gm_skip_to(in, las->record_at) || gm_left(in) < head_size)
            return true;
        uint64_t size = gm_peek(in, 20, head_size == RECORD_HEAD ? 2 : 8);
        if (size > limit - head_size - las->record_at)
            break;
        if (size <= LONGEST_KEPT_RECORD) {
            if (gm_left(in) - head_size < size)
                return true;
            gm_cursor record = {.at = in->at + head_size,
                                .end = in->at + head_size + size,
                                .end_offset = las->record_at + head_size + size};
            if (!take_record(las, *in, record, err))
                return false;
        }
        las->record_at += head_size + size;
    }
    las->records = 0;
    return true;
}

/* A writer that was stopped, or wrote to a pipe, leaves the count at 0. */
static bool read_uncounted_points(las_reader *las, gm_cursor *in, gm_error *err)
{
    size_t size = gm_left(in) - gm_left(in) % las->stride;
    if (size)
        gm_warn(las->stage.source->input.warnings,
                "the LAS header counts no points; all that follow it were read");
    in->at += size;
    return gm_source_write(las->stage.source, in->at - size, size, err);
}

static bool read_points(las_reader *las, gm_cursor *in, gm_error *err)
{
    uint64_t room = las->late_records ? (las->late_records_at - las->points_at) / las->stride : UINT64_MAX;
    if (!las->compressed) {
        if (las->points == 0 && !las->has_tail)
            return read_uncounted_points(las, in, err);
        if (room && las->points > room)
            return gm_fail(err, GM_BAD_INPUT,
                           "the header promises %" PRIu64 " points, but only %" PRIu64
                           " fit before its records at byte %" PRIu64 "; repair it with lasinfo or PDAL",
                           las->points, room, las->late_records_at);
        if (!gm_pass_records(&las->stage, in, las->points, &las->written, err))
            return false;
        if (las->written / las->stride < las->points)
            return true;
    }
    las->place = LATE_RECORDS;
    las->record_at = las->late_records_at;
    las->records = las->late_records;
    return true;
}

static bool read_sections(las_reader *las, gm_cursor *in, gm_error *err)
{
    if (las->place == RECORDS) {
        if (!read_records(las, in, RECORD_HEAD, las->points_at, err))
            return false;
        if (las->records || !gm_skip_to(in, las->points_at))
            return gm_await(in, "more of the records before the points", err);
        if (!gm_source_describe_columns(las->stage.source, &las->columns, las->stride, err))
            return false;
        las->place = POINTS;
    }
    if (las->place == POINTS && !read_points(las, in, err))
        return false;
    if (las->place != LATE_RECORDS)
        return true;
    if (!read_records(las, in, EXTENDED_RECORD_HEAD, UINT64_MAX, err))
        return false;
    if (las->records && in->last)
        gm_warn(
            las->stage.source->input.warnings,
            "the LAS file ends before the records that should follow its points, so a CRS may be missing");
    else if (!las->records && (las->has_tail || las->compressed))
        in->at = in->end;
    else if (!las->records)
        gm_skip_rest(&las->stage, in);
    return true;
}

static bool report_crs(las_reader *las, gm_error *err)
{
    gm_source *source = las->stage.source;
    gm_crs crs;
    if (!gm_may_go_on(err) || !gm_crs_of_records(&las->crs, &crs, source->input.warnings, err))
        return false;
    gm_crs_join(&source->report.crs, &crs, "the files", source->input.warnings);
    return true;
}

static bool read_las(gm_stage *stage, gm_cursor *in, gm_error *err)
{
    las_reader *las = (las_reader *)stage;
    if ((las->place == HEADER && !read_header(las, in, err)) ||
        (las->laz && !gm_laz_keep(las->laz, *in, err)) || !read_sections(las, in, err))
        return false;
    if (!in->last)
        return true;
    return report_crs(las, err) &&
           (!las->laz || gm_laz_expand(las->laz, stage->source, las->format, las->points, err));
}

static void close_las(gm_stage *stage)
{
    las_reader *las = (las_reader *)stage;
    gm_crs_records_free(&las->crs);
    gm_laz_close(las->laz);
}

const gm_format gm_las_format = {.name = "las",
                                 .title = "LAS",
                                 .size = sizeof(las_reader),
                                 .detect = detect_las,
                                 .read = read_las,
                                 .close = close_las};
