#include "engine/intake.h"

#include <inttypes.h>

/* `records` are the staged ones as the host can read them. */
static bool pass_on(gm_intake *intake, const uint8_t *staged, const uint8_t *records, size_t count,
                    gm_error *err)
{
    intake->received += count;
    if (!intake->take(intake, staged, count, err) || !gm_queue_check(intake->queue, err))
        return false;
    gm_spot_check(&intake->checks, intake->rules, &intake->layout, records, count);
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
    if (!pass_on(intake, intake->chunk, intake->chunk, count, err))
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
        if (!(staged ? pass_on(intake, staged, records, part, err) : gm_wait(intake->queue, err)))
            return false;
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

bool gm_intake_write(gm_intake *intake, const void *bytes, size_t size, gm_error *err)
{
    uint32_t stride = intake->layout.stride;
    if (size && intake->received + (intake->chunk_used + size) / stride > intake->max_points)
        return gm_fail(err, GM_TOO_LARGE,
                       "the body holds more than the limit of %" PRIu64
                       " points; send it in parts, or raise max_points",
                       intake->max_points);
    const uint8_t *from = bytes;
    if ((uintptr_t)from < intake->lent_start || (uintptr_t)from >= intake->lent_end)
        return stage_records(intake, from, size, err);
    size_t to_finish = GM_MIN(size, (stride - intake->chunk_used % stride) % stride),
           count = (size - to_finish) / stride;
    size_t done = to_finish + count * stride;
    return stage_records(intake, from, to_finish, err) &&
           (!count ||
            (submit_chunk(intake, err) && pass_lent_records(intake, from + to_finish, count, err))) &&
           stage_records(intake, from + done, size - done, err);
}

bool gm_intake_finish(gm_intake *intake, gm_error *err)
{
    intake->is_ending = true;
    return submit_chunk(intake, err);
}
