#include "daemon/text_file.h"

#include <errno.h>
#include <stdio.h>

enum { LARGEST_FILE = 1 << 20 };

static bool read_all(FILE *file, const char *path, gm_buffer *text, gm_error *err)
{
    char block[4096];
    for (size_t size; text->size < LARGEST_FILE && (size = fread(block, 1, sizeof block, file));)
        if (!gm_buffer_append(text, block, size, err))
            return false;
    if (ferror(file))
        return gm_fail(err, GM_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    return text->size < LARGEST_FILE || gm_fail(err, GM_BAD_INPUT, "%s is too large, at 1 MiB or more", path);
}

bool gm_read_text_file(const char *path, gm_buffer *text, gm_error *err)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return gm_fail(err, GM_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    bool ok = read_all(file, path, text, err) && gm_buffer_append(text, "", 1, err);
    fclose(file);
    if (!ok)
        return false;
    if (strncmp((char *)text->bytes, "\xef\xbb\xbf", 3) == 0)
        gm_buffer_consume(text, 3);
    return strlen((char *)text->bytes) + 1 == text->size ||
           gm_fail(err, GM_BAD_INPUT, "%s is UTF-16 or binary; save it as UTF-8", path);
}
