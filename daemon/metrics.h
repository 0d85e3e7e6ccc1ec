/* daemon/metrics.h: counters and histograms, in Prometheus's text format. Any thread may call. */
#pragma once

#include <stdio.h>

#include "base/error.h"

typedef struct gm_metrics gm_metrics;

typedef enum {
    GM_REQUESTS,
    GM_REQUEST_SECONDS,
    GM_STAGE_SECONDS,
    GM_POINTS,
    GM_RECEIVED_BYTES,
    GM_SENT_BYTES,
    GM_RELOADS,
    GM_ALIGNMENTS,
    GM_ALIGNMENT_METERS,
    GM_ALIGNMENT_RADIANS,
    GM_METRIC_COUNT,
} gm_metric;

gm_metrics *gm_metrics_open(gm_error *err);
void gm_metrics_close(gm_metrics *metrics); /* Accepts NULL. */

/* Adds to a counter, or observes into a histogram. The label's values must be few, and never a client's text.
 * `status` is for GM_REQUESTS alone. */
void gm_metrics_add(gm_metrics *metrics, gm_metric metric, const char *label, unsigned status, double amount);
void gm_metrics_write(gm_metrics *metrics, FILE *out);
/* Starts a family of samples that the caller prints. */
void gm_metrics_heading(FILE *out, const char *name, const char *type, const char *help);
