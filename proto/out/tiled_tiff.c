#include "proto/out/tiled_tiff.h"

#include <stdio.h>

#include "grid/backend/ops.h"
#include "proto/out/formats.h"
#include "proto/out/tiff_tags.h"

enum { TILE_SIDE = 256, TILE_CELLS = TILE_SIDE * TILE_SIDE, MOST_LEVELS = 25 };

/* The full image or an overview. */
typedef struct {
    uint32_t width, height;
    const double *bands[GM_MAX_LAYERS];
} level;

/* libtiff comes back to read and to finish the directories, so the whole file is in memory. */
typedef struct {
    const gm_answer *answer;
    TIFF *tiff;
    gm_buffer bytes, tile;
    uint64_t position;
    gm_error error;
} writer;

static tmsize_t on_read(thandle_t handle, void *bytes, tmsize_t count)
{
    writer *self = handle;
    size_t size = GM_MIN((size_t)count, self->bytes.size - GM_MIN(self->position, self->bytes.size));
    if (size)
        memcpy(bytes, self->bytes.bytes + self->position, size);
    self->position += size;
    return (tmsize_t)size;
}

static tmsize_t on_write(thandle_t handle, void *bytes, tmsize_t count)
{
    writer *self = handle;
    gm_buffer *file = &self->bytes;
    size_t end = self->position + (size_t)count;
    if (count == 0 || self->error.status ||
        (end > file->size && !gm_buffer_reserve(file, end - file->size, &self->error)))
        return 0;
    if (self->position > file->size)
        memset(file->bytes + file->size, 0, self->position - file->size);
    memcpy(file->bytes + self->position, bytes, (size_t)count);
    file->size = GM_MAX(file->size, end);
    self->position = end;
    return count;
}

static toff_t on_size(thandle_t handle)
{
    return ((const writer *)handle)->bytes.size;
}

static toff_t on_seek(thandle_t handle, toff_t offset, int from)
{
    writer *self = handle;
    self->position = offset + (from == SEEK_END ? on_size(handle) : from == SEEK_CUR ? self->position : 0);
    return self->position;
}

static int on_close(GM_UNUSED thandle_t handle)
{
    return 0;
}

static level halved(const gm_raster *raster, const level *larger)
{
    level half = {.width = (larger->width + 1) / 2, .height = (larger->height + 1) / 2};
    for (size_t i = 0; i < raster->band_count; i++) {
        const gm_layer *layer = raster->bands[i].choice.layer;
        double *values = gm_alloc(raster->queue, (size_t)half.width * half.height * sizeof *values);
        GM_RUN(raster->queue, halve, half.width, half.height, .from = larger->bands[i],
               .width = larger->width, .height = larger->height, .are_codes = layer->is_code, .to = values);
        half.bands[i] = values;
    }
    return half;
}

static bool write_directory(writer *self, const level *image, bool is_overview)
{
    static const int schemes[] = {[GM_UNCOMPRESSED] = COMPRESSION_NONE,
                                  [GM_DEFLATE] = COMPRESSION_ADOBE_DEFLATE,
                                  [GM_LZW] = COMPRESSION_LZW,
                                  [GM_ZSTD] = COMPRESSION_ZSTD};
    TIFF *tiff = self->tiff;
    int scheme = schemes[self->answer->options->compression];
    return gm_tiff_set_image(tiff, self->answer, image->width, image->height) &&
           (is_overview ? TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE)
                        : gm_tiff_set_meaning(tiff, self->answer)) &&
           TIFFSetField(tiff, TIFFTAG_TILEWIDTH, TILE_SIDE) &&
           TIFFSetField(tiff, TIFFTAG_TILELENGTH, TILE_SIDE) &&
           TIFFSetField(tiff, TIFFTAG_COMPRESSION, scheme) && TIFFDeferStrileArrayWriting(tiff) &&
           TIFFWriteCheck(tiff, true, "write_directory") && TIFFWriteDirectory(tiff);
}

static bool write_tile(writer *self, const level *image, const uint8_t *pixels, uint32_t col, uint32_t row,
                       size_t band)
{
    size_t size = gm_value_size(self->answer), width = GM_MIN(image->width - col, (uint32_t)TILE_SIDE);
    memset(self->tile.bytes, 0, TILE_CELLS * size);
    for (size_t y = 0; y < GM_MIN(image->height - row, (uint32_t)TILE_SIDE); y++)
        memcpy(self->tile.bytes + y * TILE_SIDE * size, pixels + ((row + y) * image->width + col) * size,
               width * size);
    return gm_may_go_on(&self->error) &&
           TIFFWriteTile(self->tiff, self->tile.bytes, col, row, 0, (uint16_t)band) > 0;
}

static bool write_tiles(writer *self, const level *image)
{
    const gm_raster *raster = self->answer->raster;
    bool ok = true;
    for (size_t band = 0; ok && band < raster->band_count; band++) {
        const uint8_t *pixels =
            gm_fetch_north_up(self->answer, image->bands[band], image->width, image->height, &self->error);
        ok = pixels != NULL;
        for (uint32_t row = 0; ok && row < image->height; row += TILE_SIDE)
            for (uint32_t col = 0; ok && col < image->width; col += TILE_SIDE)
                ok = write_tile(self, image, pixels, col, row, band);
    }
    return ok && TIFFFlush(self->tiff);
}

static bool write_levels(writer *self, const level *levels, size_t count)
{
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = write_directory(self, &levels[i], i > 0);
    for (size_t i = 0; ok && i < count; i++)
        ok = TIFFSetDirectory(self->tiff, (tdir_t)i) && TIFFForceStrileArrayWriting(self->tiff);
    for (size_t i = count; ok && i-- > 0;)
        ok = TIFFSetDirectory(self->tiff, (tdir_t)i) && write_tiles(self, &levels[i]);
    return ok;
}

bool gm_write_tiled_tiff(const gm_answer *answer, bool with_overviews, gm_rope *body, gm_error *err)
{
    const gm_raster *raster = answer->raster;
    level levels[MOST_LEVELS] = {{.width = raster->grid.width, .height = raster->grid.height}};
    for (size_t i = 0; i < raster->band_count; i++)
        levels[0].bands[i] = raster->bands[i].values;
    size_t count = 1, tiles = 0;
    for (; with_overviews && GM_MAX(levels[count - 1].width, levels[count - 1].height) > TILE_SIDE; count++)
        levels[count] = halved(raster, &levels[count - 1]);
    for (size_t i = 0; i < count; i++)
        tiles += gm_divide_up(levels[i].width, TILE_SIDE) * gm_divide_up(levels[i].height, TILE_SIDE);
    /* Classic TIFF's offsets end at 4 GiB, and LZW can make noise half as large again. */
    size_t tile_size = TILE_CELLS * gm_value_size(answer);
    bool big = tiles * tile_size * raster->band_count > UINT32_MAX / 8 * 5;

    writer self = {.answer = answer};
    gm_tiff_learn_tags();
    if (gm_buffer_reserve(&self.tile, tile_size, &self.error))
        self.tiff = TIFFClientOpen("answer", big ? "wl8" : "wl", &self, on_read, on_write, on_seek, on_close,
                                   on_size, NULL, NULL);
    bool ok = self.tiff && write_levels(&self, levels, count);
    if (self.tiff)
        TIFFClose(self.tiff);
    gm_buffer_free(&self.tile);
    if (ok && !self.error.status)
        return gm_rope_adopt(body, &self.bytes, err);
    gm_buffer_free(&self.bytes);
    *err = self.error;
    return !err->status &&
           gm_fail(err, GM_INTERNAL, "libtiff could not write the GeoTIFF; the daemon's log has its reason");
}
