#include "daemon/flags.h"

#include <getopt.h>
#include <stdio.h>

static const char usage[] = "Usage: gridmapd [OPTION]...\n"
                            "Turns point clouds into grid maps, over HTTP.\n"
                            "\n"
                            "  --config FILE       read settings from FILE; the flags below beat it\n"
                            "  --listen ADDRESS    HOST:PORT or unix:PATH (127.0.0.1:8600)\n"
                            "  --backend NAME      auto, gpu or cpu (auto: the GPU if there is one)\n"
                            "  --state-dir DIR     store maps in DIR (none: they live in memory)\n"
                            "  --threads N         threads for work on the CPU (0: one a processor)\n"
                            "  --help, --version\n"
                            "\n"
                            "Try: curl -d '[[0,0,1]]' 'localhost:8600/v1/rasterize?bounds=auto'\n";

/* Each flag that is a SERVER_KEY sets the key of its name in [server]. */
enum { CONFIG = 'c', SERVER_KEY = 's', HELP = 'h', VERSION = 'v' };

static const struct option flags[] = {
    {"config", required_argument, NULL, CONFIG},      {"listen", required_argument, NULL, SERVER_KEY},
    {"backend", required_argument, NULL, SERVER_KEY}, {"state-dir", required_argument, NULL, SERVER_KEY},
    {"threads", required_argument, NULL, SERVER_KEY}, {"help", no_argument, NULL, HELP},
    {"version", no_argument, NULL, VERSION},          {0},
};

static bool refuse(const char *word, gm_error *err)
{
    gm_nearest nearest = {.typed = word + strspn(word, "-")};
    for (const struct option *flag = flags; flag->name; flag++)
        gm_nearest_offer(&nearest, flag->name);
    return gm_fail(err, GM_BAD_INPUT, "'%s' is not a flag; did you mean --%s? See --help", word,
                   nearest.best);
}

/* A later flag beats an earlier one. */
static bool set_key(gm_params *keys, const char *flag, const char *value, gm_error *err)
{
    char key[32];
    snprintf(key, sizeof key, "%s", flag);
    for (char *dash = key; (dash = strchr(dash, '-'));)
        *dash = '_';
    gm_params_remove(keys, key);
    return gm_params_add(keys, key, value, err);
}

static bool scan(int argc, char **argv, const char **path, gm_params *keys, bool *done, gm_error *err)
{
    for (int index = 0, word = optind;; word = optind) {
        switch (getopt_long(argc, argv, "+:h", flags, &index)) {
        case -1:
            return optind == argc || refuse(argv[optind], err);
        case CONFIG:
            *path = optarg;
            break;
        case SERVER_KEY:
            if (!set_key(keys, flags[index].name, optarg, err))
                return false;
            break;
        case HELP:
            fputs(usage, stdout);
            return *done = true;
        case VERSION:
            puts("gridmapd " GM_VERSION);
            return *done = true;
        case ':':
            return gm_fail(err, GM_BAD_INPUT, "%s needs a value; see --help", argv[word]);
        default:
            return refuse(argv[word], err);
        }
    }
}

bool gm_flags_read(int argc, char **argv, gm_config *config, bool *done, gm_error *err)
{
    const char *path = NULL;
    gm_params keys = {0};
    *config = (gm_config){0};
    *done = false;
    bool ok = scan(argc, argv, &path, &keys, done, err) &&
              (*done || (gm_config_load(config, path, err) &&
                         gm_params_apply(&keys, &(gm_option_group){gm_server_option_table, config}, 1, err)));
    gm_params_free(&keys);
    return ok;
}
