#include "proto/in/image.h"

#include <inttypes.h>
#include <stdlib.h>

#include "proto/in/axes.h"

enum { WIDEST_POINT = 9, LIST_SIZE = 400 };

bool gm_check_image_size(const gm_source *source, uint64_t width, uint64_t height, gm_error *err)
{
    if (width > GM_MAX_IMAGE_SIDE || height > GM_MAX_IMAGE_SIDE)
        return gm_fail(err, GM_BAD_INPUT,
                       "with intrinsics the body is a depth image, which may have %d pixels a side, and this "
                       "is %" PRIu64 "x%" PRIu64,
                       GM_MAX_IMAGE_SIDE, width, height);
    return width * height <= source->input.max_points ||
           gm_fail(err, GM_TOO_LARGE,
                   "the image has %" PRIu64 "x%" PRIu64 " pixels, more than the limit of %" PRIu64
                   " points; shrink it, or raise max_points",
                   width, height, source->input.max_points);
}

/* A camera looks through about the middle of its image, unless that was cropped. */
static bool check_middle(const gm_source *source, uint64_t width, uint64_t height, gm_error *err)
{
    const gm_camera *camera = &source->input.options.camera;
    bool is_beside = camera->cx < -1 || camera->cx > (double)width;
    if (is_beside && width >= 3 && width <= WIDEST_POINT && height > 16 * width)
        return gm_fail(err, GM_BAD_INPUT,
                       "%" PRIu64 " rows of %" PRIu64
                       " numbers look like points, not like a depth image; send points without intrinsics",
                       height, width);
    if (is_beside || camera->cy < -1 || (height && camera->cy > (double)height) ||
        (width >= 64 && camera->cx >= 0.9 * (double)width))
        gm_warn(source->input.warnings,
                "intrinsics put the optical axis at %g,%g, near or past the edge of an image %" PRIu64
                " pixels wide; the order is FX,FY,CX,CY, and they must be scaled with the image",
                camera->cx, camera->cy, width);
    return true;
}

bool gm_describe_image(gm_source *source, gm_columns *columns, uint64_t stride, uint64_t width,
                       uint64_t height, gm_error *err)
{
    const gm_input_options *options = &source->input.options;
    const gm_column *found = gm_find_depth(columns);
    if (!found) {
        char list[LIST_SIZE];
        gm_columns_list(columns, list, sizeof list);
        return gm_fail(err, GM_BAD_INPUT,
                       "with intrinsics the body is a depth image, whose pixels need a field called depth, "
                       "and these have: %s; send points without intrinsics",
                       list);
    }
    if (!width)
        return gm_fail(err, GM_BAD_INPUT, "the depth image has no columns");
    if (!gm_check_image_size(source, width, height, err) || !check_middle(source, width, height, err))
        return false;
    gm_field *depth = &columns->items[found - columns->items].field;
    depth->scale = options->depth_scale != 0 ? options->depth_scale : depth->type >= GM_F16 ? 1 : 0.001;
    source->report.is_image = true;
    source->image_width = (uint32_t)width;
    bool described = gm_source_describe_columns(source, columns, stride, err);
    source->image_width = 0; /* A form's next part must be an image of its own. */
    return described;
}

bool gm_describe_depths(gm_source *source, gm_field depth, uint64_t width, uint64_t height, gm_error *err)
{
    gm_columns *columns = malloc(sizeof *columns);
    if (!columns)
        return gm_out_of_memory(err);
    columns->count = 0;
    bool described = gm_columns_add(columns, gm_span_of("depth"), depth, err) &&
                     gm_describe_image(source, columns, gm_type_size(depth.type), width, height, err);
    free(columns);
    return described;
}

bool gm_write_image_by_column(gm_source *source, const uint8_t *data, uint64_t height, size_t item_size,
                              gm_error *err)
{
    size_t width = source->layout.camera.width, stride = source->layout.stride;
    gm_buffer line = {0};
    bool written = !height || gm_buffer_reserve(&line, width * stride, err);
    for (size_t row = 0; written && row < height; row++) {
        for (size_t item = 0; item < stride / item_size; item++)
            for (size_t col = 0; col < width; col++)
                memcpy(line.bytes + col * stride + item * item_size,
                       data + ((item * width + col) * height + row) * item_size, item_size);
        written = gm_source_write(source, line.bytes, width * stride, err);
    }
    gm_buffer_free(&line);
    return written;
}
