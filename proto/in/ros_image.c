/* proto/in/ros_image.c: a depth image as a serialised sensor_msgs/Image. */
#include <inttypes.h>

#include "proto/in/formats.h"
#include "proto/in/image.h"
#include "proto/in/ros_message.h"

static const struct {
    const char *name;
    gm_type type;
} encodings[] = {{"16UC1", GM_U16}, {"mono16", GM_U16}, {"32FC1", GM_F32}, {"64FC1", GM_F64}};

typedef struct {
    gm_ros_message ros;
    gm_cursor encoding; /* Lies in the first cursor. */
    uint64_t height, width, big_endian, step, data_size, data_at;
} image_header;

typedef struct {
    gm_stage stage;
    image_header header;
    uint64_t row, written; /* Bytes of that row. */
} image_reader;

static image_header parse_header(gm_cursor head, const gm_ros_form *form)
{
    image_header image = {.ros = gm_ros_open(head, form)};
    image.height = gm_ros_number(&image.ros, 4);
    image.width = gm_ros_number(&image.ros, 4);
    image.encoding = gm_ros_string(&image.ros);
    image.big_endian = gm_ros_number(&image.ros, 1);
    image.step = gm_ros_number(&image.ros, 4);
    image.data_size = gm_ros_number(&image.ros, 4);
    image.data_at = gm_offset(&image.ros.in);
    return image;
}

static gm_type type_of(const image_header *image)
{
    for (size_t i = 0; i < GM_COUNT_OF(encodings); i++)
        if (gm_equals(image->encoding, encodings[i].name))
            return encodings[i].type;
    return GM_ABSENT;
}

/* An encoding of depths is proof enough. Any other needs sizes that agree. */
static bool find_header(gm_cursor head, image_header *image)
{
    for (size_t i = 0; i < GM_ROS_FORMS; i++) {
        *image = parse_header(head, &gm_ros_forms[i]);
        bool sizes_agree = image->width && image->step >= image->width && image->data_size &&
                           image->data_size == image->height * image->step;
        if (type_of(image) || (gm_left(&image->encoding) >= 4 && image->big_endian <= 1 && sizes_agree))
            return true;
    }
    return false;
}

static gm_match detect_image(gm_cursor head)
{
    image_header image;
    return find_header(head, &image) ? GM_SURE : GM_NO_MATCH;
}

static bool start(image_reader *reader, gm_cursor *in, gm_error *err)
{
    gm_source *source = reader->stage.source;
    image_header *image = &reader->header;
    if (!find_header(gm_head_of(in), image))
        return gm_fail(err, GM_BAD_INPUT,
                       "byte 0: expected a sensor_msgs/Image as ROS 1 or ROS 2 serialises it; for its data "
                       "alone, give `fields` and `width`");
    if (!gm_expects_image(source))
        return gm_fail(err, GM_BAD_INPUT,
                       "a sensor_msgs/Image is read only as a depth image, with intrinsics=FX,FY,CX,CY; they "
                       "are P[0], P[5], P[2] and P[6] of its CameraInfo");
    gm_field depth = {.type = (uint8_t)type_of(image), .big_endian = image->big_endian != 0};
    if (!depth.type)
        return gm_fail(err, GM_BAD_INPUT, "the encoding is %.*s, and a depth image's is 16UC1 or 32FC1",
                       GM_QUOTED(image->encoding));
    if (image->ros.cut)
        return gm_fail(err, GM_BAD_INPUT,
                       "cut off at byte %" PRIu64 ", before the data; send the whole message",
                       image->ros.in.end_offset);
    /* Some publishers leave the step unset. */
    uint64_t packed = image->width * gm_type_size(depth.type);
    image->step = image->step ? image->step : packed;
    if (image->step < packed || (gm_u128)image->height * image->step != image->data_size)
        return gm_fail(err, GM_BAD_INPUT,
                       "%" PRIu64 " bytes of data do not fit height %" PRIu64 ", width %" PRIu64
                       " and step %" PRIu64 " of %.*s; correct them where the message is made",
                       image->data_size, image->height, image->width, image->step,
                       GM_QUOTED(image->encoding));
    gm_source_note_variant(source, "%s, %" PRIu64 "x%" PRIu64 " pixels of %.*s", image->ros.form->name,
                           image->width, image->height, GM_QUOTED(image->encoding));
    gm_source_ignore_fields(source, "an Image");
    return gm_describe_depths(source, depth, image->width, image->height, err);
}

static bool read_image(gm_stage *stage, gm_cursor *in, gm_error *err)
{
    image_reader *reader = (image_reader *)stage;
    const image_header *image = &reader->header;
    if (!image->ros.form && !start(reader, in, err))
        return false;
    gm_padded_rows rows = {image->data_at, image->height, image->width, image->step};
    if (!gm_pass_rows(stage, in, rows, &reader->row, &reader->written, err))
        return false;
    if (reader->row == image->height && gm_skip_to(in, image->data_at + image->data_size))
        gm_skip_rest(stage, in);
    return true;
}

const gm_format gm_image_format = {.name = "image",
                                   .title = "Image",
                                   .size = sizeof(image_reader),
                                   .detect = detect_image,
                                   .read = read_image};
