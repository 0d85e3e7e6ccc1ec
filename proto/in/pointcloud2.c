/* proto/in/pointcloud2.c: a serialised sensor_msgs/PointCloud2, from ROS 2 (CDR) or ROS 1. */
#include <inttypes.h>

#include "proto/in/formats.h"
#include "proto/in/ros_message.h"

typedef struct {
    gm_ros_message ros;
    uint64_t height, width, fields, point_step, row_step, data_size, data_at;
} message;

typedef struct {
    gm_stage stage;
    gm_columns columns;
    message header;
    uint64_t row, written; /* Bytes of that row. */
} message_reader;

static void take_field(message *m, gm_columns *columns)
{
    static const uint8_t types[] = {GM_ABSENT, GM_I8,  GM_U8,  GM_I16, GM_U16, GM_I32,
                                    GM_U32,    GM_F32, GM_F64, GM_I64, GM_U64, GM_U8};
    gm_cursor name = gm_ros_string(&m->ros);
    gm_field field = {.offset = (uint32_t)gm_ros_number(&m->ros, 4)};
    uint64_t datatype = gm_ros_number(&m->ros, 1);
    gm_ros_number(&m->ros, 4); /* Its count: only the first item is used. */
    field.type = datatype < GM_COUNT_OF(types) ? types[datatype] : GM_ABSENT;
    gm_error too_many;
    if (columns && field.type)
        gm_columns_add(columns, name, field, &too_many);
}

static message parse_message(gm_cursor head, const gm_ros_form *form, gm_columns *columns)
{
    message m = {.ros = gm_ros_open(head, form)};
    m.height = gm_ros_number(&m.ros, 4);
    m.width = gm_ros_number(&m.ros, 4);
    m.fields = gm_ros_number(&m.ros, 4);
    m.ros.unsound |= m.fields > GM_MAX_COLUMNS;
    for (uint64_t i = 0; i < m.fields && !m.ros.cut && !m.ros.unsound; i++)
        take_field(&m, columns);
    uint64_t big_endian = gm_ros_number(&m.ros, 1);
    for (size_t i = 0; columns && i < columns->count; i++)
        columns->items[i].field.big_endian = big_endian;
    m.point_step = gm_ros_number(&m.ros, 4);
    m.row_step = gm_ros_number(&m.ros, 4);
    m.data_size = gm_ros_number(&m.ros, 4);
    m.data_at = gm_offset(&m.ros.in);
    m.ros.unsound |= big_endian > 1;
    return m;
}

static gm_match judge(const message *m)
{
    bool marked = m->ros.form->cdr && !m->ros.form->big_endian;
    if (m->ros.unsound)
        return GM_NO_MATCH;
    if (m->ros.cut)
        return m->ros.evidence >= 2 || marked ? GM_LIKELY : GM_NO_MATCH;
    if (m->ros.evidence >= 2)
        return GM_SURE;
    bool is_empty = m->data_size == 0 && gm_left(&m->ros.in) <= 4 && m->ros.in.last;
    return is_empty && (marked || m->ros.evidence) ? GM_LIKELY : GM_NO_MATCH;
}

static gm_match find_form(gm_cursor head, const gm_ros_form **form)
{
    gm_match best = GM_NO_MATCH;
    for (size_t i = 0; i < GM_ROS_FORMS; i++) {
        message m = parse_message(head, &gm_ros_forms[i], NULL);
        if (judge(&m) > best) {
            best = judge(&m);
            *form = m.ros.form;
        }
    }
    return best;
}

static gm_match detect_message(gm_cursor head)
{
    const gm_ros_form *form;
    return find_form(head, &form);
}

/* Publishers often leave row_step or the cloud's size unset, so the size of the data has the last word. */
static bool settle_rows(message *m, gm_warnings *warnings, gm_error *err)
{
    gm_u128 packed_row = (gm_u128)m->width * m->point_step, packed = packed_row * m->height;
    if (packed == 0 && m->data_size % m->point_step == 0) {
        m->width = m->data_size / m->point_step;
        m->height = 1;
        return true;
    }
    if (packed == m->data_size ||
        (packed && packed < m->data_size && (m->height == 1 || m->row_step == packed_row))) {
        if (m->data_size - packed >= m->point_step && m->row_step != m->data_size)
            gm_warn(warnings,
                    "the PointCloud2 has more data than width times height points; the rest was not read");
        m->width *= m->height;
        m->height = 1;
        return true;
    }
    if (packed && m->row_step > packed_row &&
        (gm_u128)(m->height - 1) * m->row_step + packed_row <= m->data_size)
        return true;
    return gm_fail(err, GM_BAD_INPUT,
                   "byte %" PRIu64 ": %" PRIu64 " bytes of data do not fit height %" PRIu64 ", width %" PRIu64
                   ", point_step %" PRIu64 " and row_step %" PRIu64
                   "; correct them where the message is made",
                   m->data_at - 4, m->data_size, m->height, m->width, m->point_step, m->row_step);
}

static bool start(message_reader *reader, gm_cursor *in, gm_error *err)
{
    gm_source *source = reader->stage.source;
    const gm_ros_form *form = NULL;
    if (find_form(gm_head_of(in), &form) == GM_NO_MATCH)
        return gm_fail(
            err, GM_BAD_INPUT,
            "byte 0: expected a sensor_msgs/PointCloud2 as ROS 1 or ROS 2 serialises it; for its data "
            "alone, give `fields` and `stride`");
    message *m = &reader->header;
    *m = parse_message(gm_head_of(in), form, &reader->columns);
    if (m->ros.cut)
        return gm_fail(err, GM_BAD_INPUT,
                       "cut off at byte %" PRIu64 ", before the data; send the whole message",
                       m->ros.in.end_offset);
    gm_source_note_variant(source, "%s", form->name);
    gm_source_ignore_fields(source, "a PointCloud2");
    if (m->data_size == 0 && m->width * m->height == 0) {
        m->height = 0;
        return true;
    }
    return gm_source_describe_columns(source, &reader->columns, m->point_step, err) &&
           settle_rows(m, source->input.warnings, err);
}

static bool read_message(gm_stage *stage, gm_cursor *in, gm_error *err)
{
    message_reader *reader = (message_reader *)stage;
    const message *m = &reader->header;
    if (!m->ros.form && !start(reader, in, err))
        return false;
    gm_padded_rows rows = {m->data_at, m->height, m->width, m->row_step};
    if (!gm_pass_rows(stage, in, rows, &reader->row, &reader->written, err))
        return false;
    if (reader->row == m->height &&
        gm_skip_to(in, m->data_at + m->data_size + 4)) /* is_dense, and CDR's padding. */
        gm_skip_rest(stage, in);
    return true;
}

const gm_format gm_pointcloud2_format = {.name = "pointcloud2",
                                         .title = "PointCloud2",
                                         .size = sizeof(message_reader),
                                         .detect = detect_message,
                                         .read = read_message};
