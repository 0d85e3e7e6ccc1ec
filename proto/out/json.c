/* json, sparse and summary: one small head from cJSON, then bulk numbers that the backend prints. */
#include "proto/document.h"
#include "proto/out/crs_json.h"
#include "proto/out/formats.h"

static cJSON *describe_points(const gm_point_counts *points)
{
    cJSON *object = cJSON_CreateObject();
    return gm_json_if(gm_json_add(object, "received", gm_json_count(points->received)) &&
                          gm_json_add(object, "binned", gm_json_count(points->binned)) &&
                          gm_json_add(object, "outside", gm_json_count(points->outside)) &&
                          gm_json_add(object, "filtered", gm_json_count(points->filtered)) &&
                          gm_json_add(object, "invalid", gm_json_count(points->invalid)),
                      object);
}

static cJSON *describe_input(const gm_input_report *input)
{
    cJSON *object = cJSON_CreateObject();
    return gm_json_if(gm_json_add(object, "format", gm_json_text(input->format)) &&
                          gm_json_add(object, "detail", gm_json_text(input->detail)),
                      object);
}

static cJSON *describe_alignment(const gm_alignment *alignment)
{
    const char *reason = gm_alignment_reason(alignment);
    cJSON *object = cJSON_CreateObject();
    return gm_json_if(gm_json_add(object, "corrected", cJSON_CreateBool(!reason)) &&
                          gm_json_add(object, "height", gm_json_rounded(alignment->height, 4)) &&
                          gm_json_add(object, "roll", gm_json_rounded(alignment->roll * (180 / M_PI), 4)) &&
                          gm_json_add(object, "pitch", gm_json_rounded(alignment->pitch * (180 / M_PI), 4)) &&
                          gm_json_add(object, "cells", gm_json_count(alignment->cells)) &&
                          gm_json_add(object, "offset", gm_json_rounded(alignment->offset, 4)) &&
                          (!reason || gm_json_add(object, "reason", gm_json_text(reason))),
                      object);
}

static cJSON *describe_stats(const gm_answer *answer)
{
    cJSON *stats = cJSON_CreateObject();
    bool ok = true;
    for (size_t i = 0; ok && i < answer->raster->band_count; i++) {
        const gm_band *band = &answer->raster->bands[i];
        unsigned decimals = gm_band_decimals(answer, i);
        cJSON *object = cJSON_AddObjectToObject(stats, band->choice.name);
        ok = gm_json_add(object, "cells", gm_json_count(band->summary.cells)) &&
             gm_json_add(object, "min", gm_json_rounded(band->summary.min, decimals)) &&
             gm_json_add(object, "max", gm_json_rounded(band->summary.max, decimals)) &&
             gm_json_add(object, "mean", gm_json_rounded(band->summary.mean, decimals)) &&
             gm_json_add(object, "stddev", gm_json_rounded(band->summary.stddev, decimals));
    }
    return gm_json_if(ok, stats);
}

static cJSON *describe_warnings(const gm_warnings *warnings)
{
    cJSON *list = cJSON_CreateArray();
    bool ok = true;
    for (size_t i = 0; ok && i < warnings->count; i++)
        ok = gm_json_add(list, NULL, gm_json_text(warnings->text[i]));
    return gm_json_if(ok, list);
}

static cJSON *describe(const gm_answer *answer)
{
    cJSON *head = cJSON_CreateObject();
    return gm_json_if(
        gm_json_add(head, "grid", gm_json_grid(&answer->raster->grid)) &&
            gm_json_add_crs(head, answer->crs) &&
            (!answer->version || gm_json_add(head, "version", gm_json_count(*answer->version))) &&
            (!answer->input || gm_json_add(head, "input", describe_input(answer->input))) &&
            (!answer->points || gm_json_add(head, "points", describe_points(answer->points))) &&
            (!answer->alignment || gm_json_add(head, "alignment", describe_alignment(answer->alignment))) &&
            gm_json_add(head, "stats", describe_stats(answer)) &&
            gm_json_add(head, "warnings", describe_warnings(answer->warnings)),
        head);
}

void gm_print_array(gm_queue *queue, const double *values, size_t count, size_t row_length, uint8_t decimals,
                    gm_rope *body)
{
    gm_printout table = {.columns = {values},
                         .decimals = {decimals},
                         .column_count = 1,
                         .items = count,
                         .row_length = row_length,
                         .style = GM_PRINT_JSON};
    gm_print(queue, &table, body);
}

bool gm_encode_summary(const gm_answer *answer, gm_rope *body, gm_error *err)
{
    return gm_json_write(describe(answer), false, body, err);
}

bool gm_encode_json(const gm_answer *answer, gm_rope *body, gm_error *err)
{
    const gm_raster *raster = answer->raster;
    if (!gm_json_write(describe(answer), true, body, err))
        return false;
    for (size_t i = 0; i < raster->band_count; i++) {
        if (!gm_rope_printf(body, err, "%s\"%s\":[[", i ? "]]," : ",\n \"layers\":{",
                            raster->bands[i].choice.name))
            return false;
        gm_print_array(raster->queue, raster->bands[i].values, gm_cell_count(&raster->grid),
                       raster->grid.width, gm_band_decimals(answer, i), body);
    }
    return gm_rope_printf(body, err, "]]}}\n") && gm_wait(raster->queue, err);
}

bool gm_encode_sparse(const gm_answer *answer, gm_rope *body, gm_error *err)
{
    const gm_raster *raster = answer->raster;
    gm_sparse cells;
    if (!gm_raster_sparse(raster, &cells, err) || !gm_json_write(describe(answer), true, body, err) ||
        !gm_rope_printf(body, err, ",\n \"cells\":{\"col\":["))
        return false;
    gm_print_array(raster->queue, cells.cols, cells.count, cells.count, 0, body);
    if (!gm_rope_printf(body, err, "],\"row\":["))
        return false;
    gm_print_array(raster->queue, cells.rows, cells.count, cells.count, 0, body);
    for (size_t i = 0; i < raster->band_count; i++) {
        if (!gm_rope_printf(body, err, "],\"%s\":[", raster->bands[i].choice.name))
            return false;
        gm_print_array(raster->queue, cells.values[i], cells.count, cells.count, gm_band_decimals(answer, i),
                       body);
    }
    return gm_rope_printf(body, err, "]}}\n") && gm_wait(raster->queue, err);
}
