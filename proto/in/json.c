/* proto/in/json.c: JSON and JSON Lines: points as rows, as objects or as columns. */
#include <inttypes.h>
#include <zlib.h>

#include "proto/in/formats.h"
#include "proto/in/json_tokens.h"
#include "proto/in/number.h"
#include "proto/in/packer.h"

/* A longer row is more likely a whole column, or many points in a flat list. */
enum { LONGEST_ROW = 32, LONGEST_LONE_ROW = 4 };

/* What an open bracket holds. An array is UNKNOWN until its first item. */
typedef enum { DOCUMENTS, UNKNOWN, LIST, ROW, NAMES, OBJECT, HOLDER, COLUMN, SKIPPED } content;

typedef enum { NO_FORM, ROWS, OBJECTS, COLUMNS } point_form;

typedef struct {
    gm_stage stage;
    gm_json_tokens tokens;
    content open[GM_JSON_MAX_DEPTH + 1];
    unsigned depth;
    gm_column key;
    gm_packer packer;

    point_form form;
    gm_columns columns;  /* Every key so far, or the entries of the longest row. */
    size_t laid_out;     /* How many of them the packer knows. */
    bool rows_are_named; /* By a first row of strings, or a "columns" member. */
    size_t entry;        /* The next of a row; the latest of an object. */
    double entries[GM_MAX_COLUMNS];
    bool present[GM_MAX_COLUMNS];
    bool wordy[GM_MAX_COLUMNS];       /* Holds no number, which matters only if the entry is wanted. */
    gm_buffer lists[GM_MAX_COLUMNS];  /* The numbers of each column, which must wait for the others. */
    uint64_t indexes[GM_MAX_COLUMNS]; /* A CRC of the keys of a column that is an object; else 0. */
    bool has_lists;
    uint64_t points, documents;
    uint64_t points_before_holder;
    bool has_bare_point; /* An object that is a document of its own. */
    size_t lone_row;     /* The length of a row that is a document of its own. */
} json_reader;

static const char forms_hint[] = "send [[x,y,z],...], [{\"x\":1,\"y\":2,\"z\":3},...] or "
                                 "{\"x\":[...],\"y\":[...],\"z\":[...]}, bare or under \"points\"";

static bool refuse_shape(const char *found, gm_error *err)
{
    return gm_fail(err, GM_BAD_INPUT, "%s; %s", found, forms_hint);
}

static void free_lists(json_reader *json)
{
    for (size_t i = 0; i < json->columns.count; i++)
        gm_buffer_free(&json->lists[i]);
    json->has_lists = false;
}

static void forget_columns(json_reader *json, point_form form)
{
    free_lists(json);
    json->columns.count = json->laid_out = 0;
    json->rows_are_named = false;
    json->form = form;
}

static void clear_entry(json_reader *json, size_t entry)
{
    json->entries[entry] = gm_null();
    json->present[entry] = json->wordy[entry] = false;
}

static void clear_entries(json_reader *json)
{
    for (size_t i = 0; i < json->columns.count; i++)
        clear_entry(json, i);
    json->entry = 0;
}

static bool add_column(json_reader *json, gm_cursor name, gm_error *err)
{
    size_t entry = json->columns.count;
    if (!gm_columns_add(&json->columns, name, gm_untyped_entry(entry), err))
        return false;
    clear_entry(json, entry);
    return true;
}

/* False for what is no number. Numbers in quotes come from tools that went through CSV. */
static bool number_of(const gm_json_token *token, double *number)
{
    *number = token->number;
    if (token->kind != GM_JSON_STRING)
        return token->kind == GM_JSON_NUMBER || token->kind == GM_JSON_BOOL;
    gm_cursor text = gm_trimmed(token->text);
    *number = gm_null();
    return gm_left(&text) == 0 || gm_scan_number(text.at, text.end, '.', number) == text.end;
}

static void set_entry(json_reader *json, size_t entry, const gm_json_token *token)
{
    /* true and false suit a flag, but are no coordinate. */
    json->present[entry] = token->kind != GM_JSON_BOOL;
    json->wordy[entry] = !number_of(token, &json->entries[entry]);
}

static bool lay_out(json_reader *json, gm_error *err)
{
    static const char *const form_names[] = {[ROWS] = "rows", [OBJECTS] = "objects", [COLUMNS] = "columns"};
    gm_source *source = json->stage.source;
    if (json->laid_out == json->columns.count && json->laid_out)
        return true;
    json->laid_out = json->columns.count;
    gm_source_note_variant(source, "%s", form_names[json->form]);
    if (json->form != ROWS)
        gm_source_ignore_fields(source, "JSON with keys");
    else if ((source->given.count || !json->rows_are_named) &&
             !gm_source_name_columns(source, &json->columns, err))
        return false;
    return gm_packer_start(&json->packer, source, &json->columns, err);
}

static bool add_point(json_reader *json, gm_error *err)
{
    if (!lay_out(json, err))
        return false;
    json->points++;
    json->stage.source->filler--;
    for (uint32_t slot = 0; slot < json->packer.slots; slot++) {
        uint32_t entry = json->packer.entries[slot];
        if (json->wordy[entry] || (!json->present[entry] && json->packer.position_slots >> slot & 1))
            return gm_fail(err, GM_BAD_INPUT,
                           "point %" PRIu64 " has no number for %s; write null if it has none", json->points,
                           json->columns.items[entry].name);
    }
    return gm_packer_add(&json->packer, json->stage.source, json->entries, err);
}

static void start_row(json_reader *json)
{
    if (json->form != ROWS)
        forget_columns(json, ROWS);
    clear_entries(json);
}

static bool add_to_row(json_reader *json, const gm_json_token *token, gm_error *err)
{
    if (token->kind == GM_JSON_ARRAY || token->kind == GM_JSON_OBJECT)
        return refuse_shape("a list holds both numbers and brackets", err);
    if (json->entry == json->columns.count) {
        if (json->entry >= GM_MAX(LONGEST_ROW, json->stage.source->given.count))
            return refuse_shape("a list of numbers is too long to be one point", err);
        if (!add_column(json, gm_span_of("_"), err))
            return false;
    }
    set_entry(json, json->entry++, token);
    return true;
}

static bool end_row(json_reader *json, gm_error *err)
{
    if (json->entry < 3)
        return gm_fail(err, GM_BAD_INPUT, "point %" PRIu64 " has %zu of the 3 numbers that x, y and z need",
                       json->points + 1, json->entry);
    if (json->open[json->depth] != LIST)
        json->lone_row = json->entry;
    /* A row's own length says what its numbers are. */
    if (json->entry < json->columns.count && !json->rows_are_named && !json->stage.source->given.count &&
        !gm_customs_agree(json->entry, json->columns.count))
        json->columns.count = json->entry;
    return add_point(json, err);
}

/* Keys mostly come in the same order as in the point before. */
static bool find_key(json_reader *json, gm_error *err)
{
    size_t count = json->columns.count;
    for (size_t tried = 0; tried < count; tried++, json->entry++) {
        json->entry = json->entry < count ? json->entry : 0;
        if (strcmp(json->columns.items[json->entry].name, json->key.name) != 0)
            continue;
        return !json->present[json->entry] ||
               gm_fail(err, GM_BAD_INPUT, "the key \"%s\" is there twice; keep one", json->key.name);
    }
    /* "X" after "x" is the same field. */
    for (json->entry = 0; json->entry < count; json->entry++)
        if (!json->present[json->entry] &&
            strcasecmp(json->columns.items[json->entry].name, json->key.name) == 0)
            return true;
    return add_column(json, gm_span_of(json->key.name), err);
}

static bool is_wanted(const gm_source *source, const char *name)
{
    gm_role role = gm_role_of(name);
    const char *value = source->input.options.value;
    return (gm_source_roles(source) & GM_ROLE_BIT(role == GM_VALUE ? GM_RED : role)) ||
           (value && gm_name_means(name, value)) ||
           gm_name_means_channel(name, source->input.options.channels) ||
           gm_name_means_time(name, source->input.options.time);
}

static bool key_is(const json_reader *json, const char *name)
{
    return strcasecmp(json->key.name, name) == 0;
}

/* Options sent in the body would otherwise be dropped without a word. */
static void warn_of_option(const json_reader *json, const char *key)
{
    gm_cursor options = gm_span_of("resolution bounds size center layers pose zmin zmax");
    while (gm_left(&options))
        if (gm_equals(gm_next_word(&options), key))
            gm_warn(json->stage.source->input.warnings,
                    "\"%s\" in the body was not used; options go in the query, as in ?%s=...", key, key);
}

static void warn_of_options(const json_reader *json)
{
    for (size_t i = 0; i < json->columns.count; i++)
        if (!is_wanted(json->stage.source, json->columns.items[i].name))
            warn_of_option(json, json->columns.items[i].name);
}

/* Sets *inside to what the member holds, if it is an array or an object. */
static bool add_member(json_reader *json, const gm_json_token *token, content *inside, gm_error *err)
{
    content *object = &json->open[json->depth];
    bool is_array = token->kind == GM_JSON_ARRAY, is_scalar = !is_array && token->kind != GM_JSON_OBJECT;
    bool in_list = object[-1] == LIST;
    /* "data" and "columns" are what pandas writes. */
    bool is_data =
        key_is(json, "data") && !in_list && (*object == HOLDER || !gm_columns_have_position(&json->columns));
    bool holds_points = !is_scalar && (key_is(json, "points") || is_data);
    bool holds_names = is_array && key_is(json, "columns") && !in_list;
    if (*object == OBJECT && !json->has_lists && (holds_points || holds_names)) {
        warn_of_options(json);
        forget_columns(json, NO_FORM);
        json->points_before_holder = json->points;
        *object = HOLDER;
    }
    if (*object == HOLDER) {
        warn_of_option(json, json->key.name);
        bool has_points = json->points > json->points_before_holder;
        if (holds_names && has_points)
            return gm_fail(err, GM_BAD_INPUT,
                           "\"columns\" comes after the points that it names; put it first");
        if (holds_points && (!has_points || key_is(json, "points")))
            *inside = is_array ? UNKNOWN : OBJECT;
        else if (holds_names)
            *inside = NAMES;
        return gm_source_count_filler(json->stage.source, 1, err);
    }
    if (!find_key(json, err))
        return false;
    set_entry(json, json->entry, token);
    if (!is_scalar && !in_list && is_wanted(json->stage.source, json->key.name)) {
        json->has_lists |= gm_role_of(json->key.name) <= GM_Z;
        json->indexes[json->entry] = 0;
        *inside = COLUMN;
    }
    return true;
}

static bool add_to_column(json_reader *json, const gm_json_token *token, gm_error *err)
{
    gm_buffer *list = &json->lists[json->entry];
    uint64_t limit = json->stage.source->input.max_points;
    double number;
    if (!number_of(token, &number))
        return gm_fail(err, GM_BAD_INPUT, "item %zu of \"%s\" is not a number; write null if it has none",
                       list->size / sizeof number + 1, json->columns.items[json->entry].name);
    if (list->size / sizeof number >= limit)
        return gm_fail(err, GM_TOO_LARGE,
                       "the body has more than the limit of %" PRIu64 " points; send fewer", limit);
    return gm_buffer_append(list, &number, sizeof number, err);
}

/* Numbers are paired by their place, as keeping every key would cost more than the points. */
static bool check_indexes(const json_reader *json, gm_error *err)
{
    const uint32_t *entries = json->packer.entries, *first = NULL;
    for (const uint32_t *entry = entries; entry < entries + json->packer.slots; entry++) {
        if (!json->indexes[*entry])
            continue;
        first = first ? first : entry;
        if (json->indexes[*entry] != json->indexes[*first])
            return gm_fail(err, GM_BAD_INPUT,
                           "\"%s\" and \"%s\" do not have the same keys in the same order; sort them alike, "
                           "or send lists",
                           json->columns.items[*first].name, json->columns.items[*entry].name);
    }
    return true;
}

static bool end_columns(json_reader *json, gm_error *err)
{
    json->form = COLUMNS;
    json->laid_out = 0;
    if (!lay_out(json, err))
        return false;
    const uint32_t *entries = json->packer.entries;
    size_t size = json->lists[entries[0]].size;
    for (uint32_t slot = 1; slot < json->packer.slots; slot++)
        if (json->lists[entries[slot]].size != size)
            return gm_fail(err, GM_BAD_INPUT, "\"%s\" lists %zu numbers and \"%s\" %zu; they must be as many",
                           json->columns.items[entries[0]].name, size / sizeof(double),
                           json->columns.items[entries[slot]].name,
                           json->lists[entries[slot]].size / sizeof(double));
    if (size && !check_indexes(json, err))
        return false;
    warn_of_options(json);
    for (size_t at = 0; at < size; at += sizeof(double), json->points++) {
        for (uint32_t slot = 0; slot < json->packer.slots; slot++)
            memcpy(&json->entries[entries[slot]], json->lists[entries[slot]].bytes + at, sizeof(double));
        if (!gm_packer_add(&json->packer, json->stage.source, json->entries, err))
            return false;
    }
    forget_columns(json, COLUMNS);
    return gm_source_count_filler(json->stage.source, 1 - (int64_t)(size / sizeof(double)), err);
}

static bool end_object(json_reader *json, gm_error *err)
{
    if (json->laid_out == 0 && !gm_columns_have_position(&json->columns)) {
        char keys[160];
        gm_columns_list(&json->columns, keys, sizeof keys);
        return gm_fail(err, GM_BAD_INPUT, "an object lacks \"x\", \"y\" or \"z\" among its keys (%s); %s",
                       keys, forms_hint);
    }
    json->has_bare_point = json->depth == 0 && !json->has_lists;
    return json->has_lists ? end_columns(json, err) : add_point(json, err);
}

static bool close_bracket(json_reader *json, gm_error *err)
{
    switch (json->open[json->depth--]) {
    case UNKNOWN:
        return json->open[json->depth] != LIST || refuse_shape("a point is an empty list", err);
    case ROW:
        return end_row(json, err);
    case OBJECT:
        return end_object(json, err);
    case HOLDER:
        /* Or the next holder would pass for one more of this one's points. */
        if (json->form == OBJECTS)
            forget_columns(json, OBJECTS);
        return true;
    default:
        return true;
    }
}

static void open_bracket(json_reader *json, content inside)
{
    json->open[++json->depth] = inside;
    if (inside == NAMES) {
        forget_columns(json, ROWS);
        json->rows_are_named = true;
    } else if (inside == OBJECT) {
        if (json->form != OBJECTS)
            forget_columns(json, OBJECTS);
        clear_entries(json);
    }
}

/* Settles what an array holds by its first item. */
static void settle_array(json_reader *json, const gm_json_token *token)
{
    double number;
    if (token->kind == GM_JSON_ARRAY || token->kind == GM_JSON_OBJECT) {
        json->open[json->depth] = LIST;
    } else if (token->kind == GM_JSON_STRING && !number_of(token, &number) && json->form == NO_FORM &&
               json->open[json->depth - 1] != HOLDER && json->stage.source->given.count == 0) {
        json->depth--;
        open_bracket(json, NAMES);
    } else {
        json->open[json->depth] = ROW;
        start_row(json);
    }
}

static bool take_token(json_reader *json, const gm_json_token *token, gm_error *err)
{
    if (token->kind == GM_JSON_CLOSE)
        return close_bracket(json, err);
    if (token->kind == GM_JSON_KEY) {
        if (json->open[json->depth] == COLUMN) /* The closing quote parts a key from the next. */
            json->indexes[json->entry] =
                crc32_z(json->indexes[json->entry], token->text.at, gm_left(&token->text) + 1);
        else
            gm_column_rename(&json->key, token->text);
        return true;
    }
    if (json->open[json->depth] == UNKNOWN)
        settle_array(json, token);
    bool opens = token->kind == GM_JSON_ARRAY || token->kind == GM_JSON_OBJECT;
    content inside = SKIPPED;
    switch (json->open[json->depth]) {
    case ROW:
        return add_to_row(json, token, err);
    case COLUMN:
        return add_to_column(json, token, err);
    case NAMES:
        if (opens || (token->kind != GM_JSON_STRING && json->open[json->depth - 1] != HOLDER))
            return refuse_shape("a row starts with a word", err);
        json->rows_are_named = token->kind == GM_JSON_STRING;
        return add_column(json, token->text, err);
    case DOCUMENTS:
    case LIST:
        if (!opens)
            return refuse_shape("a lone value stands where a point was expected", err);
        json->documents += json->depth == 0;
        inside = token->kind == GM_JSON_ARRAY ? UNKNOWN : OBJECT;
        break;
    case OBJECT:
    case HOLDER:
        if (!add_member(json, token, &inside, err))
            return false;
        break;
    default:
        break;
    }
    if (opens)
        open_bracket(json, inside);
    return true;
}

static bool finish(json_reader *json, gm_error *err)
{
    gm_source *source = json->stage.source;
    if (json->documents == 0)
        return refuse_shape("the body is empty", err);
    if (json->points == 1 && json->lone_row > GM_MAX(LONGEST_LONE_ROW, source->given.count))
        return refuse_shape("a flat list of numbers could be one point or several", err);
    if (json->points == 0 && json->rows_are_named && !gm_columns_have_position(&json->columns))
        return refuse_shape("there are words, but no points", err);
    size_t width =
        json->form == ROWS && !json->rows_are_named && !source->given.count ? json->columns.count : 0;
    if (json->points == 3 && (width == 5 || width > 7))
        gm_warn(source->input.warnings,
                "the 3 lists were read as 3 points; if they are all x, all y and all z, "
                "send {\"x\":[...],\"y\":[...],\"z\":[...]}");
    if (json->documents == 1 && json->has_bare_point)
        warn_of_options(json);
    if (json->points == 0)
        gm_source_note_variant(source, "no points");
    return gm_packer_flush(&json->packer, source, err);
}

static bool read_json(gm_stage *stage, gm_cursor *in, gm_error *err)
{
    json_reader *json = (json_reader *)stage;
    if (gm_offset(in) == 0)
        gm_skip_byte_order_mark(in);
    gm_json_token token = {0};
    while (gm_json_next(&json->tokens, in, &token, err)) {
        if (token.kind == GM_JSON_NONE)
            return !in->last || finish(json, err);
        if (!take_token(json, &token, err))
            break;
    }
    return err->status == GM_BAD_INPUT && gm_fail_at(err, "line %" PRIu64 ", byte %" PRIu64,
                                                     json->tokens.line_ends + 1, json->tokens.offset);
}

static void close_json(gm_stage *stage)
{
    json_reader *json = (json_reader *)stage;
    free_lists(json);
    gm_buffer_free(&json->packer.records);
}

const gm_format gm_json_format = {.name = "json",
                                  .title = "JSON",
                                  .size = sizeof(json_reader),
                                  .detect = gm_json_detect,
                                  .read = read_json,
                                  .close = close_json};
