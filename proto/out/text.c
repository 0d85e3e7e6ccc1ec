/* text: each layer as a heat map with a legend, shrunk to fit a terminal. North is up. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "proto/out/formats.h"

static const char symbols[] = ".:-=+*#%@";
enum { LEVELS = sizeof symbols - 1, FRAME = 2 };

typedef struct {
    FILE *out;
    const gm_geometry *grid;
    const gm_colormap *colormap; /* NULL for plain text. */
    uint32_t columns;
    uint32_t across, down; /* The cells that one symbol stands for. */
    uint32_t repeat;       /* The characters that it takes. */
} page;

bool gm_settle_text(gm_output_options *options, gm_error *err)
{
    for (size_t i = 0; i < options->layers.count; i++)
        if (gm_is_true_color(options->layers.items[i].layer))
            return gm_fail(err, GM_BAD_INPUT, "the %s layer has no heat map: use format=png",
                           options->layers.items[i].name);
    return true;
}

/* A character is about twice as tall as it is wide. */
static void fit(page *self)
{
    uint32_t room = self->columns - FRAME, longest = GM_MAX(self->grid->width, self->grid->height);
    bool is_small = longest <= room / 2;
    self->across = (uint32_t)gm_divide_up(longest, room);
    self->down = is_small ? 1 : 2 * self->across;
    self->repeat = is_small ? 2 : 1;
}

/* Breaks lines between words. Warnings may quote a user's bytes, which must not steer the terminal. */
GM_PRINTF(2) static void paragraph(const page *self, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (char *at = text; *at; at++)
        if (*at < ' ' || *at > '~')
            *at = '?';
    for (const char *line = text; *line; line += strspn(line, " ")) {
        size_t length = strlen(line);
        if (length > self->columns) {
            const char *space = memrchr(line, ' ', self->columns + 1);
            length = space ? (size_t)(space - line) : self->columns;
        }
        fprintf(self->out, "%.*s\n", (int)length, line);
        line += length;
    }
}

static int level_of(gm_scale scale, double value)
{
    return GM_MIN((int)(gm_scale_position(scale, value) * LEVELS), LEVELS - 1);
}

static void put_symbol(const page *self, int level)
{
    if (!self->colormap) {
        fputc(symbols[level], self->out);
        return;
    }
    gm_color color = gm_color_at(self->colormap, (double)level / (LEVELS - 1));
    bool is_light = color.red + 2 * color.green > 384;
    fprintf(self->out, "\033[%d;48;2;%.0f;%.0f;%.0fm%c\033[0m", is_light ? 30 : 37, color.red, color.green,
            color.blue, symbols[level]);
}

/* The greatest, so that a pole does not vanish among the cells around it. `down` counts from the top. */
static double block_value(const page *self, const gm_band *band, uint32_t left, uint32_t down)
{
    const gm_geometry *grid = self->grid;
    uint32_t right = GM_MIN(left + self->across, grid->width),
             bottom = GM_MIN(down + self->down, grid->height);
    double greatest = gm_null();
    for (; down < bottom; down++) {
        const double *row = band->values + (size_t)(grid->height - 1 - down) * grid->width;
        for (uint32_t col = left; col < right; col++)
            if (gm_has_value(row[col], band->choice.layer->zero_is_empty) && !(row[col] <= greatest))
                greatest = row[col];
    }
    return greatest;
}

static void draw_edge(const page *self)
{
    fputc('+', self->out);
    for (size_t i = gm_divide_up(self->grid->width, self->across) * self->repeat; i > 0; i--)
        fputc('-', self->out);
    fputs("+\n", self->out);
}

static void draw_map(const page *self, const gm_band *band, gm_scale scale)
{
    draw_edge(self);
    for (uint32_t down = 0; down < self->grid->height; down += self->down) {
        fputc('|', self->out);
        for (uint32_t left = 0; left < self->grid->width; left += self->across) {
            double value = block_value(self, band, left, down);
            for (uint32_t i = 0; i < self->repeat; i++) {
                if (gm_is_null(value))
                    fputc(' ', self->out);
                else
                    put_symbol(self, level_of(scale, value));
            }
        }
        fputs("|\n", self->out);
    }
    draw_edge(self);
}

/* Each symbol with the value at which it starts, to as many digits as tell the steps apart. */
static void draw_legend(const page *self, const gm_band *band, gm_scale scale)
{
    double step = (scale.high - scale.low) / LEVELS;
    unsigned decimals = 0;
    for (double shown = step; shown > 0 && shown < 10 && decimals < GM_MAX_DECIMALS; decimals++)
        shown *= 10;
    int first = step > 0 ? 0 : level_of(scale, scale.low), last = step > 0 ? LEVELS - 1 : first;
    size_t used = 0;
    for (int level = first; level <= last; level++) {
        double start = level == 0 ? fmin(scale.low, band->summary.min) : scale.low + level * step;
        gm_decimal number = gm_decimal_of(start, step > 0 ? decimals : band->choice.layer->decimals);
        char text[GM_NUMBER_ROOM + 1];
        *gm_put_decimal(text, &number) = '\0';
        size_t length = 2 + strlen(text);
        if (used) {
            bool fits = used + 2 + length <= self->columns;
            fputs(fits ? "  " : "\n", self->out);
            used = fits ? used + 2 : 0;
        }
        put_symbol(self, level);
        fprintf(self->out, " %s", text);
        used += length;
    }
    fputc('\n', self->out);
}

static bool draw_band(const page *self, const gm_answer *answer, size_t index, gm_error *err)
{
    gm_band drawn, *band = &drawn;
    if (!gm_may_go_on(err) || !gm_band_to_draw(answer->raster, index, band, err))
        return false;
    if (band->summary.cells == 0) {
        paragraph(self, "%s: no cell has a value", band->choice.name);
        return true;
    }
    gm_scale scale = gm_band_scale(answer, band);
    paragraph(self, "%s: %.6g to %.6g in %" PRIu64 " cells", band->choice.name, band->summary.min,
              band->summary.max, band->summary.cells);
    draw_map(self, band, scale);
    draw_legend(self, band, scale);
    return true;
}

static void describe(const page *self, const gm_answer *answer)
{
    const gm_geometry *grid = self->grid;
    gm_box box = gm_geometry_bounds(grid);
    paragraph(self, "%u x %u cells of %.15g; x %.15g to %.15g, y %.15g to %.15g (up)", grid->width,
              grid->height, grid->resolution, box.xmin, box.xmax, box.ymin, box.ymax);
    if (self->down > 1)
        paragraph(self, "A character shows the greatest of %u x %u cells.", self->across, self->down);
    const gm_point_counts *points = answer->points;
    if (points)
        paragraph(self,
                  "%" PRIu64 " points: %" PRIu64 " binned, %" PRIu64 " outside, %" PRIu64
                  " filtered, %" PRIu64 " invalid",
                  points->received, points->binned, points->outside, points->filtered, points->invalid);
    for (size_t i = 0; i < answer->warnings->count; i++)
        paragraph(self, "Warning: %s", answer->warnings->text[i]);
}

bool gm_encode_text(const gm_answer *answer, gm_rope *body, gm_error *err)
{
    char *text = NULL;
    size_t size = 0;
    page self = {.out = open_memstream(&text, &size),
                 .grid = &answer->raster->grid,
                 .colormap = answer->options->colormap,
                 .columns = answer->options->columns};
    if (!self.out)
        return gm_out_of_memory(err);
    fit(&self);
    bool drawn = true;
    for (size_t i = 0; drawn && i < answer->raster->band_count; i++) {
        drawn = draw_band(&self, answer, i, err);
        fputc('\n', self.out);
    }
    describe(&self, answer);
    bool written = !ferror(self.out);
    written &= fclose(self.out) == 0;
    bool ok = drawn && (written ? gm_rope_copy(body, text, size, err) : gm_out_of_memory(err));
    free(text);
    return ok;
}
