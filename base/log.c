#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_MESSAGE = 1536 };

static bool to_journal;
static _Atomic gm_log_level least_level = GM_LOG_INFO;

void gm_log_set_level(gm_log_level level)
{
    least_level = level;
}

void gm_log_open(void)
{
    /* The variable is inherited, so it counts only if it names our own standard error. */
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat target;
    char own[48];
    if (!stream || fstat(STDERR_FILENO, &target) != 0)
        return;
    snprintf(own, sizeof own, "%ju:%ju", (uintmax_t)target.st_dev, (uintmax_t)target.st_ino);
    to_journal = strcmp(own, stream) == 0;
}

void gm_log(gm_log_level level, const char *format, ...)
{
    if (level > least_level)
        return;
    char message[LONGEST_MESSAGE], line[4 * LONGEST_MESSAGE + 32];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    const char *label = level == GM_LOG_ERROR ? "error: " : level == GM_LOG_WARNING ? "warning: " : "";
    char *to = line + (to_journal ? sprintf(line, "<%d>", level) : sprintf(line, "gridmapd: %s", label));
    for (const unsigned char *from = (unsigned char *)message; *from; from++) {
        if (*from >= ' ' && *from <= '~' && *from != '\\')
            *to++ = (char)*from;
        else
            to += sprintf(to, "\\x%02x", *from);
    }
    *to++ = '\n';
    fwrite(line, 1, (size_t)(to - line), stderr);
}
