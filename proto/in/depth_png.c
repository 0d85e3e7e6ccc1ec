/* proto/in/depth_png.c: a depth image as a PNG of 16-bit grey. */
#include <png.h>

#include "proto/in/formats.h"
#include "proto/in/image.h"

static const char signature[] = "\x89PNG\r\n\x1a\n";

typedef struct {
    gm_stage stage;
    png_structp png;
    png_infop info;
    gm_buffer rows;
    /* Only while libpng runs. */
    gm_cursor *in;
    gm_error *err;
} png_reader;

static gm_match detect_png(gm_cursor head)
{
    return gm_starts_with(head, signature) && gm_contains(head, "IHDR") ? GM_SURE : GM_NO_MATCH;
}

static void fail(png_structp png, png_const_charp message)
{
    const png_reader *reader = png_get_error_ptr(png);
    gm_fail(reader->err, GM_BAD_INPUT, "byte %ju: %s; check that the file is whole and sound",
            (uintmax_t)gm_offset(reader->in), message);
    png_longjmp(png, 1);
}

static void pass_over_warning(GM_UNUSED png_structp png, GM_UNUSED png_const_charp message)
{
}

static void give_bytes(png_structp png, png_bytep to, size_t size)
{
    gm_cursor *in = ((png_reader *)png_get_io_ptr(png))->in;
    if (size > gm_left(in)) {
        in->at = in->end;
        png_error(png, "cut off");
    }
    memcpy(to, in->at, size);
    in->at += size;
}

/* An interlaced image has no whole row until its last pass, so all its rows are held. */
static bool read_pixels(png_reader *reader, gm_error *err)
{
    gm_source *source = reader->stage.source;
    png_structp png = reader->png;
    png_read_info(png, reader->info);
    size_t width = png_get_image_width(png, reader->info), height = png_get_image_height(png, reader->info);
    int bits = png_get_bit_depth(png, reader->info), kind = png_get_color_type(png, reader->info);
    if (bits != 16 || kind != PNG_COLOR_TYPE_GRAY)
        return gm_fail(err, GM_BAD_INPUT,
                       "a depth image is 16-bit grey, and this is %d-bit %s; send the camera's depths, not a "
                       "picture of them",
                       bits,
                       kind & PNG_COLOR_MASK_COLOR ? "colour"
                       : kind                      ? "grey with alpha"
                                                   : "grey");
    int passes = png_set_interlace_handling(png);
    size_t row_size = 2 * width, spacing = passes > 1 ? row_size : 0;
    gm_source_note_variant(source, "%zux%zu pixels", width, height);
    gm_source_ignore_fields(source, "a PNG");
    if (!gm_describe_depths(source, (gm_field){.type = GM_U16, .big_endian = true}, width, height, err) ||
        !gm_source_expand(source, row_size * height, err) ||
        !gm_buffer_reserve(&reader->rows, spacing * (height - 1) + row_size, err))
        return false;
    for (int pass = 1; pass <= passes; pass++) {
        for (size_t row = 0; row < height; row++) {
            uint8_t *pixels = reader->rows.bytes + row * spacing;
            png_read_row(png, pixels, NULL);
            if (!gm_source_write(source, pixels, pass == passes ? row_size : 0, err))
                return false;
        }
    }
    png_read_end(png, NULL);
    return true;
}

static bool decode(png_reader *reader, gm_error *err)
{
    if (setjmp(png_jmpbuf(reader->png)))
        return false;
    png_set_read_fn(reader->png, reader, give_bytes);
    /* Text and colour profiles are not expanded, and no gamma is applied. */
    png_set_keep_unknown_chunks(reader->png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    return read_pixels(reader, err);
}

static bool read_png(gm_stage *stage, gm_cursor *in, gm_error *err)
{
    png_reader *reader = (png_reader *)stage;
    if (!gm_expects_image(stage->source))
        return gm_fail(err, GM_UNSUPPORTED,
                       "the body is a PNG picture, which is read only as a depth image, with "
                       "intrinsics=FX,FY,CX,CY; for a height raster, gdal_translate -of XYZ writes points");
    stage->holds_points = true;
    if (!in->last)
        return true;
    reader->in = in;
    reader->err = err;
    reader->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, reader, fail, pass_over_warning);
    reader->info = png_create_info_struct(reader->png);
    if (!reader->info)
        return gm_out_of_memory(err);
    if (!decode(reader, err))
        return false;
    gm_skip_rest(stage, in);
    return true;
}

static void close_png(gm_stage *stage)
{
    png_reader *reader = (png_reader *)stage;
    png_destroy_read_struct(&reader->png, &reader->info, NULL);
    gm_buffer_free(&reader->rows);
}

const gm_format gm_png_format = {.name = "png",
                                 .title = "PNG",
                                 .size = sizeof(png_reader),
                                 .detect = detect_png,
                                 .read = read_png,
                                 .close = close_png};
