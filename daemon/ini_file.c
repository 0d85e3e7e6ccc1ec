#include "daemon/ini_file.h"

#include <ctype.h>
#include <ini.h>
#include <stdio.h>

#include "daemon/text_file.h"

enum { LONGEST_LINE = 4096 };

typedef struct {
    const char *rest;
    gm_ini_section section;
    gm_ini_handler *handle;
    void *context;
    gm_error *err;
    bool failed;
} reading;

static void lower(char *text)
{
    for (; *text; text++)
        *text = (char)tolower((unsigned char)*text);
}

/* Here, because inih cuts a long name short, and passes over a section with no keys. */
static void start_section(reading *file, const char *text, const char *end)
{
    text += strspn(text, " \t");
    const char *gap = text + strcspn(text, " \t.:]"), *name = gap + strspn(gap, " \t.:\"");
    while (end > name && strchr(" \t\"", end[-1]))
        end--;
    snprintf(file->section.kind, sizeof file->section.kind, "%.*s", (int)(gap - text), text);
    snprintf(file->section.name, sizeof file->section.name, "%.*s", (int)(end - name), name);
    lower(file->section.kind);
    file->failed = !file->handle(file->context, &file->section, NULL, NULL, file->err);
}

/* Hands inih a line without its indent, which it would take as continuing the line before. */
static char *next_line(char *line, int room, void *stream)
{
    reading *file = stream;
    if (file->failed || !*file->rest)
        return NULL;
    const char *start = file->rest + strspn(file->rest, " \t"), *end = start + strcspn(start, "\r\n");
    file->rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != 0);
    file->section.line++;
    if (end - start >= room && !strchr("#;", *start)) {
        file->failed = !gm_fail(file->err, GM_BAD_INPUT, "the line is longer than %d characters", room - 1);
        return NULL;
    }
    snprintf(line, (size_t)room, "%.*s", (int)(end - start), start);
    if (*line == '[' && strchr(line, ']'))
        start_section(file, line + 1, strchr(line, ']'));
    return file->failed ? NULL : line;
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

static int take_pair(void *user, GM_UNUSED const char *section, const char *key, const char *value)
{
    reading *file = user;
    char plain_key[128], plain_value[LONGEST_LINE];
    snprintf(plain_key, sizeof plain_key, "%s", key);
    lower(plain_key);
    copy_bare_value(value ? value : "", plain_value, sizeof plain_value);
    file->failed = !file->handle(file->context, &file->section, plain_key, plain_value, file->err);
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
    if (bad_line && !(file.failed && bad_line == file.section.line))
        return gm_fail(err, GM_BAD_INPUT, "%s:%d: expected [section], key = value, or a comment after #",
                       name, bad_line);
    return !file.failed || gm_fail_at(err, "%s:%d", name, file.section.line);
}

bool gm_ini_read_file(const char *path, gm_ini_handler *handle, void *context, gm_error *err)
{
    gm_buffer text = {0};
    bool ok = gm_read_text_file(path, &text, err) &&
              gm_ini_read_text((char *)text.bytes, path, handle, context, err);
    gm_buffer_free(&text);
    return ok;
}
