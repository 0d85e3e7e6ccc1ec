#include "proto/out/tiff_file.h"

#include <stdio.h>
#include <stdlib.h>

bool gm_tiff_check(gm_tiff_file *file, bool ok)
{
    if (!ok && !file->failed)
        gm_fail(file->err, GM_INTERNAL,
                "libtiff could not write the GeoTIFF; the daemon's log has its reason");
    file->failed |= !ok;
    return ok;
}

static bool write_directory(gm_tiff_file *file, const void *bytes, size_t size)
{
    gm_buffer *directory = &file->directory;
    size_t start = file->position - file->strips_end;
    if (start + size > directory->size) {
        size_t more = start + size - directory->size;
        if (!gm_buffer_reserve(directory, more, file->err))
            return false;
        memset(directory->bytes + directory->size, 0, more);
        directory->size += more;
    }
    memcpy(directory->bytes + start, bytes, size);
    return true;
}

static tmsize_t on_write(thandle_t handle, void *bytes, tmsize_t count)
{
    gm_tiff_file *file = handle;
    size_t size = (size_t)count;
    if (size == 0 || file->failed)
        return 0;
    if (file->position + size <= file->header_size) {
        memcpy(file->header + file->position, bytes, size);
    } else if (bytes == file->lent && file->position == file->strips_end && file->directory.size == 0) {
        file->failed = !gm_rope_borrow(file->rope, bytes, size, file->err);
        file->strips_end += size;
    } else if (gm_tiff_check(file, file->position >= file->strips_end)) {
        file->failed = !write_directory(file, bytes, size);
    }
    file->position += size;
    return file->failed ? 0 : count;
}

static toff_t on_size(thandle_t handle)
{
    const gm_tiff_file *file = handle;
    return file->strips_end + file->directory.size;
}

static toff_t on_seek(thandle_t handle, toff_t offset, int from)
{
    gm_tiff_file *file = handle;
    file->position = offset + (from == SEEK_END ? on_size(handle) : from == SEEK_CUR ? file->position : 0);
    return file->position;
}

static tmsize_t on_read(GM_UNUSED thandle_t handle, GM_UNUSED void *bytes, GM_UNUSED tmsize_t count)
{
    return 0;
}

static int on_close(GM_UNUSED thandle_t handle)
{
    return 0;
}

bool gm_tiff_open(gm_tiff_file *file, bool big, gm_rope *rope, gm_error *err)
{
    size_t header_size = big ? 16 : 8;
    gm_buffer blank = {0};
    if (!gm_buffer_append(&blank, (uint8_t[16]){0}, header_size, err))
        return false;
    uint8_t *header = blank.bytes;
    if (!gm_rope_adopt(rope, &blank, err))
        return false;
    *file = (gm_tiff_file){
        .rope = rope, .err = err, .header = header, .header_size = header_size, .strips_end = header_size};
    file->tiff = TIFFClientOpen("answer", big ? "wl8" : "wl", file, on_read, on_write, on_seek, on_close,
                                on_size, NULL, NULL);
    return gm_tiff_check(file, file->tiff != NULL);
}

bool gm_tiff_lend_strip(gm_tiff_file *file, const void *bytes, size_t size)
{
    file->lent = bytes;
    return gm_tiff_check(
        file, TIFFWriteRawStrip(file->tiff, file->strip_count++, (void *)bytes, (tmsize_t)size) > 0);
}

bool gm_tiff_close(gm_tiff_file *file, bool complete)
{
    file->failed |= !complete;
    complete = complete && gm_tiff_check(file, TIFFWriteDirectory(file->tiff));
    TIFFClose(file->tiff);
    if (complete)
        return gm_rope_adopt(file->rope, &file->directory, file->err);
    gm_buffer_free(&file->directory);
    return false;
}
