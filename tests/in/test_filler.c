/* Input that holds no points is passed over or refused, and long reading can be cancelled. */
#include "proto/in/source.h"
#include "tests/in/expect.h"

#define PLY "ply\nformat ascii 1.0\nelement vertex 1\nproperty int x\nproperty int y\nproperty int z\n"
#define PART "--B\r\nContent-Disposition: form-data; filename=a\r\n\r\n"
#define BYTES(text) text, sizeof(text) - 1

enum { REPEATS = 2 * GM_MOST_FILLER };

/* "1,2,3\n" in a zstd frame of one raw block. */
static const char zstd_point[] = "\x28\xb5\x2f\xfd\x20\x06\x31\0\0"
                                 "1,2,3\n";
static const char too_much[] = "hold no point";

typedef struct {
    const char *head;
    size_t head_size;
    const char *filler;
    size_t filler_size;
    const char *tail;
    const char *refusal; /* A part of the error; NULL if the body is read. */
} padded_body;

static const padded_body bodies[] = {
    /* That these pass the limit on filler shows that they are not parsed as rows. */
    {BYTES("1,2,3\n"), BYTES("\n"), "4,5,6\n", NULL},
    {BYTES("1,2,3\n"), BYTES(" \t\r\n"), "4,5,6\n", NULL},
    {BYTES("1,2,3\n"), BYTES(",,\r"), "4,5,6\n", NULL},
    {BYTES("1,2,3\n"), BYTES("# a few words\n"), "4,5,6\n", NULL},
    {BYTES("1 2 3\n"), BYTES("#7 8 9\n"), "4 5 6\n", NULL},
    {BYTES("FIELDS x y z\nPOINTS 2\nDATA ascii\n1 2 3\n"), BYTES("\n"), "4 5 6\n", NULL},
    /* Lines are still counted. */
    {BYTES("1,2,3\n"), BYTES("\r\n#\n\r"), "4,5,six\n", "line 600002:"},
    {BYTES(PLY "end_header\n"), BYTES(" \r\n"), "4 5 six\n", "line 200008:"},
    /* Points pay for filler. */
    {BYTES(""), BYTES("x,y,z\n1,2,3\n"), "", NULL},
    {BYTES(""), BYTES("{\"points\":[[1,2,3]]}\n"), "", NULL},

    {BYTES("1,2,3\n"), BYTES("x,y,z\n"), "", too_much},
    {BYTES("1,2,3\n"), BYTES("a,b,c\n"), "", too_much},
    {BYTES(""), BYTES("{\"points\":[]}\n"), "", too_much},
    {BYTES(""), BYTES("{\"x\":[],\"y\":[],\"z\":[]}\n"), "", too_much},
    {BYTES(PLY), BYTES("\n"), "end_header\n1 2 3\n", too_much},
    {BYTES("# .PCD\n"), BYTES("#\n"), "", too_much},
    {BYTES("--B\r\n"), BYTES("a\r\n"), "", too_much},
    {BYTES(""), BYTES("--B\r\n\r\n\r\n"), PART "1,2,3\n\r\n--B--\r\n", "more than 10000 parts"},
    {BYTES(zstd_point), BYTES("\x28\xb5\x2f\xfd\x20\0\1\0\0"), "", "next to nothing"},
    {BYTES(""), BYTES("\x1f\x8b\x08\0\0\0\0\0\0\3\3\0\0\0\0\0\0\0\0\0"), "", "next to nothing"},
    {BYTES(""), BYTES(zstd_point), "", NULL},
};

static gm_buffer bytes_of(const padded_body *test)
{
    gm_buffer body = {0};
    gm_error err;
    bool ok = gm_buffer_append(&body, test->head, test->head_size, &err);
    for (size_t i = 0; ok && i < REPEATS; i++)
        ok = gm_buffer_append(&body, test->filler, test->filler_size, &err);
    ck_assert(ok && gm_buffer_append(&body, test->tail, strlen(test->tail), &err));
    return body;
}

START_TEST(filler_is_passed_over_or_refused)
{
    const padded_body *test = &bodies[_i];
    gm_buffer body = bytes_of(test);
    gm_input input = {.content_type = "multipart/form-data; boundary=B"};
    const size_t pieces[] = {body.size, 4099};
    for (size_t i = 0; i < GM_COUNT_OF(pieces); i++) {
        reading result;
        read_in_pieces(&result, input, body.bytes, body.size, pieces[i]);
        ck_assert_msg(test->refusal ? strstr(result.error.detail, test->refusal) != NULL
                                    : count_points(&result) >= 2,
                      "got '%s'", result.error.detail);
        ck_assert_int_eq(result.error.status, test->refusal ? GM_BAD_INPUT : GM_OK);
        free_reading(&result);
    }
    gm_buffer_free(&body);
}
END_TEST

/* Each is long work within one call: expanding, rows, and columns that wait for one another. */
static const padded_body long_bodies[] = {
    {BYTES(""), BYTES(zstd_point), "", NULL},
    {BYTES(""), BYTES("1,2,3\n4,5,6\n"), "", NULL},
    {BYTES(""), BYTES("{\"x\":[1],\"y\":[2],\"z\":[3]}\n"), "", NULL},
};

static bool take_any_layout(GM_UNUSED gm_sink *sink, GM_UNUSED const gm_layout *layout,
                            GM_UNUSED gm_error *err)
{
    return true;
}

static bool hang_up(GM_UNUSED gm_sink *sink, GM_UNUSED const void *bytes, GM_UNUSED size_t size,
                    gm_error *err)
{
    ck_assert_msg(gm_may_go_on(err), "records came after the request was cancelled");
    gm_share_cancel(gm_share_current());
    return true;
}

START_TEST(a_call_ends_once_it_is_cancelled)
{
    gm_buffer body = bytes_of(&long_bodies[_i]);
    gm_share share = {0};
    gm_share_enter(&share);
    gm_sink sink = {.describe = take_any_layout, .write = hang_up};
    gm_warnings warnings = {0};
    gm_error err = {0};
    gm_reader *reader = gm_reader_open(
        &(gm_input){.sink = &sink, .warnings = &warnings, .max_bytes = UINT32_MAX, .max_points = UINT32_MAX},
        &err);
    ck_assert(reader && !gm_reader_feed(reader, body.bytes, body.size, &err));
    ck_assert_int_eq(err.status, GM_UNAVAILABLE);
    gm_reader_close(reader);
    gm_share_enter(NULL);
    gm_buffer_free(&body);
}
END_TEST

Suite *test_suite(void)
{
    TCase *cases = tcase_create("filler");
    tcase_set_timeout(cases, 120);
    ADD_TABLE(cases, filler_is_passed_over_or_refused, bodies);
    ADD_TABLE(cases, a_call_ends_once_it_is_cancelled, long_bodies);
    Suite *suite = suite_create("filler");
    suite_add_tcase(suite, cases);
    return suite;
}
