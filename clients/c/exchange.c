#include "exchange.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

/* For files of this size or more, it is worth a round trip to hear of a refusal before the upload. */
enum { LARGE_UPLOAD = 1 << 20 };

static size_t on_body(char *bytes, size_t one, size_t size, void *context)
{
    (void)one;
    gridmap_client *client = context;
    size_t needed = client->reply.size + size;
    if (needed > client->received_room) {
        char *grown = realloc(client->received, 2 * needed);
        if (!grown)
            return 0;
        client->received = grown;
        client->received_room = 2 * needed;
    }
    if (size)
        memcpy(client->received + client->reply.size, bytes, size);
    client->reply.size = needed;
    return size;
}

static size_t on_header(char *bytes, size_t one, size_t size, void *context)
{
    (void)one;
    gridmap_client *client = context;
    char name[1024];
    snprintf(name, sizeof name, "%.*s", (int)size, bytes);
    name[strcspn(name, "\r\n")] = 0;
    char *value = strchr(name, ':');
    if (!value)
        return size;
    *value++ = 0;
    value += strspn(value, " ");
    if (strcasecmp(name, "Gridmapd-Into") == 0)
        client->reply.shared_size = strtoull(value, NULL, 10);
    else if (strcasecmp(name, "Gridmapd-Version") == 0)
        client->reply.version = strtoull(value, NULL, 10);
    else if (strcasecmp(name, "Retry-After") == 0)
        client->reply.retry_after = (unsigned)strtoul(value, NULL, 10);
    else if (strcasecmp(name, "Gridmapd-Warning") == 0 && client->config.on_warning)
        client->config.on_warning(client->config.context, value);
    return size;
}

/* libcurl's own limit is on an average speed, which a fast upload holds up long after the daemon hangs. */
static int on_progress(void *context, curl_off_t expected, curl_off_t received, curl_off_t total,
                       curl_off_t sent)
{
    gridmap_client *client = context;
    if (total > 0 && client->config.on_progress)
        client->config.on_progress(client->config.context, (uint64_t)sent, (uint64_t)total);
    if (sent >= total && client->watch_answer)
        client->watch_answer(client->config.context, (uint64_t)received, (uint64_t)expected);
    if ((uint64_t)(received + sent) != client->moved) {
        client->moved = (uint64_t)(received + sent);
        client->moved_ms = gmc_now_ms();
    }
    return gmc_now_ms() - client->moved_ms > 1000 * (uint64_t)client->config.timeout;
}

static bool add_header(gridmap_client *client, struct curl_slist **list, const char *start, const char *value)
{
    char *line;
    if (strpbrk(value, "\r\n"))
        return gmc_fail(client, "the text after '%s' holds a line end", start);
    if (asprintf(&line, "%s%s", start, value) < 0)
        return gmc_fail(client, "out of memory");
    struct curl_slist *longer = curl_slist_append(*list, line);
    free(line);
    *list = longer ? longer : *list;
    return longer || gmc_fail(client, "out of memory");
}

static bool add_files(gridmap_client *client, const gridmap_points *body, curl_mime *form, uint64_t *size)
{
    for (size_t i = 0; i < body->path_count; i++) {
        const char *path = body->paths[i];
        struct stat file;
        if (stat(path, &file) != 0 || access(path, R_OK) != 0)
            return gmc_fail(client, "%s: %s", path, strerror(errno));
        /* A pipe could not be sent a second time. */
        if (!S_ISREG(file.st_mode))
            return gmc_fail(client, "%s is not a regular file", path);
        curl_mimepart *part = curl_mime_addpart(form);
        if (!part || curl_mime_name(part, "file") || curl_mime_filedata(part, path))
            return gmc_fail(client, "%s: cannot be read", path);
        *size += (uint64_t)file.st_size;
    }
    return true;
}

static bool set_body(gridmap_client *client, const gmc_message *message, struct curl_slist **headers,
                     curl_mime *form)
{
    const gridmap_points *body = message->body;
    uint64_t size = 0;
    if (body && body->path_count) {
        if (!add_files(client, body, form, &size))
            return false;
        curl_easy_setopt(client->curl, CURLOPT_MIMEPOST, form);
    } else if (body || strcmp(message->method, "POST") == 0 || strcmp(message->method, "PUT") == 0) {
        curl_easy_setopt(client->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)(body ? body->size : 0));
        curl_easy_setopt(client->curl, CURLOPT_POSTFIELDS, body && body->size ? body->bytes : "");
        if (!add_header(client, headers, "Content-Type: ", "application/octet-stream"))
            return false;
    }
    return add_header(client, headers, "Expect:", size >= LARGE_UPLOAD ? " 100-continue" : "");
}

static bool set_address(gridmap_client *client, const char *target)
{
    const char *path = gmc_socket_path(client), *base = path ? "http://localhost" : client->config.url;
    char *url;
    if (asprintf(&url, "%.*s%s", (int)strlen(base) - (base[strlen(base) - 1] == '/'), base, target) < 0)
        return gmc_fail(client, "out of memory");
    CURLcode result = curl_easy_setopt(client->curl, CURLOPT_URL, url);
    free(url);
    if (!result && path && *path == '@')
        result = curl_easy_setopt(client->curl, CURLOPT_ABSTRACT_UNIX_SOCKET, path + 1);
    else if (!result && path)
        result = curl_easy_setopt(client->curl, CURLOPT_UNIX_SOCKET_PATH, path);
    if (!result && client->config.ca_file)
        result = curl_easy_setopt(client->curl, CURLOPT_CAINFO, client->config.ca_file);
    return !result || gmc_fail(client, "%s: %s", client->config.url, curl_easy_strerror(result));
}

static void set_habits(gridmap_client *client, const char *method)
{
    CURL *curl = client->curl;
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)client->config.timeout);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 512L << 10);
    curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, 512L << 10);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, client);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, client);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, client);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
}

static void note_peer(gridmap_client *client)
{
    char *peer = NULL, *own = NULL;
    curl_easy_getinfo(client->curl, CURLINFO_PRIMARY_IP, &peer);
    curl_easy_getinfo(client->curl, CURLINFO_LOCAL_IP, &own);
    client->is_local = peer && own && (strcmp(peer, own) == 0 || strncmp(peer, "127.", 4) == 0);
}

static gmc_outcome perform(gridmap_client *client)
{
    char reason[CURL_ERROR_SIZE] = "";
    curl_easy_setopt(client->curl, CURLOPT_ERRORBUFFER, reason);
    client->moved = 0;
    client->moved_ms = gmc_now_ms();
    CURLcode result = curl_easy_perform(client->curl);
    curl_easy_setopt(client->curl, CURLOPT_ERRORBUFFER, NULL);
    if (result == CURLE_OK) {
        curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &client->reply.status);
        client->reply.bytes = client->received ? client->received : "";
        note_peer(client);
        return GMC_ANSWERED;
    }
    if (result == CURLE_ABORTED_BY_CALLBACK || result == CURLE_OPERATION_TIMEDOUT) {
        gmc_time_out(client);
        return GMC_FAILED;
    }
    gmc_fail(client, "cannot reach gridmapd at %s: %s", client->config.url,
             *reason ? reason : curl_easy_strerror(result));
    bool may_pass = result == CURLE_COULDNT_CONNECT || result == CURLE_SEND_ERROR ||
                    result == CURLE_RECV_ERROR || result == CURLE_GOT_NOTHING || result == CURLE_PARTIAL_FILE;
    return may_pass ? GMC_BROKEN : GMC_FAILED;
}

gmc_outcome gmc_exchange(gridmap_client *client, const gmc_message *message)
{
    client->reply = (gmc_reply){0};
    struct curl_slist *headers = NULL;
    curl_mime *form = curl_mime_init(client->curl);
    const char *token = client->config.token;
    gmc_outcome outcome = GMC_FAILED;
    if (set_address(client, message->target) && set_body(client, message, &headers, form) &&
        (!token || add_header(client, &headers, "Authorization: Bearer ", token)) &&
        (!message->key || add_header(client, &headers, "Idempotency-Key: ", message->key))) {
        set_habits(client, message->method);
        curl_easy_setopt(client->curl, CURLOPT_HTTPHEADER, headers);
        outcome = perform(client);
    }
    /* Forgets the options, and keeps the connection. */
    curl_easy_reset(client->curl);
    curl_mime_free(form);
    curl_slist_free_all(headers);
    return outcome;
}
