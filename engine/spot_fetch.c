#include "engine/spot_fetch.h"

enum { WORD = 16 }; /* Of gm_copy_all. A loan is whole words, so those around a record are in it too. */

static size_t room_for(size_t size)
{
    return (gm_divide_up(size, WORD) + 1) * WORD;
}

/* Returns where the bytes will be. */
static const uint8_t *plan_copy(gm_transfer *transfer, uint8_t *room, const uint8_t *bytes, size_t size)
{
    size_t lead = (uintptr_t)bytes % WORD;
    *transfer = (gm_transfer){room, bytes - lead, gm_divide_up(lead + size, WORD) * WORD};
    return room + lead;
}

bool gm_fetch_spots(gm_queue *queue, const gm_spot_checks *checks, const gm_layout *layout,
                    const uint8_t *records, size_t count, gm_spots *spots, gm_error *err)
{
    size_t stride = layout->stride, searched = gm_spots_searched(checks, layout, count), sampled = 0;
    uint64_t first = checks->next_sample;
    while (first < checks->seen + searched)
        first += gm_spot_step(first);
    for (uint64_t number = first; number < checks->seen + count; number += gm_spot_step(number))
        sampled++;

    size_t start_room = room_for(searched * stride), each = room_for(stride);
    uint8_t *room = gm_alloc_host(queue, start_room + sampled * each);
    gm_transfer *list = gm_alloc_host(queue, (sampled + 1) * sizeof *list);
    const uint8_t **later = gm_alloc_host(queue, (sampled + 1) * sizeof *later);
    if (!room || !list || !later)
        return gm_wait(queue, err);
    *spots = (gm_spots){plan_copy(&list[sampled], room, records, searched * stride), searched, later};
    for (size_t i = 0; i < sampled; i++, first += gm_spot_step(first))
        later[i] = plan_copy(&list[i], room + start_room + i * each,
                             records + (first - checks->seen) * stride, stride);
    gm_copy_all(queue, list, sampled + (searched > 0));
    return gm_wait(queue, err);
}
