/* GET /metrics: the counters, and gauges read as it is asked for. */
#include <stdlib.h>
#include <sys/resource.h>

#include "daemon/http/routes.h"
#include "daemon/machine.h"

static void gauge(FILE *out, const char *name, const char *help, uint64_t value)
{
    gm_metrics_heading(out, name, "gauge", help);
    fprintf(out, "%s %ju\n", name, (uintmax_t)value);
}

static void gauge_by_memory(FILE *out, const char *name, const char *help, uint64_t host, uint64_t device)
{
    gm_metrics_heading(out, name, "gauge", help);
    fprintf(out, "%s{memory=\"host\"} %ju\n%s{memory=\"gpu\"} %ju\n", name, (uintmax_t)host, name,
            (uintmax_t)device);
}

static void write_memory(const gm_service *service, FILE *out)
{
    gm_budget *budget = gm_backend_budget(service->backend);
    gm_budget_state host = gm_budget_of(budget, GM_HOST_MEMORY),
                    device = gm_budget_of(budget, GM_DEVICE_MEMORY);
    gauge_by_memory(out, "gridmapd_memory_limit_bytes", "The memory budget.", host.limit, device.limit);
    gauge_by_memory(out, "gridmapd_memory_claimed_bytes", "Of the budget, what is taken.", host.claimed,
                    device.claimed);
    gauge_by_memory(out, "gridmapd_memory_idle_bytes", "Of what is taken, what is only kept for reuse.",
                    host.idle, device.idle);
    gauge_by_memory(out, "gridmapd_requests_queued", "Requests that wait for memory.", host.waiting,
                    device.waiting);
    gauge(out, "gridmapd_shared_memory_bytes", "Memory shared with clients.",
          gm_buffers_usage(service->buffers, GM_HOST_MEMORY).bytes);
    gauge(out, "gridmapd_shared_gpu_memory_bytes", "GPU memory shared with clients.",
          gm_buffers_usage(service->buffers, GM_DEVICE_MEMORY).bytes);
}

static void write_process(FILE *out)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    gm_metrics_heading(out, "process_cpu_seconds_total", "counter",
                       "Processor time, in user and system mode.");
    fprintf(out, "process_cpu_seconds_total %.6f\n",
            (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6);
    gauge(out, "process_resident_memory_bytes", "Resident memory.", gm_resident_memory());
    gauge(out, "process_open_fds", "Open file descriptors.", gm_open_descriptors());
}

typedef struct {
    FILE *out;
    uint64_t maps, failing;
} census;

/* A map's name has no character that a label must escape. */
static bool count_map(void *context, gm_map *map, const gm_error *damage, GM_UNUSED gm_error *err)
{
    census *all = context;
    all->maps++;
    all->failing += damage || gm_map_cannot_be_stored(map);
    if (!damage)
        fprintf(all->out, "gridmapd_map_version{map=\"%s\"} %ju\n", gm_map_name(map),
                (uintmax_t)gm_map_head(map).version);
    return true;
}

static bool write_offset(void *out, gm_map *map, const gm_error *damage, GM_UNUSED gm_error *err)
{
    if (!damage && (gm_map_options(map)->align || gm_map_head(map).offset != 0))
        fprintf(out, "gridmapd_map_alignment_offset_meters{map=\"%s\"} %.4f\n", gm_map_name(map),
                gm_map_head(map).offset);
    return true;
}

static void write_maps(const gm_service *service, FILE *out)
{
    census all = {.out = out};
    gm_metrics_heading(out, "gridmapd_map_version", "gauge",
                       "Each map's version, which every change raises.");
    gm_engine_each(service->engine, count_map, &all, NULL);
    gm_metrics_heading(out, "gridmapd_map_alignment_offset_meters", "gauge",
                       "How far each aligned map's poses have drifted in height.");
    gm_engine_each(service->engine, write_offset, out, NULL);
    gauge(out, "gridmapd_maps", "Maps.", all.maps);
    gauge(out, "gridmapd_maps_failing",
          "Maps whose file cannot be loaded, or whose changes cannot be flushed.", all.failing);
}

static bool finish(http_request *request, gm_error *err)
{
    const gm_service *service = request->service;
    const http_connections *connections = request->connection->all;
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return gm_out_of_memory(err);
    gm_metrics_heading(out, "gridmapd_build_info", "gauge", "The release and the backend.");
    fprintf(out, "gridmapd_build_info{version=\"" GM_VERSION "\",backend=\"%s\"} 1\n",
            gm_backend_name(service->backend));
    gm_metrics_write(service->metrics, out);
    gauge(out, "gridmapd_connections", "Open connections.", connections->open);
    gauge(out, "gridmapd_requests_in_flight", "Requests under way, this one and event streams included.",
          connections->busy);
    write_memory(service, out);
    write_maps(service, out);
    write_process(out);
    bool written = !ferror(out);
    written &= fclose(out) == 0;
    bool ok = written ? gm_rope_copy(&request->body, text, size, err) : gm_out_of_memory(err);
    free(text);
    request->content_type = "text/plain; version=0.0.4; charset=utf-8";
    return ok;
}

const http_route http_metrics_route = {
    .methods = HTTP_GET, .path = "/metrics", .is_always_admitted = true, .finish = finish};
