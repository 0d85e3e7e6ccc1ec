#include "daemon/flags.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/options/values.h"

static const char usage[] =
    "Usage: gridmapd [OPTION]...\n"
    "Turns point clouds into grid maps, over HTTP.\n"
    "\n"
    "  --config FILE       read settings from FILE; GRIDMAPD_KEY variables beat it, and flags both\n"
    "  --listen ADDRESS    HOST:PORT, tls:HOST:PORT or unix:PATH; may be repeated (127.0.0.1:8600)\n"
    "  --backend NAME      auto, gpu or cpu (auto: the GPU if there is one)\n"
    "  --device GPU        its number or UUID, as nvidia-smi -L lists them (the first)\n"
    "  --state-dir DIR     store maps in DIR (none: they live in memory)\n"
    "  --threads N         threads for work on the CPU (0: one a processor)\n"
    "  --token-file FILE   ask for one of the bearer tokens in FILE\n"
    "  --allow-anonymous   listen beyond loopback without tokens\n"
    "  --parent PID        stop when PID, the process that starts the daemon, has ended\n"
    "  --check-config      report any mistake in the settings, and exit\n"
    "  --help, --version\n"
    "\n"
    "Try: curl -d '[[0,0,1]]' 'localhost:8600/v1/rasterize?bounds=auto'\n";

/* Each flag that is a KEY sets the configuration's key of its name. */
enum { CONFIG = 'c', KEY = 's', PARENT = 'p', CHECK = 't', HELP = 'h', VERSION = 'v' };

static const struct option flags[] = {
    {"config", required_argument, NULL, CONFIG},
    {"listen", required_argument, NULL, KEY},
    {"backend", required_argument, NULL, KEY},
    {"device", required_argument, NULL, KEY},
    {"state-dir", required_argument, NULL, KEY},
    {"threads", required_argument, NULL, KEY},
    {"token-file", required_argument, NULL, KEY},
    {"allow-anonymous", no_argument, NULL, KEY},
    {"check-config", no_argument, NULL, CHECK},
    {"help", no_argument, NULL, HELP},
    {"version", no_argument, NULL, VERSION},
    {"parent", required_argument, NULL, PARENT},
    {0},
};

static bool refuse(const char *word, gm_error *err)
{
    if (*word != '-')
        return gm_fail(err, GM_BAD_INPUT,
                       "'%s' follows no flag; name a configuration with --config. See --help", word);
    gm_nearest nearest = {.typed = word + strspn(word, "-")};
    for (const struct option *flag = flags; flag->name; flag++)
        gm_nearest_offer(&nearest, flag->name);
    return gm_fail(err, GM_BAD_INPUT, "'%s' is not a flag; did you mean --%s? See --help", word,
                   nearest.best);
}

/* A later flag beats an earlier one, but listeners add up. */
static bool set_key(gm_params *keys, const char *flag, const char *value, gm_error *err)
{
    char key[32], *joined;
    snprintf(key, sizeof key, "%s", flag);
    for (char *dash = key; (dash = strchr(dash, '-'));)
        *dash = '_';
    const char *earlier = strcmp(key, "listen") == 0 ? gm_params_get(keys, key) : NULL;
    if (asprintf(&joined, "%s%s%s", earlier ? earlier : "", earlier ? "," : "", value) < 0)
        return gm_out_of_memory(err);
    gm_params_remove(keys, key);
    bool ok = gm_params_add(keys, key, joined, err);
    free(joined);
    return ok;
}

static bool read_parent(const char *text, uint64_t *parent, gm_error *err)
{
    if (!gm_parse_integer(text, 1, INT32_MAX, parent, err))
        return gm_fail_at(err, "--parent %.64s", text);
    return *parent == (uint64_t)getppid() ||
           gm_fail(
               err, GM_BAD_INPUT,
               "--parent %s is not the daemon's parent: it has ended, or a script between them lacks `exec`",
               text);
}

bool gm_flags_read(int argc, char **argv, gm_config_source *source, gm_command *command, gm_error *err)
{
    const char *path = getenv("GRIDMAPD_CONFIG");
    *source = (gm_config_source){.path = path && *path ? path : NULL};
    *command = GM_SERVE;
    for (int index = 0, word = optind;; word = optind) {
        switch (getopt_long(argc, argv, "+:h", flags, &index)) {
        case -1:
            return optind == argc || refuse(argv[optind], err);
        case CONFIG:
            source->path = optarg;
            break;
        case KEY:
            if (!set_key(&source->flags, flags[index].name, flags[index].has_arg ? optarg : "true", err))
                return false;
            break;
        case PARENT:
            if (!read_parent(optarg, &source->parent, err))
                return false;
            break;
        case CHECK:
            *command = GM_CHECK_CONFIG;
            break;
        case HELP:
            fputs(usage, stdout);
            *command = GM_NOTHING_MORE;
            return true;
        case VERSION:
            puts("gridmapd " GM_VERSION);
            *command = GM_NOTHING_MORE;
            return true;
        case ':':
            return gm_fail(err, GM_BAD_INPUT, "%s needs a value; see --help", argv[word]);
        default:
            return refuse(argv[word], err);
        }
    }
}
