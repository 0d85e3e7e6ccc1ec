#include "engine/intake.h"

#include <inttypes.h>

#include "engine/spot_fetch.h"
#include "grid/backend/lending.h"

enum { LOANED_PIECE = 64 << 20 };

static gm_spots all_of(const uint8_t *records, size_t count)
{
    return (gm_spots){.start = records, .start_count = count};
}

/* `spots` are the staged records as the host can read them. */
static bool pass_on(gm_intake *intake, const uint8_t *staged, gm_spots spots, size_t count, gm_error *err)
{
    intake->received += count;
    if (!intake->take(intake, staged, count, err) || !gm_queue_check(intake->queue, err))
        return false;
    gm_spot_check(&intake->checks, intake->rules, &intake->layout, spots, count);
    intake->layout.camera.first += (uint32_t)count;
    return true;
}

static bool submit_chunk(gm_intake *intake, gm_error *err)
{
    if (!intake->chunk)
        return true;
    uint32_t stride = intake->layout.stride;
    size_t count = intake->chunk_used / stride;
    if (intake->chunk_used % stride)
        return gm_fail(err, GM_BAD_INPUT, "the body ends inside point %" PRIu64 ", after %zu of its %u bytes",
                       intake->received + count + 1, intake->chunk_used % stride, stride);
    if (!pass_on(intake, intake->chunk, all_of(intake->chunk, count), count, err))
        return false;
    intake->chunk = NULL;
    intake->chunk_used = 0;
    return true;
}

/* In pieces, so that the backend may bin one while it copies the next. */
static bool pass_lent_records(gm_intake *intake, const uint8_t *records, size_t count, gm_error *err)
{
    uint32_t stride = intake->layout.stride;
    bool read_once = intake->reads_once(intake);
    for (size_t part; count; count -= part, records += part * stride) {
        part = count;
        const uint8_t *staged = gm_stage_lent(intake->queue, records, stride, &part, read_once);
        if (!(staged ? pass_on(intake, staged, all_of(records, part), part, err)
                     : gm_wait(intake->queue, err)))
            return false;
    }
    return true;
}

/* The client may change them at any moment, so they are binned in place only if that reads each once. */
static bool pass_loaned_records(gm_intake *intake, const uint8_t *records, size_t count, gm_error *err)
{
    gm_queue *queue = intake->queue;
    uint32_t stride = intake->layout.stride;
    bool read_once = intake->reads_once(intake);
    for (size_t part; count; count -= part, records += part * stride) {
        part = GM_MIN(count, LOANED_PIECE / stride);
        gm_spots spots;
        uint8_t *copy = read_once ? NULL : gm_alloc(queue, part * stride);
        gm_copy(queue, copy, records, copy ? part * stride : 0);
        /* First, so that the host checks them while the device bins. */
        if (!gm_fetch_spots(queue, &intake->checks, &intake->layout, records, part, &spots, err) ||
            !pass_on(intake, copy ? copy : records, spots, part, err))
            return false;
        gm_free(queue, copy);
    }
    return true;
}

static bool check_layout(const gm_layout *layout, const gm_rules *rules, gm_error *err)
{
    if (layout->stride == 0 || layout->stride > GM_MAX_STRIDE)
        return gm_fail(err, GM_BAD_INPUT, "a point takes %u bytes, but must take 1 to %d", layout->stride,
                       GM_MAX_STRIDE);
    for (int role = 0; role < GM_ROLES; role++) {
        const gm_field *field = &layout->fields[role];
        if (role <= GM_Z && field->type == GM_ABSENT)
            return gm_fail(err, GM_BAD_INPUT, "the points have no %c", 'x' + role);
        if (field->type != GM_ABSENT && (uint64_t)field->offset + gm_type_size(field->type) > layout->stride)
            return gm_fail(err, GM_BAD_INPUT, "the field at offset %u ends past the point's %u bytes",
                           field->offset, layout->stride);
    }
    if (rules->moves && !gm_layout_has(layout, GM_TIME))
        return gm_fail(err, GM_BAD_INPUT, "end_pose was given, but the points have no time field");
    if (rules->has_classes && !gm_layout_has(layout, GM_CLASS))
        return gm_fail(err, GM_BAD_INPUT, "classes was given, but the points have no classification field");
    if (rules->returns && !gm_layout_has(layout, GM_RETURN))
        return gm_fail(err, GM_BAD_INPUT, "returns was given, but the points have no return number");
    if ((rules->returns & GM_LAST_RETURN) && !gm_layout_has(layout, GM_RETURNS))
        return gm_fail(err, GM_BAD_INPUT, "returns=last was given, but the points have no number of returns");
    return true;
}

bool gm_intake_describe(gm_intake *intake, const gm_layout *layout, const gm_rules *rules, gm_error *err)
{
    if (!check_layout(layout, rules, err) || !submit_chunk(intake, err))
        return false;
    intake->layout = *layout;
    intake->rules = rules;
    for (gm_role role = 0; role < GM_ROLES; role++)
        intake->roles |= gm_layout_has(layout, role) ? GM_ROLE_BIT(role) : 0;
    return true;
}

static bool stage_records(gm_intake *intake, const uint8_t *from, size_t size, gm_error *err)
{
    uint32_t stride = intake->layout.stride;
    while (size) {
        if (!intake->chunk) {
            intake->chunk = gm_stage(intake->queue, &intake->chunk_size);
            if (!intake->chunk)
                return gm_wait(intake->queue, err);
            intake->chunk_size -= intake->chunk_size % stride;
        }
        size_t part = GM_MIN(size, intake->chunk_size - intake->chunk_used);
        memcpy(intake->chunk + intake->chunk_used, from, part);
        intake->chunk_used += part;
        from += part;
        size -= part;
        if (intake->chunk_used == intake->chunk_size && !submit_chunk(intake, err))
            return false;
    }
    return true;
}

static bool write_lent(gm_intake *intake, const uint8_t *from, size_t size, gm_error *err)
{
    /* The chunk is a copy of the bytes just before these, and one batch is quicker than two. */
    from -= intake->chunk_used;
    size += intake->chunk_used;
    intake->chunk = NULL;
    intake->chunk_used = 0;
    size_t count = size / intake->layout.stride, left = size % intake->layout.stride;
    const uint8_t *tail = from + size - left;
    if (!gm_is_on_loan(intake->queue, from))
        return pass_lent_records(intake, from, count, err) && stage_records(intake, tail, left, err);
    if (!pass_loaned_records(intake, from, count, err))
        return false;
    if (left && !(tail = gm_fetch(intake->queue, tail, left)))
        return gm_wait(intake->queue, err);
    return stage_records(intake, tail, left, err);
}

bool gm_intake_write(gm_intake *intake, const void *bytes, size_t size, gm_error *err)
{
    uint32_t stride = intake->layout.stride;
    if (size && intake->received + (intake->chunk_used + size) / stride > intake->max_points)
        return gm_fail(err, GM_TOO_LARGE,
                       "the body holds more than the limit of %" PRIu64
                       " points; send it in parts, or raise max_points",
                       intake->max_points);
    bool is_lent =
        (uintptr_t)bytes >= intake->lent_start + intake->chunk_used && (uintptr_t)bytes < intake->lent_end;
    return (is_lent ? write_lent : stage_records)(intake, bytes, size, err);
}

bool gm_intake_finish(gm_intake *intake, gm_error *err)
{
    intake->is_ending = true;
    return submit_chunk(intake, err);
}
