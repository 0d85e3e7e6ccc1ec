/* POST /v1/rasterize: points in, cells out, nothing kept. */
#include "daemon/http/pipeline.h"
#include "daemon/http/routes.h"

static bool area_of(const gm_geometry *grid, const gm_output_options *output, gm_geometry *area,
                    gm_error *err)
{
    *area = *grid;
    return !output->has_window || gm_geometry_window(grid, output->window, area, err);
}

static bool begin(http_request *request, gm_error *err)
{
    gm_settings *settings = &((http_pipeline *)request->state)->settings;
    const gm_config *config = request->config;
    gm_batch_plan plan = {0};
    gm_settings_source source = {.kinds = GM_ALL_OPTIONS & ~(GM_MAP_OPTIONS | GM_FUSION_OPTIONS),
                                 .own = &request->query};
    if (!gm_settings_read(settings, &source, config, err) ||
        !gm_grid_settle(&settings->grid, config->max_cells, &plan.grid, err) ||
        !http_pipeline_open(request, err) ||
        !gm_settings_check_terrain(settings, &request->query, plan.grid.resolution, err))
        return false;
    if (gm_layer_planes(&settings->output.layers) & GM_PLANE_ESTIMATES)
        return gm_fail(err, GM_BAD_INPUT,
                       "elevation, elevation_variance and age are layers of a map; use max or mean here, or "
                       "create a map with PUT /v1/maps/NAME");
    plan.automatic = settings->grid.automatic;
    plan.planes = gm_layer_planes(&settings->output.layers);
    gm_geometry area;
    return (plan.automatic || area_of(&plan.grid, &settings->output, &area, err)) &&
           http_pipeline_expect_points(request, &plan, gm_layer_roles(&settings->output.layers), err);
}

static bool finish(http_request *request, gm_error *err)
{
    http_pipeline *self = request->state;
    const gm_output_options *output = &self->settings.output;
    if (!http_pipeline_finish_points(request, err))
        return false;
    gm_geometry area;
    gm_layer_source source = {.cells = self->cells, .terrain = self->settings.terrain};
    memcpy(source.origin, self->settings.rules.origin, sizeof source.origin);
    return area_of(&self->cells.grid, output, &area, err) &&
           gm_raster_compute(self->queue, &source, &area, &output->layers, &self->raster, err) &&
           http_pipeline_encode(request, err);
}

const http_route http_rasterize_route = {
    .methods = HTTP_POST | HTTP_PUT,
    .path = "/v1/rasterize",
    .access = HTTP_READERS,
    .shares_memory = true,
    .state_size = sizeof(http_pipeline),
    .begin = begin,
    .take = http_pipeline_take,
    .finish = finish,
    .end = http_pipeline_end,
};
