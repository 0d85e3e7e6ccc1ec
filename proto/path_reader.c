/* The JSON has one shape, so it is read in one pass. A tree would cost a node for each of 400,000 values. */
#include "proto/path_reader.h"

#include "proto/in/npy.h"
#include "proto/in/number.h"

#define EXAMPLE "{\"footprint\":[[0.4,0],[-0.3,0.3],[-0.3,-0.3]],\"paths\":[[[0,0,0],[1,0,0.2]]]}"

enum { LARGEST_JSON = 64 << 20 };

static bool check_counts(uint64_t paths, uint64_t poses, gm_error *err)
{
    return (paths <= GM_MOST_PATHS && poses <= GM_MOST_POSES) ||
           gm_fail(err, GM_TOO_LARGE,
                   "a check takes at most %d paths, with %d poses in all; send fewer at a time",
                   GM_MOST_PATHS, GM_MOST_POSES);
}

static bool accept(gm_cursor *in, char symbol)
{
    gm_skip_spaces(in);
    bool found = in->at < in->end && *in->at == (uint8_t)symbol;
    in->at += found;
    return found;
}

static bool refuse(const gm_cursor *in, const char *wanted, gm_error *err)
{
    if (in->at == in->end)
        return gm_fail(err, GM_BAD_INPUT, "the JSON is cut off where %s was expected", wanted);
    return gm_fail(err, GM_BAD_INPUT, "expected %s at byte %ju, not '%.*s'", wanted, (uintmax_t)gm_offset(in),
                   (int)GM_MIN(gm_left(in), 24), (const char *)in->at);
}

static bool read_numbers(gm_cursor *in, double *numbers, size_t count, const char *form, gm_error *err)
{
    gm_skip_spaces(in);
    gm_cursor at = *in;
    for (size_t i = 0; i < count; i++) {
        if (!accept(&at, i ? ',' : '['))
            return refuse(in, form, err);
        gm_skip_spaces(&at);
        if (!(at.at = gm_scan_number(at.at, at.end, '.', &numbers[i])) || !isfinite(numbers[i]))
            return refuse(in, form, err);
    }
    if (!accept(&at, ']'))
        return refuse(in, form, err);
    *in = at;
    return true;
}

typedef bool item_reader(gm_path_reader *reader, gm_cursor *in, size_t index, gm_error *err);

static bool read_list(gm_path_reader *reader, gm_cursor *in, const char *what, item_reader *read,
                      gm_error *err)
{
    if (!accept(in, '['))
        return refuse(in, what, err);
    if (accept(in, ']'))
        return true;
    for (size_t index = 0; read(reader, in, index, err); index++)
        if (!accept(in, ','))
            return accept(in, ']') || refuse(in, "',' or ']'", err);
    return false;
}

static bool read_corner(gm_path_reader *reader, gm_cursor *in, size_t index, gm_error *err)
{
    double xy[2];
    if (index > GM_MOST_CORNERS)
        return gm_fail(err, GM_BAD_INPUT, "a footprint has at most %d corners", GM_MOST_CORNERS);
    if (!read_numbers(in, xy, 2, "[X,Y] with finite numbers", err))
        return gm_fail_at(err, "the footprint's corner %zu", index);
    reader->paths.footprint.corners[reader->paths.footprint.count++] = (gm_xy){xy[0], xy[1]};
    return true;
}

static bool read_pose(gm_path_reader *reader, gm_cursor *in, size_t index, gm_error *err)
{
    gm_buffer *poses = &reader->poses;
    if (!check_counts(0, poses->size / sizeof(double[3]) + 1, err) ||
        !gm_buffer_reserve(poses, sizeof(double[3]), err))
        return false;
    if (!read_numbers(in, (double *)(poses->bytes + poses->size), 3, "[X,Y,YAW] with finite numbers", err))
        return gm_fail_at(err, "path %u, pose %zu", reader->paths.count, index);
    poses->size += sizeof(double[3]);
    return true;
}

static bool mark_start(gm_path_reader *reader, gm_error *err)
{
    uint32_t start = (uint32_t)(reader->poses.size / sizeof(double[3]));
    return gm_buffer_append(&reader->starts, &start, sizeof start, err);
}

static bool read_path(gm_path_reader *reader, gm_cursor *in, size_t index, gm_error *err)
{
    bool ok = check_counts(index + 1, 0, err) && read_list(reader, in, "a list of poses", read_pose, err) &&
              mark_start(reader, err);
    reader->paths.count++;
    return ok;
}

static bool read_member(gm_path_reader *reader, gm_cursor *in, bool *has_footprint, gm_error *err)
{
    gm_skip_spaces(in);
    bool is_paths = !reader->starts.size && gm_take(in, "\"paths\"");
    if (!is_paths && (*has_footprint || !gm_take(in, "\"footprint\"")))
        return refuse(in, "the keys \"footprint\" and \"paths\", each once,", err);
    if (!accept(in, ':'))
        return refuse(in, "':'", err);
    *has_footprint |= !is_paths;
    return is_paths ? mark_start(reader, err) && read_list(reader, in, "a list of paths", read_path, err)
                    : read_list(reader, in, "the footprint's list of corners", read_corner, err);
}

static bool read_json(gm_path_reader *reader, bool *has_footprint, gm_error *err)
{
    if (!reader->text.size)
        return gm_fail(err, GM_BAD_INPUT, "the body is empty; send paths, as in %s", EXAMPLE);
    gm_cursor in = gm_span(reader->text.bytes, reader->text.bytes + reader->text.size);
    gm_skip_byte_order_mark(&in);
    if (!accept(&in, '{'))
        return gm_fail(err, GM_BAD_INPUT, "expected an NPY array, or JSON such as %s", EXAMPLE);
    do {
        if (!read_member(reader, &in, has_footprint, err))
            return false;
    } while (accept(&in, ','));
    if (!accept(&in, '}'))
        return refuse(&in, "',' or '}'", err);
    gm_skip_spaces(&in);
    if (gm_left(&in))
        return refuse(&in, "the body's end", err);
    reader->paths.poses = reader->poses.bytes;
    reader->paths.starts = (const uint32_t *)reader->starts.bytes;
    return reader->starts.size || gm_fail(err, GM_BAD_INPUT, "the body has no \"paths\", as in %s", EXAMPLE);
}

static bool take_items(gm_path_reader *reader, const uint8_t *bytes, size_t size, gm_error *err)
{
    if (size > reader->array_size - reader->filled)
        return gm_fail(err, GM_BAD_INPUT, "more bytes follow the array of paths; send one array");
    memcpy(reader->array + reader->filled, bytes, size);
    reader->filled += size;
    return true;
}

static bool start_array(gm_path_reader *reader, const gm_npy_array *array, gm_error *err)
{
    if (array->dimensions != 3 || array->last != 3)
        return gm_fail(err, GM_BAD_INPUT,
                       "an array of paths has the shape (paths, poses, 3), for x, y and yaw");
    if ((array->item.type != GM_F32 && array->item.type != GM_F64) || array->item.big_endian ||
        array->fortran)
        return gm_fail(err, GM_BAD_INPUT,
                       "an array of paths holds little-endian float32 or float64 in C order; save "
                       "numpy.ascontiguousarray(paths, 'float64')");
    if (!check_counts(array->first, array->items / 3, err) || !gm_task_start(reader->task, err))
        return false;
    gm_paths *paths = &reader->paths;
    paths->count = (uint32_t)array->first;
    paths->length = paths->count ? (uint32_t)(array->items / 3 / paths->count) : 0;
    paths->is_float32 = array->item.type == GM_F32;
    reader->array_size = array->items * gm_type_size(array->item.type);
    paths->poses = reader->array = gm_alloc_host(reader->task->queue, GM_MAX(reader->array_size, (size_t)1));
    return gm_queue_check(reader->task->queue, err) &&
           take_items(reader, reader->text.bytes + array->data_at, reader->text.size - array->data_at, err);
}

bool gm_path_reader_feed(gm_path_reader *reader, const uint8_t *bytes, size_t size, gm_error *err)
{
    gm_buffer *text = &reader->text;
    if (reader->array)
        return take_items(reader, bytes, size, err);
    if (text->size + size > LARGEST_JSON)
        return gm_fail(err, GM_TOO_LARGE, "this route takes at most %d MiB of JSON", LARGEST_JSON >> 20);
    if (!size || !gm_buffer_append(text, bytes, size, err))
        return !size;
    gm_cursor head = gm_span(text->bytes, text->bytes + text->size);
    gm_npy_array array;
    reader->is_array = gm_is_npy(head);
    return !reader->is_array ||
           (gm_npy_read_header(head, &array, err) && (!array.data_at || start_array(reader, &array, err)));
}

static bool parse_footprint(const char *text, gm_footprint *footprint, gm_error *err)
{
    double numbers[2 * GM_COUNT_OF(footprint->corners)];
    size_t count;
    if (!gm_parse_list(text, numbers, GM_COUNT_OF(numbers), &count, err))
        return gm_fail_at(err, "footprint");
    footprint->count = count / 2;
    memcpy(footprint->corners, numbers, footprint->count * sizeof(gm_xy));
    return count % 2 == 0 ||
           gm_fail(err, GM_BAD_INPUT, "footprint has %zu numbers, and must have pairs: X,Y,X,Y,...", count);
}

bool gm_path_reader_finish(gm_path_reader *reader, const char *footprint, gm_error *err)
{
    bool has_footprint = false;
    if (reader->is_array && (!reader->array || reader->filled < reader->array_size))
        return gm_fail(err, GM_BAD_INPUT,
                       "the array of paths is cut off; with curl, send it by --data-binary");
    if (!reader->is_array && !read_json(reader, &has_footprint, err))
        return false;
    if (has_footprint == (footprint != NULL))
        return gm_fail(
            err, GM_BAD_INPUT,
            "give the footprint once: as \"footprint\" in the JSON, or as footprint=X,Y,X,Y,... in "
            "the query");
    return !footprint || parse_footprint(footprint, &reader->paths.footprint, err);
}

void gm_path_reader_free(gm_path_reader *reader)
{
    gm_buffer_free(&reader->text);
    gm_buffer_free(&reader->poses);
    gm_buffer_free(&reader->starts);
}
