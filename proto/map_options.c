#include "proto/map_options.h"

#include "proto/document.h"

static const char *const persist_names[] = {
    [GM_PERSIST_SYNC] = "sync", [GM_PERSIST_INTERVAL] = "interval", [GM_PERSIST_NEVER] = "never"};

/* The figures are those of ANYbotics' elevation_mapping for a Velodyne, a RealSense D435 and a Kinect. */
static const gm_noise_model models[] = {
    {"lidar", {.along = 0.018, .across = 0.0015, .across_growth = 0.0006}},
    {"depth", {.along = 0.000611, .along_growth = 0.003587, .best_range = 0.3515, .across_growth = 0.01576}},
    {"kinect", {.along = 0.0012, .along_growth = 0.0019, .best_range = 0.4, .across_growth = 0.00138}},
};

gm_map_options gm_map_defaults(void)
{
    return (gm_map_options){.max_age = HUGE_VAL, .variance_growth = 1e-5};
}

gm_fusion_options gm_fusion_defaults(void)
{
    return (gm_fusion_options){.model = &models[0],
                               .noise_floor = 0.01,
                               .gate = 3,
                               .min_jump = 0.08,
                               .clear_range = 20,
                               .clear_after = 3};
}

static bool parse_follow(const char *text, void *settings, gm_error *err)
{
    return gm_parse_bool(text, &((gm_map_options *)settings)->follow, err);
}

static bool parse_persist(const char *text, void *settings, gm_error *err)
{
    size_t index;
    if (!GM_PARSE_NAME(text, persist_names, &index, err))
        return false;
    ((gm_map_options *)settings)->persist = (gm_persist)index;
    return true;
}

static bool parse_max_age(const char *text, void *settings, gm_error *err)
{
    double *age = &((gm_map_options *)settings)->max_age;
    return gm_parse_number(text, age, err) &&
           (*age > 0 ||
            gm_fail(err, GM_BAD_INPUT, "must be above 0 seconds; leave it out to forget nothing"));
}

static bool parse_variance_growth(const char *text, void *settings, gm_error *err)
{
    return gm_parse_number_within(text, 0, 1000, &((gm_map_options *)settings)->variance_growth, err);
}

const gm_option gm_map_option_table[] = {
    {"follow", parse_follow},
    {"persist", parse_persist},
    {"max_age", parse_max_age},
    {"variance_growth", parse_variance_growth},
    {0},
};

static bool parse_noise(const char *text, void *settings, gm_error *err)
{
    size_t index;
    if (!GM_PARSE_NAME(text, models, &index, err))
        return false;
    ((gm_fusion_options *)settings)->model = &models[index];
    return true;
}

static bool parse_noise_floor(const char *text, void *settings, gm_error *err)
{
    return gm_parse_number_within(text, 0, 1000, &((gm_fusion_options *)settings)->noise_floor, err);
}

static bool parse_gate(const char *text, void *settings, gm_error *err)
{
    return gm_parse_number_within(text, 0, 1e9, &((gm_fusion_options *)settings)->gate, err);
}

static bool parse_min_jump(const char *text, void *settings, gm_error *err)
{
    return gm_parse_number_within(text, 0, HUGE_VAL, &((gm_fusion_options *)settings)->min_jump, err);
}

static bool parse_clear_rays(const char *text, void *settings, gm_error *err)
{
    return gm_parse_bool(text, &((gm_fusion_options *)settings)->clear_rays, err);
}

static bool parse_clear_range(const char *text, void *settings, gm_error *err)
{
    return gm_parse_number_within(text, 0, 10000, &((gm_fusion_options *)settings)->clear_range, err);
}

static bool parse_clear_after(const char *text, void *settings, gm_error *err)
{
    return gm_parse_integer(text, 1, 1000, &((gm_fusion_options *)settings)->clear_after, err);
}

const gm_option gm_fusion_option_table[] = {
    {"noise", parse_noise},
    {"noise_floor", parse_noise_floor},
    {"gate", parse_gate},
    {"min_jump", parse_min_jump},
    {"clear_rays", parse_clear_rays},
    {"clear_range", parse_clear_range},
    {"clear_after", parse_clear_after},
    {0},
};

cJSON *gm_json_map_options(const gm_map_options *map, const gm_fusion_options *fusion)
{
    cJSON *object = cJSON_CreateObject();
    return gm_json_if(gm_json_add(object, "follow", cJSON_CreateBool(map->follow)) &&
                          gm_json_add(object, "persist", gm_json_text(persist_names[map->persist])) &&
                          gm_json_add(object, "max_age", gm_json_exact(map->max_age)) &&
                          gm_json_add(object, "variance_growth", gm_json_exact(map->variance_growth)) &&
                          gm_json_add(object, "noise", gm_json_text(fusion->model->name)) &&
                          gm_json_add(object, "noise_floor", gm_json_exact(fusion->noise_floor)) &&
                          gm_json_add(object, "gate", gm_json_exact(fusion->gate)) &&
                          gm_json_add(object, "min_jump", gm_json_exact(fusion->min_jump)) &&
                          gm_json_add(object, "clear_rays", cJSON_CreateBool(fusion->clear_rays)) &&
                          gm_json_add(object, "clear_range", gm_json_exact(fusion->clear_range)) &&
                          gm_json_add(object, "clear_after", gm_json_count(fusion->clear_after)),
                      object);
}
