/* daemon/process.h: the main loop: serve, reload on SIGHUP, and on SIGTERM let requests finish. */
#pragma once

#include "daemon/http/listener.h"
#include "daemon/service.h"

/* Returns once the last request has ended. */
bool gm_process_serve(gm_service *service, http_listeners *listeners, const gm_config_source *source,
                      gm_error *err);
