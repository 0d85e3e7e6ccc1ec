/* grid/cells/channels.h: the table of channels, the things that a cell stores.
 *
 * Binning on both backends, tiles, the tile codec, export and merge are all made from it. In every channel,
 * all zeros is the empty value. A stored tile names its channels, and one that it lacks reads as empty. */
#pragma once

#include "grid/cells/details.h"
#include "grid/cells/estimate.h"
#include "grid/cells/fields.h"
#include "grid/cells/sight.h"
#include "grid/cells/stats.h"
#include "grid/cells/top_slabs.h"

/* CHANNEL(name, type, whether a stored value is one that points could make, how a point is added, how two
 * merge)
 *
 * A channel with NULL for its check lives only in a scan. Adding and merging must be exact in any order. */
/* clang-format off */
#define GM_POINT_CHANNELS(CHANNEL)                                                                           \
    CHANNEL(stats, gm_stats, gm_stats_are_sound, gm_stats_add_sample, gm_stats_merge)                        \
    CHANNEL(details, gm_details, gm_details_are_sound, gm_details_add, gm_details_merge)                     \
    CHANNEL(top_slabs, gm_top_slabs, NULL, gm_top_slabs_add, gm_top_slabs_merge)

/* No point is added to these: the operations of grid/fusion/ write them. */
#define GM_MAP_CHANNELS(CHANNEL)                                                                             \
    CHANNEL(estimate, gm_estimate, gm_estimate_is_sound, , )                                                 \
    CHANNEL(sight, gm_sight, gm_sight_is_sound, , )
/* clang-format on */

#define GM_CHANNELS(CHANNEL) GM_POINT_CHANNELS(CHANNEL) GM_MAP_CHANNELS(CHANNEL)

#define GM_CHANNEL_NUMBER(name, ...) GM_CHANNEL_##name,
enum { GM_CHANNELS(GM_CHANNEL_NUMBER) GM_CHANNEL_fields, GM_CHANNEL_COUNT };

/* Sets of channels are masks. The users' fields are one more channel, whose size stands above the mask. */
#define GM_CHANNEL(name) (1U << GM_CHANNEL_##name)
#define GM_OR_CHANNEL(name, ...) | GM_CHANNEL(name)
enum { GM_ALL_POINT_CHANNELS = 0 GM_POINT_CHANNELS(GM_OR_CHANNEL) };

/* An array of cells for each channel; NULL for one that is not kept. */
#define GM_PLANE_MEMBER(name, type, ...) type *name;
typedef struct {
    union {
        __extension__ struct {
            GM_CHANNELS(GM_PLANE_MEMBER)
            uint64_t *fields;
        };
        void *of[GM_CHANNEL_COUNT];
    };
    uint64_t field_words; /* Of a cell, if it has those. */
} gm_planes;

GM_INLINE unsigned gm_channel_of_words(uint64_t words)
{
    return words ? GM_CHANNEL(fields) | (unsigned)words << GM_CHANNEL_COUNT : 0;
}

GM_INLINE unsigned gm_fields_channel(gm_field_rules rules)
{
    return gm_channel_of_words((uint64_t)gm_words_before(rules, GM_MOST_FIELDS));
}

#define GM_SIZE_CASE(name, type, ...) channel == GM_CHANNEL_##name ? sizeof(type):
GM_INLINE size_t gm_channel_size(unsigned channels, int channel)
{
    return GM_CHANNELS(GM_SIZE_CASE)(channels >> GM_CHANNEL_COUNT) * sizeof(uint64_t);
}

GM_INLINE size_t gm_bytes_a_cell(unsigned channels)
{
    size_t size = 0;
    for (int channel = 0; channel < GM_CHANNEL_COUNT; channel++)
        size += channels >> channel & 1 ? gm_channel_size(channels, channel) : 0;
    return size;
}

GM_INLINE void gm_set_plane(gm_planes *planes, unsigned channels, int channel, void *memory)
{
    planes->of[channel] = memory;
    if (channel == GM_CHANNEL_fields)
        planes->field_words = channels >> GM_CHANNEL_COUNT;
}

#define GM_OR_IF_KEPT(name, ...) | (planes->name ? GM_CHANNEL(name) : 0)
GM_INLINE unsigned gm_channels_in(const gm_planes *planes)
{
    return gm_channel_of_words(planes->fields ? planes->field_words : 0) GM_CHANNELS(GM_OR_IF_KEPT);
}
