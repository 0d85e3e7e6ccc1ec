#include "daemon/ini_file.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_LINE = 4096, LARGEST_FILE = 1 << 20 };

typedef struct {
    const char *rest;
    int line;
    gm_ini_handler *handle;
    void *context;
    gm_error *err;
    bool failed;
} reading;

/* Hands inih a line without its indent, which it would take as continuing the line before. */
static char *next_line(char *line, int room, void *stream)
{
    reading *file = stream;
    if (file->failed || !*file->rest)
        return NULL;
    const char *start = file->rest + strspn(file->rest, " \t"), *end = start + strcspn(start, "\r\n");
    file->rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != 0);
    file->line++;
    if (end - start >= room && !strchr("#;", *start)) {
        file->failed = !gm_fail(file->err, GM_BAD_INPUT, "the line is longer than %d characters", room - 1);
        return NULL;
    }
    snprintf(line, (size_t)room, "%.*s", (int)(end - start), start);
    return line;
}

static void copy_lower_case(const char *from, char *to, size_t room)
{
    size_t length = (size_t)snprintf(to, room, "%s", from + strspn(from, " \t"));
    for (length = GM_MIN(length, room - 1); length && isblank((unsigned char)to[length - 1]); length--)
        to[length - 1] = 0;
    for (; *to; to++)
        *to = (char)tolower((unsigned char)*to);
}

static void copy_bare_value(const char *from, char *to, size_t room)
{
    const char *close = *from && strchr("\"'", *from) ? strchr(from + 1, *from) : NULL;
    const char *after = close ? close + 1 + strspn(close + 1, " \t") : NULL;
    if (after && (!*after || *after == '#')) {
        snprintf(to, room, "%.*s", (int)(close - from - 1), from + 1);
        return;
    }
    size_t length = 0;
    while (from[length] &&
           !(from[length] == '#' && (length == 0 || isblank((unsigned char)from[length - 1]))))
        length++;
    while (length && isblank((unsigned char)from[length - 1]))
        length--;
    snprintf(to, room, "%.*s", (int)length, from);
}

static int take_pair(void *user, const char *section, const char *key, const char *value)
{
    reading *file = user;
    char plain_section[128], plain_key[128], plain_value[LONGEST_LINE];
    copy_lower_case(section, plain_section, sizeof plain_section);
    copy_lower_case(key, plain_key, sizeof plain_key);
    copy_bare_value(value ? value : "", plain_value, sizeof plain_value);
    file->failed = !file->handle(file->context, plain_section, plain_key, plain_value, file->err);
    return !file->failed;
}

bool gm_ini_read_text(const char *text, const char *name, gm_ini_handler *handle, void *context,
                      gm_error *err)
{
#ifdef GM_INIH_HAS_SETTINGS
    ini_max_line = LONGEST_LINE;
#endif
    reading file = {.rest = text, .handle = handle, .context = context, .err = err};
    int bad_line = ini_parse_stream(next_line, &file, take_pair, &file);
    if (bad_line && !(file.failed && bad_line == file.line))
        return gm_fail(err, GM_BAD_INPUT, "%s:%d: expected [section], key = value, or a comment after #",
                       name, bad_line);
    return !file.failed || gm_fail_at(err, "%s:%d", name, file.line);
}

bool gm_ini_read_file(const char *path, gm_ini_handler *handle, void *context, gm_error *err)
{
    char *text = calloc(1, LARGEST_FILE + 1);
    if (!text)
        return gm_out_of_memory(err);
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(text, 1, LARGEST_FILE, file) : 0;
    bool ok;
    if (!file || ferror(file))
        ok = gm_fail(err, GM_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    else if (size == LARGEST_FILE)
        ok = gm_fail(err, GM_BAD_INPUT, "%s is 1 MiB or more, too large for a configuration", path);
    else if (strlen(text) != size)
        ok = gm_fail(err, GM_BAD_INPUT, "%s is UTF-16 or binary; save it as UTF-8", path);
    else
        ok = gm_ini_read_text(text, path, handle, context, err);
    if (file)
        fclose(file);
    free(text);
    return ok;
}
