#include "daemon/http/routes.h"

#include <stdio.h>
#include <strings.h>

#include "proto/query.h"

static const http_route *const routes[] = {
    &http_rasterize_route,   &http_health_route,       &http_points_route,      &http_cells_route,
    &http_cell_route,        &http_sample_route,       &http_events_route,      &http_move_route,
    &http_clear_route,       &http_export_route,       &http_merge_route,       &http_list_maps_route,
    &http_put_map_route,     &http_get_map_route,      &http_delete_map_route,  &http_layers_route,
    &http_metrics_route,     &http_list_buffers_route, &http_make_buffer_route, &http_viewer_route,
    &http_viewer_file_route, &http_json_spec_route,    &http_yaml_spec_route,   &http_options_route,
    &http_zones_route,       &http_get_zone_route,     &http_put_zone_route,    &http_delete_zone_route,
    &http_check_route,
};

static const struct {
    const char *name;
    unsigned bit;
} methods[] = {
    {"GET", HTTP_GET}, {"HEAD", HTTP_GET}, {"POST", HTTP_POST}, {"PUT", HTTP_PUT}, {"DELETE", HTTP_DELETE}};

/* The path is still escaped, so an escaped slash stays inside its segment. */
static bool matches(const char *pattern, const char *path, http_request *request)
{
    for (char *name = request->name; *pattern; pattern++) {
        size_t length = *pattern == '*' ? strcspn(path, "/") : *pattern == *path;
        if (length == 0)
            return false;
        if (*pattern == '*') {
            snprintf(name, sizeof request->name, "%.*s", (int)length, path);
            name = request->item;
        }
        path += length;
    }
    return !*path || strcmp(path, "/") == 0;
}

static bool refuse_path(const char *path, gm_error *err)
{
    gm_nearest nearest = {.typed = path};
    for (size_t i = 0; i < GM_COUNT_OF(routes); i++)
        gm_nearest_offer(&nearest, routes[i]->path);
    const char *star = strchrnul(nearest.best, '*');
    const char *rest = star + (*star != 0), *second = strchrnul(rest, '*');
    return gm_fail(err, GM_NOT_FOUND, "there is no route %.200s; did you mean %.*s%s%.*s%s?", path,
                   (int)(star - nearest.best), nearest.best, *star ? "NAME" : "", (int)(second - rest), rest,
                   *second ? "ID" : "");
}

static bool refuse_method(http_request *request, const char *path, unsigned allowed, gm_error *err)
{
    char list[64] = "";
    for (size_t i = 0, used = 0; i < GM_COUNT_OF(methods); i++, used = strlen(list))
        if (methods[i].bit & allowed)
            snprintf(list + used, sizeof list - used, "%s%s", used ? ", " : "", methods[i].name);
    http_set_header(request, "Allow", "%s", list);
    return gm_fail(err, GM_BAD_METHOD, "%.200s takes %s, not %s", path, list, request->method);
}

static const http_route *find(http_request *request, const char *path, unsigned method, unsigned *allowed)
{
    for (size_t i = 0; i < GM_COUNT_OF(routes); i++) {
        if (!matches(routes[i]->path, path, request))
            continue;
        if (routes[i]->methods & method)
            return routes[i];
        *allowed |= routes[i]->methods;
    }
    return NULL;
}

/* Returns where the path starts, which in absolute form (RFC 9112, 3.2.2) is after a scheme and a host. */
static const char *take_authority(http_request *request, gm_error *err)
{
    const char *target = request->target;
    if (strncasecmp(target, "http://", 7) != 0 && strncasecmp(target, "https://", 8) != 0)
        return target;
    const char *start = strchr(target, '/') + 2;
    size_t length = strcspn(start, "/?");
    if (!length || *start == ':' || length >= sizeof request->authority || memchr(start, '@', length)) {
        gm_fail(err, GM_BAD_INPUT,
                "an absolute target needs a host, and no user; send a token as Authorization: Bearer TOKEN");
        return NULL;
    }
    memcpy(request->authority, start, length);
    return start + length;
}

bool http_find_route(http_request *request, gm_error *err)
{
    unsigned method = 0, allowed = 0;
    for (size_t i = 0; i < GM_COUNT_OF(methods); i++)
        method |= strcmp(methods[i].name, request->method) == 0 ? methods[i].bit : 0;
    const char *start = take_authority(request, err);
    if (!start)
        return false;
    const char *query = strchrnul(start, '?');
    char path[1024] = "/";
    if (query > start)
        snprintf(path, sizeof path, "%.*s", (int)(query - start), start);

    request->route = find(request, path, method, &allowed);
    char *last_slash = strrchr(path, '/');
    if (!request->route && !allowed && method == HTTP_PUT && last_slash) {
        /* After a final slash, curl -T appends the name of its file. */
        *last_slash = 0;
        const http_route *route = find(request, path, method, &(unsigned){0});
        request->route = route && (route->methods & HTTP_POST) ? route : NULL;
        *last_slash = '/';
    }
    if (allowed && strcmp(request->method, "OPTIONS") == 0 && http_header(request, "Origin")) {
        request->route = &http_preflight_route;
        return true;
    }
    if (!request->route)
        return allowed ? refuse_method(request, path, allowed, err) : refuse_path(path, err);
    return gm_percent_decode(request->name, err) && gm_percent_decode(request->item, err) &&
           gm_params_add_query(&request->query, query + (*query != 0), err);
}
