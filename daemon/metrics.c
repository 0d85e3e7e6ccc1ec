#include "daemon/metrics.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/buffer.h"

static const double bucket_limits[] = {0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30};

static const struct {
    const char *name, *label, *help;
    bool is_histogram;
} families[GM_METRIC_COUNT] = {
    [GM_REQUESTS] = {"gridmapd_requests_total", "route", "Requests that have ended.", false},
    [GM_REQUEST_SECONDS] = {"gridmapd_request_duration_seconds", "route",
                            "Time from a request's first line to its answer's last byte.", true},
    [GM_STAGE_SECONDS] = {"gridmapd_stage_duration_seconds", "stage", "Time in each stage of a request.",
                          true},
    [GM_POINTS] = {"gridmapd_points_total", "fate", "Points received, by what became of them.", false},
    [GM_RECEIVED_BYTES] = {"gridmapd_received_bytes_total", "route", "Bytes in requests' bodies.", false},
    [GM_SENT_BYTES] = {"gridmapd_sent_bytes_total", "route", "Bytes in answers' bodies.", false},
    [GM_RELOADS] = {"gridmapd_reloads_total", "result", "Reloads of the configuration.", false},
    [GM_ALIGNMENTS] = {"gridmapd_alignments_total", "result", "Batches that were to be aligned.", false},
    [GM_ALIGNMENT_METERS] = {"gridmapd_alignment_correction_meters", "part",
                             "The size of each correction of height.", true},
    [GM_ALIGNMENT_RADIANS] = {"gridmapd_alignment_correction_radians", "part",
                              "The size of each correction of tilt.", true},
};

typedef struct {
    char label[48];
    unsigned status;
    double sum;
    uint64_t count, buckets[GM_COUNT_OF(bucket_limits)];
} series;

struct gm_metrics {
    pthread_mutex_t mutex;
    gm_buffer lists[GM_METRIC_COUNT];
};

static series *find_or_add(gm_buffer *list, const char *label, unsigned status)
{
    series *items = (series *)list->bytes, fresh = {.status = status};
    size_t count = list->size / sizeof *items;
    for (size_t i = 0; i < count; i++)
        if (items[i].status == status && strcmp(items[i].label, label) == 0)
            return &items[i];
    snprintf(fresh.label, sizeof fresh.label, "%s", label);
    return gm_buffer_append(list, &fresh, sizeof fresh, &(gm_error){0}) ? (series *)list->bytes + count
                                                                        : NULL;
}

void gm_metrics_add(gm_metrics *metrics, gm_metric metric, const char *label, unsigned status, double amount)
{
    pthread_mutex_lock(&metrics->mutex);
    series *one = find_or_add(&metrics->lists[metric], label, status);
    if (one) {
        one->sum += amount;
        one->count++;
        for (size_t i = 0; i < GM_COUNT_OF(bucket_limits); i++)
            one->buckets[i] += amount <= bucket_limits[i];
    }
    pthread_mutex_unlock(&metrics->mutex);
}

gm_metrics *gm_metrics_open(gm_error *err)
{
    gm_metrics *metrics = GM_NEW(gm_metrics, err, .mutex = PTHREAD_MUTEX_INITIALIZER);
    if (!metrics)
        return NULL;
    /* A counter that first shows at 1 has no rate to alert on. */
    gm_metrics_add(metrics, GM_RELOADS, "failed", 0, 0);
    gm_metrics_add(metrics, GM_POINTS, "binned", 0, 0);
    return metrics;
}

void gm_metrics_close(gm_metrics *metrics)
{
    for (size_t i = 0; metrics && i < GM_METRIC_COUNT; i++)
        gm_buffer_free(&metrics->lists[i]);
    free(metrics);
}

void gm_metrics_heading(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_series(FILE *out, gm_metric metric, const series *one)
{
    const char *name = families[metric].name;
    char labels[128];
    int size = snprintf(labels, sizeof labels, "%s=\"%s\"", families[metric].label, one->label);
    if (one->status)
        snprintf(labels + size, sizeof labels - (size_t)size, ",status=\"%u\"", one->status);
    if (!families[metric].is_histogram) {
        fprintf(out, "%s{%s} %.0f\n", name, labels, one->sum);
        return;
    }
    for (size_t i = 0; i < GM_COUNT_OF(bucket_limits); i++)
        fprintf(out, "%s_bucket{%s,le=\"%g\"} %ju\n", name, labels, bucket_limits[i],
                (uintmax_t)one->buckets[i]);
    fprintf(out, "%s_bucket{%s,le=\"+Inf\"} %ju\n", name, labels, (uintmax_t)one->count);
    fprintf(out, "%s_sum{%s} %.9f\n%s_count{%s} %ju\n", name, labels, one->sum, name, labels,
            (uintmax_t)one->count);
}

void gm_metrics_write(gm_metrics *metrics, FILE *out)
{
    pthread_mutex_lock(&metrics->mutex);
    for (gm_metric metric = 0; metric < GM_METRIC_COUNT; metric++) {
        const gm_buffer *list = &metrics->lists[metric];
        gm_metrics_heading(out, families[metric].name,
                           families[metric].is_histogram ? "histogram" : "counter", families[metric].help);
        for (size_t i = 0; i < list->size / sizeof(series); i++)
            write_series(out, metric, (const series *)list->bytes + i);
    }
    pthread_mutex_unlock(&metrics->mutex);
}
