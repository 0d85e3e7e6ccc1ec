/* grid/backend/bin_job.h: all that a backend needs to add records to cells. */
#pragma once

#include "grid/cells/cells.h"
#include "grid/sensors/point.h"

/* The first words of a tally add up; the rest are keys, and merge by their maximum. */
typedef enum {
    GM_TALLY_OUTSIDE,
    GM_TALLY_FILTERED,
    GM_TALLY_INVALID,
    GM_TALLY_AT_ORIGIN, /* Points at 0,0,0 that no filter dropped. */
    GM_TALLY_SUMS,
    GM_TALLY_WEST = GM_TALLY_SUMS, /* The extent of the points outside. */
    GM_TALLY_SOUTH,
    GM_TALLY_EAST,
    GM_TALLY_NORTH,
    GM_TALLY_WORDS,
} gm_tally_word;

/* What became of the points that reached no cell. */
typedef struct {
    uint64_t words[GM_TALLY_WORDS];
} gm_tally;

GM_INLINE void gm_tally_add(gm_tally *tally, int32_t place, double x, double y, bool at_origin)
{
    uint64_t *words = tally->words;
#ifdef __CUDA_ARCH__
    /* A warp skips the rest, which a vector loop is quicker to mask. */
    if (place >= 0 && !at_origin)
        return;
#endif
    uint64_t outside = -(uint64_t)(place == GM_OUTSIDE), x_key = gm_key_of(x), y_key = gm_key_of(y);
    words[GM_TALLY_AT_ORIGIN] += at_origin & (place >= GM_OUTSIDE);
    words[GM_TALLY_FILTERED] += place == GM_FILTERED;
    words[GM_TALLY_INVALID] += place == GM_INVALID;
    words[GM_TALLY_OUTSIDE] -= outside;
    words[GM_TALLY_WEST] = gm_greater_word(words[GM_TALLY_WEST], ~x_key & outside);
    words[GM_TALLY_SOUTH] = gm_greater_word(words[GM_TALLY_SOUTH], ~y_key & outside);
    words[GM_TALLY_EAST] = gm_greater_word(words[GM_TALLY_EAST], x_key & outside);
    words[GM_TALLY_NORTH] = gm_greater_word(words[GM_TALLY_NORTH], y_key & outside);
}

GM_INLINE uint64_t gm_tally_merged(int word, uint64_t a, uint64_t b)
{
    return word < GM_TALLY_SUMS ? a + b : GM_MAX(a, b);
}

/* Several queues may bin into the same cells at once, if they share the locks. */
typedef struct {
    gm_layout layout;
    gm_rules rules;
    gm_cells cells;
    int *locks; /* For the planes' cells, of which there are `room`. */
    size_t room;
    gm_tally *tally; /* In backend memory. */
} gm_bin_job;

/* The job for the records from that one on. */
GM_INLINE gm_bin_job gm_job_from(const gm_bin_job *job, size_t first)
{
    gm_bin_job rest = *job;
    rest.layout.camera.first += (uint32_t)first;
    return rest;
}

/* Whether cells need more of a point than its value. */
GM_INLINE bool gm_needs_samples(const gm_bin_job *job)
{
    return gm_channels_in(&job->cells.planes) != GM_CHANNEL(stats);
}

/* From what gm_place gives to an index in the planes. */
GM_INLINE int32_t gm_slot_of(const gm_bin_job *job, int32_t place)
{
    return job->cells.slots && place >= 0 ? (int32_t)job->cells.slots[place] : place;
}
