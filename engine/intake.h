/* engine/intake.h: turns bytes that are cut anywhere into chunks of whole records, staged for a backend. */
#pragma once

#include "engine/spot_checks.h"
#include "grid/backend/backend.h"

/* Set the first four, and leave the rest zero. */
typedef struct gm_intake {
    gm_queue *queue;
    uint64_t max_points;
    /* The records are what gm_stage or gm_stage_lent gave. */
    bool (*take)(struct gm_intake *intake, const uint8_t *records, size_t count, gm_error *err);
    bool (*reads_once)(struct gm_intake *intake); /* Whether `take` will read each record only once. */

    /* All the records, if they lie between these, in host memory or a loan. They need no copy on the host. */
    uintptr_t lent_start, lent_end;
    gm_layout layout; /* An image's first pixel moves on with each chunk. */
    const gm_rules *rules;
    gm_spot_checks checks;
    unsigned roles;    /* The fields that any layout had. */
    uint64_t received; /* Before the chunk. */
    bool is_ending;
    uint8_t *chunk; /* Staged and being filled, or NULL. */
    size_t chunk_used, chunk_size;
} gm_intake;

/* As a gm_sink's. The rules are borrowed until the last record is in. */
bool gm_intake_describe(gm_intake *intake, const gm_layout *layout, const gm_rules *rules, gm_error *err);
bool gm_intake_write(gm_intake *intake, const void *bytes, size_t size, gm_error *err);
bool gm_intake_finish(gm_intake *intake, gm_error *err);
