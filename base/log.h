/* base/log.h: lines on standard error. Any thread may call. */
#pragma once

#include "base/portable.h"

/* syslog's numbers, which journald reads from the start of a line. */
typedef enum { GM_LOG_ERROR = 3, GM_LOG_WARNING = 4, GM_LOG_NOTICE = 5, GM_LOG_INFO = 6 } gm_log_level;

void gm_log_open(void);                    /* Before any other thread runs. */
void gm_log_set_level(gm_log_level level); /* Lines that matter less are dropped. */
/* Bytes that are not printable ASCII are escaped, so a client's text cannot forge a line. */
void gm_log(gm_log_level level, const char *format, ...) GM_PRINTF(2);
