#include "daemon/http/access.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "daemon/http/routes.h"

typedef char host_name[300];

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcasecmp(text + strlen(text) - strlen(end), end) == 0;
}

/* An item may start with a *, for any text. */
static bool is_listed(const char *list, const char *text, bool wildcards)
{
    for (host_name item; gm_next_item(&list, item, sizeof item);)
        if (*item == '*' ? wildcards && ends_with(text, item + 1) : *item && strcasecmp(item, text) == 0)
            return true;
    return false;
}

static void drop_port(const char *authority, host_name host)
{
    size_t length = *authority == '[' ? strcspn(++authority, "]") : strcspn(authority, ":");
    length -= length && authority[length - 1] == '.';
    snprintf(host, sizeof(host_name), "%.*s", (int)GM_MIN(length, sizeof(host_name)), authority);
}

static bool is_own_name(const char *host)
{
    host_name own = "";
    gethostname(own, sizeof own - 1);
    size_t length = strlen(own);
    return strncasecmp(host, own, length) == 0 && (!host[length] || strcasecmp(host + length, ".local") == 0);
}

/* A page can point a name of its own at this machine, and so share an origin with the daemon. It cannot own
 * an address, or a name with no dot. */
static bool check_host(const http_request *request, gm_error *err)
{
    const char *authority = http_host(request);
    if (!authority || request->connection->peer.socket.ss_family == AF_UNIX)
        return true;
    host_name host;
    struct in6_addr address;
    drop_port(authority, host);
    return !strchr(host, '.') || inet_pton(AF_INET, host, &address) == 1 ||
           inet_pton(AF_INET6, host, &address) == 1 || ends_with(host, ".localhost") ||
           is_listed(request->config->allowed_hosts, host, true) || is_own_name(host) ||
           gm_fail(
               err, GM_FORBIDDEN,
               "the daemon does not know itself as %s; add that name to allowed_hosts under [security], or "
               "use tokens",
               host);
}

static bool is_cors_origin(const http_request *request, const char *origin)
{
    return origin && is_listed(request->config->cors_origins, origin, true);
}

/* Behind a proxy that rewrites Host, only the browser or the configuration can tell that a page is our own.
 */
static bool is_own_origin(const http_request *request, const char *origin, const char *site)
{
    const char *authority = strstr(origin, "://"), *host = http_host(request);
    if (site)
        return strcmp(site, "same-origin") == 0 || strcmp(site, "none") == 0;
    if (!authority)
        return false;
    host_name name;
    drop_port(authority + 3, name);
    return (host && strcasecmp(authority + 3, host) == 0) ||
           is_listed(request->config->allowed_hosts, name, false);
}

/* A token is no excuse here, as a proxy may have added it. */
static bool check_origin(const http_request *request, gm_error *err)
{
    const char *origin = http_header(request, "Origin"), *site = http_header(request, "Sec-Fetch-Site");
    return (!origin && !site) || is_cors_origin(request, origin) ||
           is_own_origin(request, origin ? origin : "", site) ||
           gm_fail(err, GM_FORBIDDEN,
                   "a web page from %.200s may not use the daemon; to allow it, add it to cors_origins under "
                   "[security]",
                   origin ? origin : "another site");
}

static bool check_token(http_request *request, gm_error *err)
{
    const char *header = http_header(request, "Authorization");
    bool is_bearer = header && strncasecmp(header, "Bearer ", 7) == 0;
    gm_access access = is_bearer
                           ? gm_tokens_check(&request->config->tokens, header + 7 + strspn(header + 7, " "))
                           : GM_NO_ACCESS;
    if (access == GM_NO_ACCESS) {
        http_set_header(request, "WWW-Authenticate", "Bearer realm=\"gridmapd\"%s",
                        is_bearer ? ", error=\"invalid_token\"" : "");
        return gm_fail(err, GM_UNAUTHORIZED,
                       "%s; send one from the daemon's token_file as Authorization: Bearer TOKEN",
                       is_bearer ? "the token is not known" : "the daemon needs a token");
    }
    bool only_reads = request->route->methods == HTTP_GET || request->route->access == HTTP_READERS;
    return only_reads || access == GM_WRITE_ACCESS ||
           gm_fail(err, GM_FORBIDDEN, "this token may only read; a change to a map needs a `write` token");
}

bool http_check_access(http_request *request, gm_error *err)
{
    if (request->route->access == HTTP_ANYONE)
        return true;
    if (request->route == &http_preflight_route)
        return check_origin(request, err);
    return check_origin(request, err) &&
           (gm_tokens_exist(&request->config->tokens) ? check_token(request, err) : check_host(request, err));
}

void http_offer_cors(http_request *request)
{
    const char *origin = http_header(request, "Origin");
    if (!is_cors_origin(request, origin))
        return;
    http_set_header(request, "Access-Control-Allow-Origin", "%s", origin);
    http_set_header(request, "Access-Control-Expose-Headers", "*");
}

static bool answer_preflight(http_request *request, GM_UNUSED gm_error *err)
{
    request->status = 204;
    if (is_cors_origin(request, http_header(request, "Origin"))) {
        http_set_header(request, "Access-Control-Allow-Methods", "GET, HEAD, POST, PUT, DELETE");
        http_set_header(request, "Access-Control-Allow-Headers", "Authorization, *");
        http_set_header(request, "Access-Control-Max-Age", "600");
    }
    return true;
}

const http_route http_preflight_route = {
    .path = "preflight", .is_always_admitted = true, .finish = answer_preflight};
