/* csv: a line for each cell that has a value, with its centre. The backend prints the numbers. */
#include "grid/backend/ops.h"
#include "proto/out/formats.h"

/* As many as float64 holds beside the whole digits, so that 5412345.005 is not 5412345.004999999. */
static uint8_t center_decimals(const gm_geometry *grid)
{
    gm_box box = gm_geometry_bounds(grid);
    double farthest = fmax(fmax(fabs(box.xmin), fabs(box.xmax)), fmax(fabs(box.ymin), fabs(box.ymax)));
    int spare = 15 - (int)gm_digit_count((uint64_t)fmin(farthest, 1e14));
    return (uint8_t)GM_MIN(spare, GM_MAX_DECIMALS);
}

bool gm_encode_csv(const gm_answer *answer, gm_rope *body, gm_error *err)
{
    const gm_raster *raster = answer->raster;
    gm_sparse cells;
    if (!gm_raster_sparse(raster, &cells, err) || !gm_rope_printf(body, err, "x,y"))
        return false;
    GM_RUN(raster->queue, to_centers, (uint32_t)cells.count, 1, .grid = raster->grid, .xs = cells.cols,
           .ys = cells.rows);

    uint8_t decimals = center_decimals(&raster->grid);
    gm_printout table = {.columns = {cells.cols, cells.rows},
                         .decimals = {decimals, decimals},
                         .column_count = 2,
                         .style = GM_PRINT_CSV};
    for (size_t i = 0; i < raster->band_count; i++) {
        if (!gm_rope_printf(body, err, ",%s", raster->bands[i].choice.name))
            return false;
        table.columns[table.column_count] = cells.values[i];
        table.decimals[table.column_count++] = gm_band_decimals(answer, i);
    }
    table.row_length = table.column_count;
    table.items = cells.count * table.column_count;
    if (cells.count && !gm_rope_printf(body, err, "\n"))
        return false;
    gm_print(raster->queue, &table, body);
    return gm_rope_printf(body, err, "\n") && gm_wait(raster->queue, err);
}
