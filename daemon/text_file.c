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

/* Text pasted from a web page has no-break spaces, which nobody can see. */
static void make_spaces_plain(char *text)
{
    while ((text = strstr(text, "\xc2\xa0"))) {
        *text++ = ' ';
        memmove(text, text + 1, strlen(text));
    }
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
    if (strlen((char *)text->bytes) + 1 != text->size)
        return gm_fail(err, GM_BAD_INPUT, "%s is UTF-16 or binary; save it as UTF-8", path);
    make_spaces_plain((char *)text->bytes);
    text->size = strlen((char *)text->bytes) + 1;
    return true;
}
