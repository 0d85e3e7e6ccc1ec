#include "daemon/tokens.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/log.h"
#include "daemon/text_file.h"

enum { SHORTEST = 16, ROOM = 512 };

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
    return gm_buffer_append(&tokens->list, &item, sizeof item, err);
}

bool gm_tokens_read(gm_tokens *tokens, const char *path, gm_error *err)
{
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

void gm_tokens_free(gm_tokens *tokens)
{
    gm_buffer_free(&tokens->list);
}
