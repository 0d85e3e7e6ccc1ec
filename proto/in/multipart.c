/* proto/in/multipart.c: the wrapping of a form upload (RFC 7578). Its files add up to one cloud. */
#include <stdio.h>

#include "proto/in/formats.h"

enum { SHORTEST_NAMELESS_FILE = 256, MOST_PARTS = 10000 };

typedef enum { PREAMBLE, AFTER_BOUNDARY, HEADERS, CONTENT, EPILOGUE } form_place;

typedef struct {
    gm_stage stage;
    form_place place;
    char delimiter[80]; /* A line end and the boundary. */
    char name[80];      /* Of the part's file, or else of its field. */
    unsigned parts;
    uint64_t header_lines; /* Of the part. */
    bool is_file, has_cloud;
} form_reader;

static bool find_parameter(gm_cursor line, const char *key, char *value, size_t room)
{
    const uint8_t *start = memmem(line.at, gm_left(&line), key, strlen(key));
    if (!start)
        return false;
    line.at = start + strlen(key);
    const uint8_t *end = memchr(line.at, ';', gm_left(&line));
    if (gm_take(&line, "\""))
        end = memchr(line.at, '"', gm_left(&line));
    snprintf(value, room, "%.*s", (int)((end ? end : line.end) - line.at), (const char *)line.at);
    return true;
}

static void read_header(form_reader *form, gm_cursor line)
{
    const char *disposition = "content-disposition:";
    if (gm_left(&line) < strlen(disposition) ||
        !gm_equals(gm_span(line.at, line.at + strlen(disposition)), disposition))
        return;
    form->is_file = find_parameter(line, "filename=", form->name, sizeof form->name);
    if (!form->is_file)
        find_parameter(line, "name=", form->name, sizeof form->name);
}

/* -F bounds=0,0,2,2 would pass for a point. */
static bool is_option(gm_cursor content)
{
    return gm_left(&content) < SHORTEST_NAMELESS_FILE && gm_is_text(content) && !gm_contains(content, "\n") &&
           !gm_contains(content, "[[") && !gm_contains(content, "{");
}

static bool feed_part(form_reader *form, gm_cursor content, bool ends, gm_error *err)
{
    gm_stage *stage = &form->stage;
    bool whole = ends && !stage->inner;
    /* A browser sends an empty part for each input that was left blank. */
    if (whole && gm_left(&content) == 0 && !(form->is_file && form->name[0]))
        return true;
    if (whole && !form->is_file && is_option(content))
        return gm_fail(
            err, GM_BAD_INPUT,
            "the form's field '%s' is not a file; send files as -F file=@FILE, and options in the query",
            form->name);
    form->has_cloud = true;
    if (!gm_feed_inner(stage, content.at, gm_left(&content), ends, err))
        return gm_fail_at(err, "%s", form->name);
    if (ends) {
        gm_stage_close(stage->inner);
        stage->inner = NULL;
    }
    return true;
}

/* Leaves the place at CONTENT if the part goes on. */
static bool read_content(form_reader *form, gm_cursor *in, gm_error *err)
{
    size_t length = strlen(form->delimiter);
    const uint8_t *end = memmem(in->at, gm_left(in), form->delimiter, length);
    if (!end && gm_left(in) < length + SHORTEST_NAMELESS_FILE)
        return true;
    gm_cursor content = gm_span(in->at, end ? end : in->end - length);
    in->at = end ? end + length : content.end;
    form->place = end ? AFTER_BOUNDARY : CONTENT;
    return feed_part(form, content, end != NULL, err);
}

static void find_first_boundary(form_reader *form, gm_cursor *in)
{
    char *boundary = form->stage.source->boundary;
    in->at = (const uint8_t *)memmem(in->at, gm_left(in), boundary, strlen(boundary)) + strlen(boundary);
    snprintf(form->delimiter, sizeof form->delimiter, "%s%s", gm_starts_with(*in, "\n") ? "\n" : "\r\n",
             boundary);
    boundary[0] = '\0';
    form->place = AFTER_BOUNDARY;
}

static bool read_form(gm_stage *stage, gm_cursor *in, gm_error *err)
{
    form_reader *form = (form_reader *)stage;
    if (form->place == PREAMBLE)
        find_first_boundary(form, in);
    while (form->place != EPILOGUE) {
        gm_cursor line;
        if (form->place == CONTENT) {
            if (!read_content(form, in, err))
                return false;
            if (form->place == CONTENT)
                return gm_await(in, "the form's closing boundary", err);
        } else if (!gm_next_line(in, &line)) {
            return gm_await(in, "the headers of a part of the form", err);
        } else if (form->place == AFTER_BOUNDARY) {
            form->place = gm_starts_with(line, "--") ? EPILOGUE : HEADERS;
            if (form->place == HEADERS && ++form->parts > MOST_PARTS)
                return gm_fail(
                    err, GM_BAD_INPUT,
                    "the form has more than %d parts; join the files, or send them in several requests",
                    MOST_PARTS);
            form->is_file = false;
            form->header_lines = 0;
            snprintf(form->name, sizeof form->name, "a part");
        } else if (gm_left(&line) && ++form->header_lines <= GM_MOST_FILLER) {
            read_header(form, line);
        } else if (!gm_source_count_header(stage->source, form->header_lines, err)) {
            return false;
        } else {
            form->place = CONTENT;
        }
    }
    in->at = in->end;
    return form->has_cloud || gm_fail(err, GM_BAD_INPUT, "the form holds no file; send one as -F file=@FILE");
}

const gm_format gm_multipart_wrapping = {.name = "form", .size = sizeof(form_reader), .read = read_form};
