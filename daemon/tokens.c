#include "daemon/tokens.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <uv.h>

#include "base/log.h"
#include "daemon/text_file.h"

enum { SHORTEST = 16, ROOM = 512, PART = sizeof(uint64_t) };

typedef struct {
    char text[ROOM]; /* Padded with NULs, so that lengths do not show in the time either. */
    gm_access access;
} token;

static bool is_plain(const char *word)
{
    while (isalnum((unsigned char)*word) || (*word && strchr("-._~+/=", *word)))
        word++;
    return !*word;
}

/* Slides a part on by a character. A query's + is decoded as a space. */
static uint64_t slide(uint64_t part, unsigned char next)
{
    return part << 8 | (uint64_t)(next == ' ' ? '+' : tolower(next));
}

/* Salted, so that the time of a search tells nothing of how near a guess is. */
static uint64_t hash_of(const gm_tokens *tokens, uint64_t part)
{
    for (int round = 0; round < 3; round++)
        part = (part ^ part >> 32 ^ tokens->salt) * 0x9e3779b97f4a7c15;
    return part;
}

static int by_value(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static bool add_parts(gm_tokens *tokens, const char *text, gm_error *err)
{
    uint64_t part = 0;
    for (size_t i = 0; text[i]; i++) {
        part = slide(part, (unsigned char)text[i]);
        uint64_t hash = hash_of(tokens, part);
        if (i + 1 >= PART && !gm_buffer_append(&tokens->parts, &hash, sizeof hash, err))
            return false;
    }
    return true;
}

static bool add_line(gm_tokens *tokens, char *line, gm_error *err)
{
    char *words[3] = {0}, *rest;
    size_t count = 0;
    for (char *word = strtok_r(line, " \t", &rest); word && *word != '#' && count < 3;
         word = strtok_r(NULL, " \t", &rest))
        words[count++] = word;
    if (count == 0)
        return true;
    token item = {.access =
                      count == 2 && strcasecmp(words[0], "read") == 0 ? GM_READ_ACCESS : GM_WRITE_ACCESS};
    if (count == 3 || (count == 2 && item.access == GM_WRITE_ACCESS && strcasecmp(words[0], "write") != 0))
        return gm_fail(err, GM_BAD_INPUT, "expected `read TOKEN` or `write TOKEN`");
    size_t length = (size_t)snprintf(item.text, ROOM, "%s", words[count - 1]);
    if (length < SHORTEST || length >= ROOM || !is_plain(item.text))
        return gm_fail(err, GM_BAD_INPUT,
                       "a token has %d to %d letters, digits and -._~+/=; make one with openssl rand -hex 32",
                       SHORTEST, ROOM - 1);
    return gm_buffer_append(&tokens->list, &item, sizeof item, err) && add_parts(tokens, item.text, err);
}

bool gm_tokens_read(gm_tokens *tokens, const char *path, gm_error *err)
{
    uv_random(NULL, NULL, &tokens->salt, sizeof tokens->salt, 0, NULL);
    gm_buffer text = {0};
    bool ok = gm_read_text_file(path, &text, err);
    char *line = (char *)text.bytes;
    for (int number = 1; ok && *line; number++) {
        char *end = line + strcspn(line, "\r\n"),
             *next = end + (end[0] == '\r' && end[1] == '\n') + (*end != 0);
        *end = 0;
        ok = add_line(tokens, line, err) || gm_fail_at(err, "%s:%d", path, number);
        line = next;
    }
    gm_buffer_free(&text);
    if (tokens->parts.size)
        qsort(tokens->parts.bytes, tokens->parts.size / PART, PART, by_value);
    struct stat file;
    if (ok && stat(path, &file) == 0 && (file.st_mode & S_IROTH))
        gm_log(GM_LOG_WARNING, "every user can read the tokens in %s; run chmod o-r on it", path);
    return ok && (gm_tokens_exist(tokens) || gm_fail(err, GM_BAD_INPUT, "%s holds no token", path));
}

bool gm_tokens_exist(const gm_tokens *tokens)
{
    return tokens->list.size;
}

gm_access gm_tokens_check(const gm_tokens *tokens, const char *offered)
{
    char padded[ROOM] = "";
    if ((size_t)snprintf(padded, ROOM, "%s", offered) >= ROOM)
        return GM_NO_ACCESS;
    const token *known = (const token *)tokens->list.bytes;
    unsigned granted = 0;
    for (size_t i = 0; i < tokens->list.size / sizeof *known; i++) {
        volatile uint64_t difference = 0;
        for (size_t at = 0; at < ROOM; at += sizeof(uint64_t)) {
            uint64_t ours, theirs;
            memcpy(&ours, known[i].text + at, sizeof ours);
            memcpy(&theirs, padded + at, sizeof theirs);
            difference |= ours ^ theirs;
        }
        granted |= (unsigned)(difference == 0) * known[i].access;
    }
    return granted & GM_WRITE_ACCESS ? GM_WRITE_ACCESS : (gm_access)granted;
}

static bool is_hex_pair(const char *text)
{
    return isxdigit((unsigned char)text[0]) && isxdigit((unsigned char)text[1]);
}

/* Reads one character, which may be escaped once (%2B) or more often (%252B). */
static unsigned char next_unescaped(const char *line, size_t *at)
{
    unsigned char next = (unsigned char)line[(*at)++];
    for (; next == '%' && is_hex_pair(line + *at); *at += 2)
        next = (unsigned char)strtoul((char[]){line[*at], line[*at + 1], 0}, NULL, 16);
    return next;
}

static void mark_parts(const gm_tokens *tokens, const char *line, bool *hidden)
{
    size_t starts[PART] = {0};
    uint64_t part = 0;
    for (size_t at = 0, count = 0; line[at];) {
        starts[count++ % PART] = at;
        part = slide(part, next_unescaped(line, &at));
        uint64_t hash = hash_of(tokens, part);
        if (bsearch(&hash, tokens->parts.bytes, tokens->parts.size / PART, PART, by_value))
            memset(hidden + starts[count % PART], true, at - starts[count % PART]);
    }
}

static bool is_in_word(char letter)
{
    return isalnum((unsigned char)letter) || strchr("-._~+%", letter);
}

void gm_tokens_hide(const gm_tokens *tokens, char line[GM_TOKEN_LINE])
{
    if (!tokens->parts.size)
        return;
    bool hidden[GM_TOKEN_LINE] = {0};
    mark_parts(tokens, line, hidden);
    /* The whole word goes, as what lies beyond a typo may be too short to be found. */
    char *to = line;
    for (size_t at = 0, end = 0; line[at]; at = end) {
        bool hide = false;
        for (; line[end] && (hidden[end] || is_in_word(line[end])); end++)
            hide |= hidden[end];
        end += end == at;
        size_t length = hide ? 3 : end - at;
        memmove(to, hide ? "..." : line + at, length);
        to += length;
    }
    *to = 0;
}

void gm_tokens_free(gm_tokens *tokens)
{
    gm_buffer_free(&tokens->parts);
    gm_buffer_free(&tokens->list);
}
