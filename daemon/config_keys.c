#include "daemon/config_keys.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "daemon/address.h"
#include "engine/options/values.h"

typedef struct key key;
typedef bool key_parser(const key *row, const char *text, void *field, gm_error *err);

struct key {
    const char *section, *name;
    size_t offset, size;
    const char *fallback;
    key_parser *parse;
    double min, max;
    bool fixed; /* Until a restart. */
};

static bool parse_text(const key *row, const char *text, void *field, gm_error *err)
{
    memset(field, 0, row->size);
    return (size_t)snprintf(field, row->size, "%s", text) < row->size ||
           gm_fail(err, GM_BAD_INPUT, "the value is longer than %zu bytes", row->size - 1);
}

static bool parse_integer(const key *row, const char *text, void *field, gm_error *err)
{
    return gm_parse_integer(text, (uint64_t)row->min, (uint64_t)row->max, field, err);
}

static bool parse_number(const key *row, const char *text, void *field, gm_error *err)
{
    return gm_parse_number_within(text, row->min, row->max, field, err);
}

static bool parse_switch(GM_UNUSED const key *row, const char *text, void *field, gm_error *err)
{
    return gm_parse_bool(text, field, err);
}

static bool parse_bytes(const key *row, const char *text, void *field, gm_error *err)
{
    return gm_parse_bytes(text, row->min, field, err);
}

static bool is_auto(const char *text, void *field)
{
    *(uint64_t *)field = 0;
    return strcasecmp(text, "auto") == 0;
}

static bool parse_bytes_or_auto(const key *row, const char *text, void *field, gm_error *err)
{
    return is_auto(text, field) || parse_bytes(row, text, field, err);
}

static bool parse_integer_or_auto(const key *row, const char *text, void *field, gm_error *err)
{
    return is_auto(text, field) || parse_integer(row, text, field, err);
}

static bool parse_listen(const key *row, const char *text, void *field, gm_error *err)
{
    gm_address addresses[GM_MAX_ADDRESSES];
    size_t count;
    return gm_addresses_parse(text, addresses, &count, err) && parse_text(row, text, field, err);
}

static bool parse_backend(GM_UNUSED const key *row, const char *text, void *field, gm_error *err)
{
    static const char *const names[] = {
        [GM_BACKEND_AUTO] = "auto", [GM_BACKEND_GPU] = "gpu", [GM_BACKEND_CPU] = "cpu"};
    size_t index;
    if (!GM_PARSE_NAME(text, names, &index, err))
        return false;
    *(gm_backend_choice *)field = (gm_backend_choice)index;
    return true;
}

static bool parse_device(const key *row, const char *text, void *field, gm_error *err)
{
    bool is_uuid = strncmp(text, "GPU-", 4) == 0 || strncmp(text, "MIG-", 4) == 0;
    return (is_uuid || !text[strspn(text, "0123456789")] ||
            gm_fail(err, GM_BAD_INPUT, "expected a number or a UUID, as nvidia-smi -L lists them")) &&
           parse_text(row, text, field, err);
}

static bool parse_log_level(GM_UNUSED const key *row, const char *text, void *field, gm_error *err)
{
    static const char *const names[] = {"error", "warning", "notice", "info"};
    size_t index;
    if (!GM_PARSE_NAME(text, names, &index, err))
        return false;
    *(gm_log_level *)field = (gm_log_level)(GM_LOG_ERROR + index);
    return true;
}

static bool parse_mode(GM_UNUSED const key *row, const char *text, void *field, gm_error *err)
{
    char *end;
    unsigned long mode = strtoul(text, &end, 8);
    *(unsigned *)field = (unsigned)mode;
    return (end > text && !*end && mode <= 0777) ||
           gm_fail(err, GM_BAD_INPUT, "expected permissions in octal, such as 0660");
}

static bool parse_hosts(const key *row, const char *text, void *field, gm_error *err)
{
    return (!strpbrk(text, "/:") ||
            gm_fail(err, GM_BAD_INPUT, "expected names with no scheme or port, such as maps.example.org")) &&
           parse_text(row, text, field, err);
}

static bool parse_origins(const key *row, const char *text, void *field, gm_error *err)
{
    char origin[300];
    for (const char *rest = text; gm_next_item(&rest, origin, sizeof origin);) {
        const char *host = strstr(origin, "://");
        if (*origin && strcmp(origin, "*") != 0 && (!host || !host[3] || strchr(host + 3, '/')))
            return gm_fail(err, GM_BAD_INPUT,
                           "'%s' is no origin; the form is https://HOST or http://HOST:PORT, with no path",
                           origin);
        if (host && strchr(origin, '*'))
            return gm_fail(err, GM_BAD_INPUT, "'%s' would match nothing; list each origin, or give * alone",
                           origin);
    }
    return parse_text(row, text, field, err);
}

#define KEY(section, name) section, #name, offsetof(gm_config, name), sizeof(((gm_config *)0)->name)

static const key keys[] = {
    {KEY("server", listen), "127.0.0.1:8600", parse_listen, .fixed = true},
    {KEY("server", backend), "auto", parse_backend, .fixed = true},
    {KEY("server", expect_gpu), "false", parse_switch, .fixed = true},
    {KEY("server", device), "", parse_device, .fixed = true},
    {KEY("server", threads), "0", parse_integer, .max = 1024, .fixed = true},
    {KEY("server", state_dir), "", parse_text, .fixed = true},
    {KEY("server", shared_memory), "true", parse_switch, .fixed = true},
    {KEY("server", flush_interval), "2", parse_number, .min = 0.01, .max = 86400},
    {KEY("server", stop_timeout), "30", parse_integer, .max = 86400},
    {KEY("server", hang_timeout), "auto", parse_integer_or_auto, .min = 1, .max = 86400},
    {KEY("server", log_level), "info", .parse = parse_log_level},
    /* grid/cells/top_slabs.h sums this many without overflow. */
    {KEY("limits", max_points), "1000000000", parse_integer, .min = 1, .max = 0x1p32},
    /* A cell's index is an int32. */
    {KEY("limits", max_cells), "100000000", parse_integer, .min = 1, .max = 0x1p30},
    {KEY("limits", max_body), "32G", parse_bytes, .min = 1},
    {KEY("limits", max_maps), "1024", parse_integer, .max = 1000000},
    {KEY("limits", max_connections), "256", parse_integer, .min = 1, .max = 65536},
    {KEY("limits", max_memory), "auto", parse_bytes_or_auto, .min = 16 << 20},
    {KEY("limits", max_gpu_memory), "auto", parse_bytes_or_auto, .min = 16 << 20},
    {KEY("limits", memory_wait), "2", parse_number, .max = 10},
    {KEY("limits", idle_timeout), "60", parse_integer, .min = 1, .max = 86400},
    {KEY("limits", min_rate), "1K", .parse = parse_bytes},
    {KEY("security", token_file), "", .parse = parse_text},
    {KEY("security", allow_anonymous), "false", .parse = parse_switch},
    {KEY("security", tls_certificate), "", .parse = parse_text},
    {KEY("security", tls_key), "", .parse = parse_text},
    {KEY("security", socket_mode), "0660", parse_mode, .fixed = true},
    {KEY("security", allowed_hosts), "", .parse = parse_hosts},
    {KEY("security", cors_origins), "", .parse = parse_origins},
};

static bool set(gm_config *config, const key *row, const char *text, gm_error *err)
{
    return row->parse(row, text, (char *)config + row->offset, err);
}

void gm_config_keys_reset(gm_config *config)
{
    for (size_t i = 0; i < GM_COUNT_OF(keys); i++)
        set(config, &keys[i], keys[i].fallback, &(gm_error){0});
}

bool gm_config_is_section(const char *section)
{
    for (size_t i = 0; i < GM_COUNT_OF(keys); i++)
        if (strcmp(keys[i].section, section) == 0)
            return true;
    return false;
}

bool gm_config_set(gm_config *config, const char *section, const char *name, const char *text, gm_error *err)
{
    gm_nearest nearest = {.typed = name};
    const key *row = keys;
    for (size_t i = 0; i < GM_COUNT_OF(keys); i++) {
        gm_nearest_offer(&nearest, keys[i].name);
        row = nearest.best == keys[i].name ? &keys[i] : row;
    }
    if (strcmp(row->name, name) != 0)
        return gm_fail(err, GM_BAD_INPUT, "unknown key '%.64s'; did you mean '%s', under [%s]?", name,
                       row->name, row->section);
    if (section && strcmp(row->section, section) != 0)
        return gm_fail(err, GM_BAD_INPUT, "%s belongs under [%s]", name, row->section);
    return set(config, row, text, err) || gm_fail_at(err, "%s=%.120s", name, text);
}

bool gm_config_set_from_environment(gm_config *config, gm_error *err)
{
    for (size_t i = 0; i < GM_COUNT_OF(keys); i++) {
        char variable[64];
        snprintf(variable, sizeof variable, "GRIDMAPD_%s", keys[i].name);
        for (char *at = variable; *at; at++)
            *at = (char)toupper((unsigned char)*at);
        const char *text = getenv(variable);
        if (text && *text && !set(config, &keys[i], text, err))
            return gm_fail_at(err, "%s=%.120s", variable, text);
    }
    return true;
}

void gm_config_keep_fixed_keys(gm_config *fresh, const gm_config *running)
{
    for (const key *row = keys; row < keys + GM_COUNT_OF(keys); row++) {
        char *to = (char *)fresh + row->offset;
        const char *from = (const char *)running + row->offset;
        if (row->fixed && memcmp(to, from, row->size) != 0) {
            gm_log(GM_LOG_WARNING, "the new value of %s takes effect at the next start", row->name);
            memcpy(to, from, row->size);
        }
    }
}
