#include "engine/spot_checks.h"

enum {
    /* All of the first so many records are sampled, half of the next as many, and so on: 700 of 2M. */
    THINNING = 64,
    /* Every height is searched for no-data in a cloud's start, and in written numbers, which cost far more to
     * parse. */
    SEARCHED_RECORDS = 1 << 12,
    FINEST_SPACING = -16,
};

static const double markers[] = {-9999, -999, -99999, -999999, -32768, 9999, 99999};

static unsigned filters_dropping(const gm_rules *rules, const gm_layout *layout, const uint8_t *record,
                                 const double at[3])
{
    double x = at[0], y = at[1], z = at[2], range = gm_range_of(rules, x, y, z);
    gm_apply_pose(rules, &x, &y, &z);
    bool withheld = gm_field_read(&layout->fields[GM_WITHHELD], record) > 0;
    return (unsigned)(z < rules->zmin) << GM_BY_ZMIN | (unsigned)(z > rules->zmax) << GM_BY_ZMAX |
           (unsigned)(range < rules->min_range) << GM_BY_MIN_RANGE |
           (unsigned)(range > rules->max_range) << GM_BY_MAX_RANGE |
           (unsigned)(rules->has_exclude && gm_in_exclude_box(rules, at[0], at[1], at[2])) << GM_BY_EXCLUDE |
           (unsigned)gm_wrong_class(rules, layout, record) << GM_BY_CLASSES |
           (unsigned)gm_wrong_return(rules, layout, record) << GM_BY_RETURNS |
           (unsigned)withheld << GM_BY_WITHHELD;
}

/* Loosely, for -9999.99 and -32767. */
static bool is_marker(double number, size_t marker)
{
    return fabs(number - markers[marker]) <= 1;
}

static bool may_be_near_marker(double number)
{
    return number < -890 || number > 8900;
}

/* Out of line, so that the search is a tight loop. */
__attribute__((noinline)) static void note_marker(gm_spot_checks *checks, const gm_rules *rules,
                                                  const gm_layout *layout, const uint8_t *record,
                                                  gm_role role)
{
    double at[3], number = gm_field_read(&layout->fields[role], record);
    gm_read_xyz(layout, record, at);
    unsigned *met = &checks->markers_met[role == GM_VALUE],
             *crowded = &checks->markers_crowded[role == GM_VALUE];
    for (size_t i = 0; i < GM_COUNT_OF(markers) && may_be_near_marker(number); i++) {
        if (!is_marker(number, i))
            *crowded |= (unsigned)(fabs(number - markers[i]) < fabs(markers[i]) / 10) << i;
        else if (!(*met >> i & 1) && !filters_dropping(rules, layout, record, at))
            *met |= 1U << i;
    }
}

static void search_field(gm_spot_checks *checks, const gm_rules *rules, const gm_layout *layout,
                         const uint8_t *records, size_t count, gm_role role)
{
    const gm_field field = layout->fields[role];
    size_t stride = layout->stride;
    bool is_single = gm_is_plain_float(&field),
         is_double = field.type == GM_F64 && !field.big_endian && field.scale == 0;
    for (const uint8_t *record = records; field.type && record < records + count * stride; record += stride) {
        double number = is_single   ? gm_from_single(gm_load(record + field.offset, 4, false))
                        : is_double ? gm_double_of(gm_load(record + field.offset, 8, false))
                                    : gm_field_read(&field, record);
        if (may_be_near_marker(number))
            note_marker(checks, rules, layout, record, role);
    }
}

/* Swapped bytes give a float any exponent, and make a round one or a NaN tiny. */
static bool is_plausible(const double at[3])
{
    for (int axis = 0; axis < 3; axis++) {
        double size = fabs(at[axis]);
        if (size >= (axis == GM_Z ? GM_HEIGHT_LIMIT : 1e9) || (size > 0 && size < 1e-12))
            return false;
    }
    return true;
}

static bool is_plausible_swapped(const gm_layout *layout, const uint8_t *record)
{
    double at[3];
    for (int axis = 0; axis < 3; axis++) {
        gm_field field = layout->fields[axis];
        field.big_endian = !field.big_endian;
        at[axis] = gm_field_read(&field, record);
    }
    return is_plausible(at);
}

/* The power of two between this number and the next of its type. */
static int spacing_at(const gm_field *field, double number)
{
    if (field->type != GM_F32 && field->type != GM_F16)
        return FINEST_SPACING;
    int exponent = (int)(gm_bits_of(number) >> 52 & 2047) - 1023;
    return GM_MAX(exponent - (field->type == GM_F32 ? 23 : 10), FINEST_SPACING);
}

static void note_filters(gm_spot_checks *checks, const gm_rules *rules, const gm_layout *layout,
                         const uint8_t *record, const double at[3])
{
    if (checks->any_passed)
        return;
    unsigned filters = filters_dropping(rules, layout, record, at);
    checks->dropped_any |= filters;
    checks->passed_any |= ~filters;
    checks->any_passed = !filters;
}

static void sample(gm_spot_checks *checks, const gm_rules *rules, const gm_layout *layout,
                   const uint8_t *record, uint64_t weight)
{
    double at[3];
    gm_read_xyz(layout, record, at);
    checks->weight += gm_is_origin(at[0], at[1], at[2]) ? 0 : weight;
    if (!layout->is_parsed && !is_plausible(at) && is_plausible_swapped(layout, record))
        checks->swapped += weight;
    if (!gm_is_finite(at[0], at[1], at[2]) || fabs(at[2]) >= GM_HEIGHT_LIMIT)
        return;
    int spacing = GM_MAX(spacing_at(&layout->fields[GM_X], at[0]), spacing_at(&layout->fields[GM_Y], at[1]));
    if (!gm_is_origin(at[0], at[1], at[2]) &&
        spacing - FINEST_SPACING < (int)GM_COUNT_OF(checks->by_spacing)) {
        checks->by_spacing[spacing - FINEST_SPACING] += weight;
        checks->finite += weight;
    }
    if (may_be_near_marker(at[2]))
        note_marker(checks, rules, layout, record, GM_Z);
    if (gm_layout_has(layout, GM_VALUE))
        note_marker(checks, rules, layout, record, GM_VALUE);
    note_filters(checks, rules, layout, record, at);
    gm_apply_pose(rules, &at[0], &at[1], &at[2]);
    checks->overhead += at[2] > rules->origin[2] ? weight : 0;
}

/* A depth is no height, so it is no no-data marker either, and nothing is stored of x and y. */
static void sample_pixel(gm_spot_checks *checks, const gm_rules *rules, const gm_layout *layout,
                         const uint8_t *record, size_t index, uint64_t weight)
{
    double at[3];
    gm_read_xyz(layout, record, at);
    checks->weight += at[2] == 0 ? 0 : weight;
    if (!is_plausible(at) && !isinf(at[2]) && is_plausible_swapped(layout, record))
        checks->swapped += weight;
    checks->met_saturated |= gm_is_saturated(layout, record);
    gm_read_position(layout, record, index, at);
    if (gm_is_finite(at[0], at[1], at[2]))
        note_filters(checks, rules, layout, record, at);
}

size_t gm_spots_searched(const gm_spot_checks *checks, const gm_layout *layout, size_t count)
{
    if (gm_is_image(layout))
        return 0;
    return layout->is_parsed ? count
                             : GM_MIN(count, SEARCHED_RECORDS - GM_MIN(checks->seen, SEARCHED_RECORDS));
}

uint64_t gm_spot_step(uint64_t number)
{
    uint64_t step = 1 + number / THINNING;
    /* A step that divides a sweep's rings would always meet the same ones. */
    return step | (step > 2);
}

void gm_spot_check(gm_spot_checks *checks, const gm_rules *rules, const gm_layout *layout, gm_spots spots,
                   size_t count)
{
    size_t searched = gm_spots_searched(checks, layout, count);
    search_field(checks, rules, layout, spots.start, searched, GM_Z);
    search_field(checks, rules, layout, spots.start, searched, GM_VALUE);
    while (checks->next_sample < checks->seen + count) {
        uint64_t step = gm_spot_step(checks->next_sample);
        size_t index = checks->next_sample - checks->seen;
        const uint8_t *record =
            spots.later && index >= spots.start_count ? *spots.later++ : spots.start + index * layout->stride;
        if (gm_is_image(layout))
            sample_pixel(checks, rules, layout, record, index, step);
        else
            sample(checks, rules, layout, record, step);
        checks->next_sample += step;
    }
    checks->seen += count;
}

unsigned gm_filters_to_blame(const gm_spot_checks *checks)
{
    unsigned alone = checks->dropped_any & ~checks->passed_any;
    return alone ? alone : checks->dropped_any;
}

double gm_no_data_met(const gm_spot_checks *checks, gm_role role)
{
    unsigned lone = checks->markers_met[role == GM_VALUE] & ~checks->markers_crowded[role == GM_VALUE];
    return lone ? markers[__builtin_ctz(lone)] : 0;
}

bool gm_is_no_data(const gm_spot_checks *checks, double height)
{
    for (size_t i = 0; i < GM_COUNT_OF(markers); i++)
        if (height == markers[i])
            return !(checks->markers_crowded[0] >> i & 1);
    return false;
}

double gm_coordinate_spacing(const gm_spot_checks *checks)
{
    uint64_t below = 0;
    int power = 0;
    while (2 * (below += checks->by_spacing[power]) < checks->finite)
        power++;
    return power ? ldexp(1, power + FINEST_SPACING) : 0;
}

bool gm_looks_byte_swapped(const gm_spot_checks *checks)
{
    return 2 * checks->swapped > checks->weight;
}
