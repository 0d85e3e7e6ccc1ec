#include "daemon/http/request.h"

#include <microhttpd.h>
#include <stdarg.h>
#include <stdio.h>
#include <uv.h>

const char *http_header(const http_request *request, const char *name)
{
    return MHD_lookup_connection_value(request->handle, MHD_HEADER_KIND, name);
}

const char *http_host(const http_request *request)
{
    return *request->authority ? request->authority : http_header(request, "Host");
}

void http_set_header(http_request *request, const char *name, const char *format, ...)
{
    if (request->header_count == HTTP_MAX_HEADERS)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(request->headers[request->header_count].value, sizeof request->headers[0].value, format,
              arguments);
    va_end(arguments);
    for (char *at = request->headers[request->header_count].value; *at; at++)
        if (*at < ' ' || *at > '~')
            *at = '?';
    request->headers[request->header_count++].name = name;
}

void http_lap(http_request *request, const char *stage)
{
    uint64_t now = uv_hrtime();
    size_t used = strlen(request->timing);
    snprintf(request->timing + used, sizeof request->timing - used, "%s;dur=%.3f, ", stage,
             (double)(now - request->lap_ns) / 1e6);
    gm_metrics_add(request->service->metrics, GM_STAGE_SECONDS, stage, 0,
                   (double)(now - request->lap_ns) / 1e9);
    request->lap_ns = now;
}

bool http_refuse_options(http_request *request, gm_error *err)
{
    return !request->query.list.size ||
           gm_fail(err, GM_BAD_INPUT, "unknown option '%.64s'; none is taken here",
                   ((const gm_param *)request->query.list.bytes)->name);
}
