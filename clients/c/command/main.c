/* gridmap: gridmapd from the shell. */
#include <cjson/cJSON.h>
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arguments.h"
#include "progress.h"

static const char usage[] =
    "usage: gridmap COMMAND [--OPTION VALUE]...\n"
    "\n"
    "  rasterize FILE...    make one grid of the files' points; - is standard input\n"
    "  maps                 list the maps\n"
    "  create MAP           create a map\n"
    "  add MAP FILE...      add the files to a map, as one batch\n"
    "  get MAP              fetch a map's cells\n"
    "  sample MAP FILE      fetch a map's values at the positions in a JSON or NPY file\n"
    "  info MAP             describe a map\n"
    "  delete MAP           delete a map\n"
    "  zones MAP            list a map's keep-out zones, as GeoJSON\n"
    "  zone MAP ID FILE     add or replace a zone, from a GeoJSON Polygon\n"
    "  unzone MAP ID        delete a zone\n"
    "  check MAP FILE       check the paths in a JSON or NPY file\n"
    "  health               ask how the daemon is\n"
    "\n"
    "  -o, --output FILE    its extension is the format: .png .tif .npy .csv .json .txt, or .tar for Nav2\n"
    "  --url URL            http://, https:// or unix:PATH; else GRIDMAPD_URL, or this host\n"
    "  --timeout SECONDS    give up when nothing moves for so long (120)\n"
    "  --attempts N         at a daemon that is busy or away (5)\n"
    "  --progress           show the progress bar, though not on a terminal\n"
    "  -q, --quiet          no progress bar and no warnings\n"
    "\n"
    "Any other flag is an option of the daemon. GRIDMAPD_TOKEN and GRIDMAPD_CA_FILE are read.\n"
    "\n"
    "  gridmap rasterize scan.pcd -o map.png --bounds auto --resolution 0.2\n"
    "  gridmap add site 000000.bin --fields xyzi --pose 1,0,0,0,0,0,1\n"
    "  gridmap add site depth.png --intrinsics 585,585,320,240 --pose 0,0,1,-0.5,0.5,-0.5,0.5\n";

typedef struct {
    const char *name, *method, *route;
    bool names_map, takes_files, gives_cells, lists_maps;
    bool names_zone, takes_document; /* One file, which is sent as it is. */
} command;

static const command commands[] = {
    {"rasterize", "POST", "/v1/rasterize", .takes_files = true, .gives_cells = true},
    {"maps", "GET", "/v1/maps", .lists_maps = true},
    {"create", "PUT", "", .names_map = true},
    {"add", "POST", "/points", .names_map = true, .takes_files = true},
    {"get", "GET", "/cells", .names_map = true, .gives_cells = true},
    {"sample", "POST", "/sample", .names_map = true, .takes_document = true},
    {"info", "GET", "", .names_map = true},
    {"delete", "DELETE", "", .names_map = true},
    {"zones", "GET", "/zones", .names_map = true},
    {"zone", "PUT", "/zones/", .names_map = true, .names_zone = true, .takes_document = true},
    {"unzone", "DELETE", "/zones/", .names_map = true, .names_zone = true},
    {"check", "POST", "/check", .names_map = true, .takes_document = true},
    {"health", "GET", "/healthz", .names_map = false},
};

static void show_warning(void *context, const char *text)
{
    progress_end_line(context);
    complain("warning: %s", text);
}

/* Whole, so that it can be sent again. */
static bool read_whole(FILE *file, const char *name, char **bytes, size_t *size)
{
    FILE *copy = open_memstream(bytes, size);
    if (!copy)
        return complain("out of memory");
    char chunk[1 << 16];
    bool ok = true;
    for (size_t count; ok && (count = fread(chunk, 1, sizeof chunk, file));)
        ok = fwrite(chunk, 1, count, copy) == count;
    return (fclose(copy) == 0 && ok && !ferror(file)) || complain("%s: %s", name, strerror(errno));
}

static bool read_input(const char *path, char **bytes, size_t *size)
{
    if (strcmp(path, "-") == 0)
        return read_whole(stdin, "standard input", bytes, size);
    FILE *file = fopen(path, "rb");
    if (!file)
        return complain("%s: %s", path, strerror(errno));
    bool ok = read_whole(file, path, bytes, size);
    fclose(file);
    return ok;
}

enum { LONGEST_ID = 100, ROUTE_ROOM = 3 * LONGEST_ID + 32 };

/* An id is escaped, so that the daemon is the judge of it. */
static bool write_route(const command *chosen, const arguments *given, char route[ROUTE_ROOM])
{
    const char *id = chosen->names_zone ? given->words[2] : "";
    if (chosen->names_zone && (!*id || *id == '.' || strlen(id) > LONGEST_ID))
        return complain("a zone's id has 1 to %d characters, and does not start with a dot", LONGEST_ID);
    char *to = stpcpy(route, chosen->route);
    for (; *id; id++)
        to += sprintf(to, isalnum((unsigned char)*id) || strchr("_-.", *id) ? "%c" : "%%%02X",
                      (unsigned char)*id);
    return true;
}

static bool list_maps(const gridmap_answer *answer, FILE *file)
{
    cJSON *document = cJSON_ParseWithLength(answer->bytes, answer->size);
    const cJSON *maps = cJSON_GetObjectItem(document, "maps");
    bool ok = cJSON_IsArray(maps);
    for (const cJSON *map = ok ? maps->child : NULL; map; map = map->next) {
        const cJSON *grid = cJSON_GetObjectItem(map, "grid");
        const char *name = cJSON_GetStringValue(cJSON_GetObjectItem(map, "name")),
                   *note = cJSON_GetStringValue(cJSON_GetObjectItem(map, grid ? "storage" : "error"));
        fprintf(file, "%-24s ", name ? name : "?");
        if (grid)
            fprintf(file, "%.0fx%.0f cells of %g, version %.0f, ",
                    cJSON_GetNumberValue(cJSON_GetObjectItem(grid, "width")),
                    cJSON_GetNumberValue(cJSON_GetObjectItem(grid, "height")),
                    cJSON_GetNumberValue(cJSON_GetObjectItem(grid, "resolution")),
                    cJSON_GetNumberValue(cJSON_GetObjectItem(map, "version")));
        fprintf(file, "%s\n", note ? note : "?");
    }
    cJSON_Delete(document);
    errno = ok ? errno : EBADMSG;
    return ok;
}

/* Only once there is an answer, so that a failure leaves an older file alone. */
static bool write_answer(const command *chosen, const gridmap_answer *answer, const char *path)
{
    FILE *file = path ? fopen(path, "wb") : stdout;
    bool ok = file && (chosen->lists_maps ? list_maps(answer, file)
                                          : fwrite(answer->bytes, 1, answer->size, file) == answer->size);
    if (file && (path ? fclose(file) : fflush(file)) != 0)
        ok = false;
    return ok || complain("%s: %s", path ? path : "standard output", strerror(errno));
}

static bool run(const command *chosen, const arguments *given)
{
    size_t first_file = 1U + chosen->names_map + chosen->names_zone;
    gridmap_points points = {.paths = given->words + first_file,
                             .path_count = given->word_count - first_file};
    char *piped = NULL, route[ROUTE_ROOM];
    bool ok = write_route(chosen, given, route);
    if (ok && points.path_count == 1 && (chosen->takes_document || strcmp(points.paths[0], "-") == 0)) {
        ok = read_input(points.paths[0], &piped, &points.size);
        points = (gridmap_points){.bytes = piped, .size = points.size};
    }

    progress shown = {0};
    gridmap_config config = given->config;
    config.no_shared_memory = true; /* For one request, pinning a buffer costs more than it saves. */
    config.context = &shown;
    config.on_warning = given->quiet ? NULL : show_warning;
    config.on_progress =
        !given->quiet && (given->progress || isatty(STDERR_FILENO)) ? progress_of_upload : NULL;
    gridmap_client *client = ok ? gridmap_open(&config) : NULL;
    gridmap_answer answer;
    if (client) {
        gridmap_watch_answers(client, config.on_progress ? progress_of_answer : NULL);
        ok = gridmap_request(client, chosen->method, chosen->names_map ? given->words[1] : NULL, route,
                             chosen->takes_files || chosen->takes_document ? &points : NULL,
                             (const char *const *)given->options, &answer);
        progress_end_line(&shown);
        ok = ok ? write_answer(chosen, &answer, given->output) : complain("%s", gridmap_error(client));
    } else {
        ok = ok && complain("out of memory");
    }
    gridmap_close(client);
    free(piped);
    return ok;
}

static int dispatch(arguments *given)
{
    if (given->help || !given->word_count) {
        fputs(usage, given->help ? stdout : stderr);
        return given->help ? EXIT_SUCCESS : EXIT_USAGE;
    }
    for (const command *each = commands; each < commands + sizeof commands / sizeof *commands; each++) {
        if (strcmp(each->name, given->words[0]) != 0)
            continue;
        size_t least = 1U + each->names_map + each->names_zone + each->takes_files + each->takes_document;
        if (given->word_count < least || (given->word_count > least && !each->takes_files)) {
            if (given->word_count > least)
                complain("'%s' is a word too many", given->words[least]);
            else if (given->option_count)
                complain("a word is missing; mind that each flag takes the next as its value");
            complain("usage: gridmap %s%s%s%s%s [--OPTION VALUE]...", each->name,
                     each->names_map ? " MAP" : "", each->names_zone ? " ID" : "",
                     each->takes_files ? " FILE..." : "", each->takes_document ? " FILE" : "");
            return EXIT_USAGE;
        }
        bool has_formats = each->takes_files || (each->takes_document && !each->names_zone);
        if ((each->gives_cells || (has_formats && given->output)) && !arguments_choose_format(given))
            return EXIT_USAGE;
        return run(each, given) ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    complain("there is no command '%s'; see gridmap --help", given->words[0]);
    return EXIT_USAGE;
}

int main(int count, char **words)
{
    arguments given;
    int status = arguments_read(&given, count, words) ? dispatch(&given) : EXIT_USAGE;
    arguments_free(&given);
    return status;
}
