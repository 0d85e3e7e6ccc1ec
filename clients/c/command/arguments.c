/* Not getopt_long, as any flag that is not the command's own is an option for the daemon. */
#include "arguments.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static const struct {
    const char *extension, *format;
} formats[] = {{".png", "png"}, {".tif", "geotiff"}, {".tiff", "geotiff"}, {".npy", "npy"},
               {".csv", "csv"}, {".json", "json"},   {".txt", "text"},     {".tar", "nav2"}};

bool complain(const char *format, ...)
{
    va_list rest;
    va_start(rest, format);
    fputs("gridmap: ", stderr);
    vfprintf(stderr, format, rest);
    fputc('\n', stderr);
    va_end(rest);
    return false;
}

static bool add_option(arguments *self, const char *name, size_t length, const char *value)
{
    char *option;
    if (asprintf(&option, "%.*s=%s", (int)length, name, value) < 0)
        return complain("out of memory");
    for (size_t i = 0; i < length; i++)
        option[i] = option[i] == '-' ? '_' : option[i];
    self->options[self->option_count++] = option;
    return true;
}

static bool is(const char *flag, size_t length, const char *name)
{
    return strlen(name) == length && strncmp(flag, name, length) == 0;
}

static bool read_count(const char *flag, const char *text, unsigned *count)
{
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    *count = (unsigned)number;
    return (!*end && number >= 1 && number <= 1000000) ||
           complain("%s takes a whole number from 1 to 1000000, not '%s'", flag, text);
}

static bool take_value(arguments *self, const char *flag, size_t length, const char *value)
{
    if (is(flag, length, "-o") || is(flag, length, "--output"))
        self->output = strcmp(value, "-") == 0 ? NULL : value;
    else if (is(flag, length, "--url"))
        self->config.url = value;
    else if (is(flag, length, "--timeout"))
        return read_count("--timeout", value, &self->config.timeout);
    else if (is(flag, length, "--attempts"))
        return read_count("--attempts", value, &self->config.attempts);
    else if (is(flag, length, "--token"))
        return complain("other users can read a command line; put the token in GRIDMAPD_TOKEN");
    else if (flag[1] == '-')
        return add_option(self, flag + 2, length - 2, value);
    else
        return complain("there is no flag %s; see gridmap --help", flag);
    return true;
}

/* Not a negative number, nor the - of standard output. */
static bool is_flag(const char *word)
{
    return word[0] == '-' && (word[1] == '-' || isalpha((unsigned char)word[1]));
}

bool arguments_read(arguments *self, int count, char **given)
{
    /* One more option may be added, and the program's name leaves room for the NULL. */
    *self =
        (arguments){.words = calloc(count + 1, sizeof(char *)), .options = calloc(count + 1, sizeof(char *))};
    if (!self->words || !self->options)
        return complain("out of memory");
    bool flags = true;
    for (int i = 1; i < count; i++) {
        const char *word = given[i], *equals = strchrnul(word, '=');
        if (!flags || word[0] != '-' || !word[1])
            self->words[self->word_count++] = word;
        else if (strcmp(word, "--") == 0)
            flags = false;
        else if (strcmp(word, "-q") == 0 || strcmp(word, "--quiet") == 0)
            self->quiet = true;
        else if (strcmp(word, "--progress") == 0)
            self->progress = true;
        else if (strcmp(word, "-h") == 0 || strcmp(word, "--help") == 0)
            self->help = true;
        else if (!*equals && (i + 1 == count || is_flag(given[i + 1])))
            return complain("%s needs a value; a switch takes true or false", word);
        else if (!take_value(self, word, (size_t)(equals - word), *equals ? equals + 1 : given[++i]))
            return false;
    }
    return true;
}

void arguments_free(arguments *self)
{
    for (size_t i = 0; i < self->option_count; i++)
        free(self->options[i]);
    free(self->options);
    free(self->words);
}

bool arguments_choose_format(arguments *self)
{
    for (size_t i = 0; i < self->option_count; i++)
        if (strncmp(self->options[i], "format=", strlen("format=")) == 0)
            return true;
    if (!self->output)
        return !isatty(STDOUT_FILENO) || add_option(self, "format", strlen("format"), "text");
    const char *extension = strrchr(self->output, '.');
    for (size_t i = 0; extension && i < sizeof formats / sizeof *formats; i++)
        if (strcasecmp(extension, formats[i].extension) == 0)
            return add_option(self, "format", strlen("format"), formats[i].format);
    return complain(
        "cannot tell a format from '%s'; end it with .png, .tif, .npy, .csv, .json, .txt or .tar, "
        "or give --format",
        self->output);
}
