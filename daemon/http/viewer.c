/* GET / and /viewer/FILE: the browser viewer, whose files in clients/web are compiled in. */
#include "daemon/http/routes.h"

static const struct {
    const char *name, *bytes;
    size_t size;
} files[] = {
#include "viewer_files.inc"
};

static const char *content_type_of(const char *name)
{
    const char *extension = strrchr(name, '.');
    return strcmp(extension, ".js") == 0    ? "text/javascript; charset=utf-8"
           : strcmp(extension, ".css") == 0 ? "text/css; charset=utf-8"
                                            : "text/html; charset=utf-8";
}

static bool send_file(http_request *request, const char *name, gm_error *err)
{
    for (size_t i = 0; i < GM_COUNT_OF(files); i++) {
        if (strcmp(files[i].name, name) != 0)
            continue;
        request->content_type = content_type_of(name);
        /* The page holds a token, so it loads nothing from elsewhere, and no other page may frame it. */
        http_set_header(request, "Content-Security-Policy",
                        "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
                        "frame-ancestors 'none'");
        http_set_header(request, "Cache-Control", "no-cache");
        return gm_rope_borrow(&request->body, files[i].bytes, files[i].size, err);
    }
    return gm_fail(err, GM_NOT_FOUND, "the viewer has no file %.100s; it starts at /", name);
}

static bool send_page(http_request *request, gm_error *err)
{
    return send_file(request, "index.html", err);
}

static bool send_asset(http_request *request, gm_error *err)
{
    return send_file(request, request->name, err);
}

const http_route http_viewer_route = {
    .methods = HTTP_GET, .path = "/", .access = HTTP_ANYONE, .finish = send_page};
const http_route http_viewer_file_route = {
    .methods = HTTP_GET, .path = "/viewer/*", .access = HTTP_ANYONE, .finish = send_asset};
