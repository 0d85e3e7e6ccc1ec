/* Sets the process up, and turns how it ended into an exit status. */
#include <libgen.h>
#include <limits.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>
#include <uv.h>

#include "daemon/flags.h"
#include "daemon/http/server.h"
#include "daemon/path_check.h"
#include "daemon/process.h"

enum { EXIT_BAD_SETTINGS = 2 };

static bool check_paths(const gm_config *config, const http_listeners *listeners, gm_error *err)
{
    for (size_t i = 0; i < listeners->count; i++)
        if (!gm_check_socket_file(&listeners->items[i].address, err))
            return false;
    return !config->state_dir[0] || gm_check_state_dir(config->state_dir, err);
}

static int run(const gm_config *config, const gm_config_source *source, gm_command command, gm_error *err)
{
    http_listeners listeners;
    if (!http_listeners_plan(&listeners, config, err) || !http_listeners_check(&listeners, config, err) ||
        !http_check_tls(config, err))
        return EXIT_BAD_SETTINGS;
    if (command == GM_CHECK_CONFIG) {
        if (!check_paths(config, &listeners, err))
            return EXIT_BAD_SETTINGS;
        printf("%s: ok\n", source->path ? source->path : "the settings, with no file");
        return EXIT_SUCCESS;
    }
    gm_service service;
    bool ok = gm_service_open(&service, config, err) && http_listeners_open(&listeners, config, err) &&
              gm_process_serve(&service, &listeners, source, err);
    http_listeners_close(&listeners);
    return gm_service_close(&service, err) && ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Each connection takes two descriptors, and so does each stored map. */
static void allow_many_files(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

/* Left alone, glibc keeps up to 64 MB of freed memory for each of many threads, which no budget sees. */
static void return_freed_memory(void)
{
    mallopt(M_ARENA_MAX, 4);
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
}

/* A wheel has its own PROJ, which the machine's database, or one that the caller names, may not suit. */
static void use_bundled_proj_database(void)
{
    char program[PATH_MAX], path[PATH_MAX + 64];
    size_t size = sizeof program;
    if (uv_exepath(program, &size) != 0)
        return;
    snprintf(path, sizeof path, "%s/../lib/gridmapd/proj.db", dirname(program));
    if (access(path, R_OK) != 0)
        return;
    const char *folder = dirname(path);
    setenv("PROJ_DATA", folder, 1);
    setenv("PROJ_LIB", folder, 1); /* Its name before PROJ 9.1. */
}

int main(int argc, char **argv)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGHUP, SIG_IGN);  /* Until there is something to reload. */
    signal(SIGXFSZ, SIG_IGN); /* A file at its size limit then fails a write, as a full disk does. */
    setenv("UV_THREADPOOL_SIZE", "11", 1); /* For the flushers, the upkeep, a reload and the probe. */
    allow_many_files();
    return_freed_memory();
    use_bundled_proj_database();
    gm_log_open();
    gm_config_source source;
    gm_command command;
    gm_error err;
    int status = gm_flags_read(argc, argv, &source, &command, &err) ? EXIT_SUCCESS : EXIT_BAD_SETTINGS;
    if (status == EXIT_SUCCESS && command != GM_NOTHING_MORE) {
        gm_config *config = gm_config_load(&source, &err);
        status = config ? run(config, &source, command, &err) : EXIT_BAD_SETTINGS;
        gm_config_release(config);
    }
    if (status != EXIT_SUCCESS)
        gm_log(GM_LOG_ERROR, "%s", err.detail);
    gm_params_free(&source.flags);
    return status;
}
