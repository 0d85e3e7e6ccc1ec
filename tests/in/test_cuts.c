/* Every format, long enough to stream: whole in pieces of any size, and refused when it is cut short. */
#include <lzf.h>
#include <stdio.h>
#include <zlib.h>
#include <zstd.h>

#include "tests/in/expect.h"

enum { POINTS = 60, ROOM = 1 << 14 };

typedef struct {
    uint8_t bytes[ROOM];
    size_t size;
} file;

static float coordinate(size_t point, size_t axis)
{
    return (float)(3 * point + axis) - 50;
}

static void put(file *to, const void *bytes, size_t size)
{
    memcpy(to->bytes + to->size, bytes, size);
    to->size += size;
}

static void put_text(file *to, const char *text)
{
    put(to, text, strlen(text));
}

static void put_u32(file *to, uint32_t number)
{
    put(to, &number, sizeof number);
}

/* `before` is a few bytes before each point, such as a PLY list. */
static void put_floats(file *to, size_t first, size_t end, const char *before)
{
    for (size_t point = first; point < end; point++) {
        put_text(to, before);
        put(to, (float[]){coordinate(point, 0), coordinate(point, 1), coordinate(point, 2)}, 12);
    }
}

static void put_planes(file *to)
{
    for (size_t i = 0; i < 3 * POINTS; i++)
        put(to, &(float){coordinate(i % POINTS, i / POINTS)}, 4);
}

static void put_rows(file *to, const char *form)
{
    for (size_t point = 0; point < POINTS; point++)
        to->size += (size_t)snprintf((char *)to->bytes + to->size, ROOM - to->size, form,
                                     coordinate(point, 0), coordinate(point, 1), coordinate(point, 2));
}

static void make_pts(file *to)
{
    put_text(to, "60\r\n");
    put_rows(to, "%.30f %.30f %.0f\r\n");
}

static void make_json(file *to)
{
    put_text(to, "{\"points\":[");
    put_rows(to, "{\"x\":%g,\"y\":%e,\"z\":%g},");
    to->size--;
    put_text(to, "]}");
}

static void put_pcd_header(file *to, const char *data)
{
    put_text(to, "# .PCD\rFIELDS x y z\rSIZE 4 4 4\rTYPE F F F\rWIDTH 20\rHEIGHT 3\r");
    for (int i = 0; i < 30; i++)
        put_text(to, "# a remark\r");
    put_text(to, data);
}

static void make_pcd_ascii(file *to)
{
    put_pcd_header(to, "DATA ascii\r");
    put_rows(to, "%.30f %.30f %.0f\r");
}

static void make_pcd_binary(file *to)
{
    put_pcd_header(to, "DATA binary\r");
    put_floats(to, 0, POINTS, "");
}

static void make_pcd_compressed(file *to)
{
    file planes = {0};
    put_planes(&planes);
    put_pcd_header(to, "DATA binary_compressed\r");
    uint32_t size = lzf_compress(planes.bytes, (unsigned)planes.size, to->bytes + to->size + 8, ROOM / 2);
    put_u32(to, size);
    put_u32(to, (uint32_t)planes.size);
    to->size += size;
}

static void make_ply(file *to)
{
    put_text(to, "ply\r\nformat binary_little_endian 1.0\r\nelement camera 2\r\nproperty short a\r\n"
                 "element vertex 60\r\nproperty list uchar short near\r\n"
                 "property float x\r\nproperty float y\r\nproperty float z\r\nend_header\r\n\n\n\n\n");
    put_floats(to, 0, POINTS, "\2aabb");
}

static void put_npy_header(file *to, const char *order)
{
    put(to, "\x93NUMPY\1\0\x2c\1", 10);
    snprintf((char *)to->bytes + 10, 301, "{'descr': '<f4', 'fortran_order': %5s, 'shape': (60, 3), }%240s",
             order, "\n");
    to->size += 300;
}

static void make_npy(file *to)
{
    put_npy_header(to, "False");
    put_floats(to, 0, POINTS, "");
}

static void make_fortran_npy(file *to)
{
    put_npy_header(to, "True");
    put_planes(to);
}

/* ROS 1, in three rows with five bytes after each. */
static void make_message(file *to)
{
    put(to, (uint32_t[]){1, 2, 3, 0, 3, POINTS / 3, 3}, 28);
    for (uint32_t axis = 0; axis < 3; axis++) {
        put_u32(to, 1);
        put(to, &"xyz"[axis], 1);
        put_u32(to, 4 * axis);
        put(to, "\7\1\0\0\0", 5);
    }
    to->size++;
    put(to, (uint32_t[]){12, 245, 3 * 245}, 12);
    for (size_t row = 0; row < 3; row++) {
        put_floats(to, 20 * row, 20 * (row + 1), "");
        put_text(to, row < 2 ? "spare" : "spare\1");
    }
}

/* LAS 1.2, point format 0, with GeoTIFF keys and two spare bytes. */
static void make_las(file *to)
{
    static const uint16_t keys[] = {1, 1, 0, 1, 3072, 0, 1, 32633};
    put_text(to, "LASF");
    to->size = 24;
    put_text(to, "\1\2");
    to->size = 94;
    put(to, &(uint16_t){227}, 2);
    put(to, (uint32_t[]){227 + 54 + sizeof keys + 2, 1}, 8);
    put(to, "\0\x14\0", 3);
    put_u32(to, POINTS);
    to->size = 131;
    put(to, (double[]){0.5, 0.5, 0.5, 10, 10, 10}, 48);
    to->size = 227 + 2;
    put(to, "LASF_Projection", 16);
    put(to, (uint16_t[]){34735, sizeof keys}, 4);
    to->size += 32;
    put(to, keys, sizeof keys);
    to->size += 2;
    for (size_t i = 0; i < 3 * POINTS; i++) {
        put(to, &(int32_t){(int32_t)(2 * (coordinate(i / 3, i % 3) - 10))}, 4);
        to->size += i % 3 == 2 ? 8 : 0;
    }
}

static void make_deflate(file *to)
{
    file plain = {0};
    make_las(&plain);
    uLongf size = ROOM;
    ck_assert_int_eq(compress2(to->bytes, &size, plain.bytes, plain.size, 0), Z_OK);
    to->size = size;
}

/* Two frames, as cat joins them. */
static void make_zstd(file *to)
{
    file plain = {0};
    make_json(&plain);
    to->size = ZSTD_compress(to->bytes, ROOM, plain.bytes, 999, -9);
    to->size += ZSTD_compress(to->bytes + to->size, ROOM - to->size, plain.bytes + 999, plain.size - 999, -9);
}

static void make_utf16(file *to)
{
    file plain = {0};
    make_json(&plain);
    put_text(to, "\xff\xfe");
    for (size_t i = 0; i < plain.size; i++)
        put(to, &(uint16_t){plain.bytes[i]}, 2);
}

static void make_form(file *to)
{
    for (size_t half = 0; half < 2; half++) {
        put_text(to, "--edge\r\nContent-Disposition: form-data; name=\"f\"; filename=\"half.pcd\"\r\n\r\n"
                     "FIELDS x y z\nPOINTS 30\nDATA binary\n");
        put_floats(to, 30 * half, 30 * (half + 1), "");
        put_text(to, "\r\n");
    }
    put_text(to, "--edge--");
}

static const struct {
    void (*make)(file *to);
    const char *format;
    size_t spare; /* Bytes at the end that can be lost unseen: padding, or a last number's last digits. */
    const char *encoding;
} kinds[] = {
    {make_pts, "text", .spare = 4},
    {make_json, .format = "json"},
    {make_pcd_ascii, "pcd", .spare = 3},
    {make_pcd_binary, .format = "pcd"},
    {make_pcd_compressed, .format = "pcd"},
    {make_ply, .format = "ply"},
    {make_npy, .format = "npy"},
    {make_fortran_npy, .format = "npy"},
    {make_message, "pointcloud2", .spare = 6},
    {make_las, .format = "las"},
    {make_deflate, "las", .encoding = "deflate"},
    {make_zstd, .format = "json"},
    {make_utf16, .format = "json"},
    {make_form, .format = "pcd"},
};

static gm_input input_for(int kind)
{
    return (gm_input){.content_encoding = kinds[kind].encoding,
                      .content_type = "multipart/form-data; boundary=edge"};
}

START_TEST(every_cut_gives_the_same_points)
{
    file body = {0};
    reading result;
    kinds[_i].make(&body);
    read_every_way(&result, input_for(_i), body.bytes, body.size);
    ck_assert_msg(count_points(&result) == POINTS && !result.error.status, "%s", result.error.detail);
    ck_assert_str_eq(result.report.format, kinds[_i].format);
    ck_assert_uint_eq(result.warnings.count, 0);
    ck_assert_uint_eq(result.report.crs.epsg, strcmp(kinds[_i].format, "las") == 0 ? 32633 : 0);
    for (size_t i = 0; i < 3 * POINTS; i++)
        ck_assert_double_eq(point_at(&result, i / 3)[i % 3], coordinate(i / 3, i % 3));
    free_reading(&result);
}
END_TEST

START_TEST(every_shorter_body_is_refused)
{
    file body = {0};
    kinds[_i].make(&body);
    for (size_t size = 0; size < body.size - kinds[_i].spare; size++) {
        reading result;
        read_in_pieces(&result, input_for(_i), body.bytes, size, 97);
        if (result.error.status != GM_BAD_INPUT)
            ck_abort_msg("%zu of %zu bytes gave status %d", size, body.size, result.error.status);
        free_reading(&result);
    }
}
END_TEST

Suite *test_suite(void)
{
    TCase *cases = tcase_create("cuts");
    tcase_set_timeout(cases, 100);
    ADD_TABLE(cases, every_cut_gives_the_same_points, kinds);
    ADD_TABLE(cases, every_shorter_body_is_refused, kinds);
    Suite *suite = suite_create("cuts");
    suite_add_tcase(suite, cases);
    return suite;
}
