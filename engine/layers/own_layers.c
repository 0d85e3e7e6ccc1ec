#include "engine/layers/own_layers.h"

#include <stdlib.h>
#include <strings.h>

#include "engine/layers/formula_parser.h"

gm_layer_choice gm_input_of(const gm_options *options, const gm_formula *formula, size_t input)
{
    int64_t layer = formula->inputs[input].layer;
    return (gm_layer_choice){.layer = layer < 0 ? gm_own_layer(options, (size_t)(-1 - layer))
                                                : &gm_layer_table[layer],
                             .percent = formula->inputs[input].percent};
}

static bool add_row(gm_own_layers *own, gm_layer row, gm_error *err)
{
    for (size_t i = 0; i < own->count; i++)
        if (strcasecmp(own->rows[i].name, row.name) == 0)
            return gm_fail(err, GM_BAD_INPUT,
                           "two layers are named '%s'; give each channel and formula a name of its own",
                           row.name);
    row.unit = "";
    row.decimals = row.formula ? 4 : 6;
    row.is_own = true;
    own->rows[own->count++] = row;
    return true;
}

static bool add_rows(gm_options *options, gm_error *err)
{
    gm_own_layers *own = options->own_layers;
    const gm_field_list *fields = &options->channels;
    bool ok = true;
    for (int i = 0, rule; ok && (rule = gm_rule_of(fields->rules, i)); i++)
        ok = add_row(own,
                     (gm_layer){fields->items[i].name, .meaning = fields->items[i].field,
                                .channels = GM_CHANNEL(details) | gm_fields_channel(fields->rules),
                                .roles = GM_ROLE_BIT(GM_FIELD + i),
                                .number = (uint8_t)(GM_CELL_LAYER_COUNT + i),
                                .is_code = rule == GM_VOTE || rule == GM_TOP},
                     err);
    gm_formula *formula = own->formulas;
    GM_EACH(const gm_param, param, &options->params.list) {
        const char *name = gm_formula_name_in(param->name);
        if (ok && name && options->has.layer)
            ok = (gm_check_layer_name(name, err) || gm_fail_at(err, "%.64s", param->name)) &&
                 add_row(own,
                         (gm_layer){name, .meaning = param->value, .recipe = gm_make_formula,
                                    .formula = formula++},
                         err);
    }
    return ok;
}

/* The row's meaning is its formula's text. */
static bool compile(const gm_options *options, gm_layer *row, bool is_partial, gm_error *err)
{
    gm_formula *formula = (gm_formula *)row->formula;
    if (!gm_parse_formula(options, row, is_partial, formula, err))
        return false;
    for (size_t i = 0; i < formula->input_count; i++) {
        const gm_layer *input = gm_input_of(options, formula, i).layer;
        gm_layer_join(row, input);
        row->is_code |= input->is_code;
    }
    int last = formula->program.steps[formula->program.length - 1].kind;
    row->is_code |= last == GM_NOT || last == GM_KNOWN || (last >= GM_BELOW && last <= GM_OR);
    row->recipe = gm_make_formula;
    return true;
}

bool gm_own_layers_make(gm_options *options, bool is_partial, gm_error *err)
{
    size_t formulas = 0;
    GM_EACH(const gm_param, param, &options->params.list)
        formulas += options->has.layer && gm_formula_name_in(param->name);
    if (!formulas && !options->has.channels && !options->has.block)
        return true;
    if (formulas > GM_MOST_FORMULAS)
        return gm_fail(err, GM_BAD_INPUT, "there may be %d formulas at most", GM_MOST_FORMULAS);
    gm_own_layers *own = options->own_layers = calloc(1, sizeof *own + formulas * sizeof(gm_formula));
    if (!own)
        return gm_out_of_memory(err);
    bool ok = add_rows(options, err);
    for (size_t i = 0; ok && i < own->count; i++)
        ok = !own->rows[i].formula || compile(options, &own->rows[i], is_partial, err);
    own->block = (gm_layer){
        .unit = "", .meaning = gm_params_get(&options->params, "block"), .formula = &own->block_formula};
    ok = ok && (!options->has.block || compile(options, &own->block, is_partial, err));
    options->block = own->block_formula;
    return ok;
}

void gm_own_layers_free(gm_own_layers *layers)
{
    free(layers);
}

const double *gm_make_formula(gm_workbench *bench)
{
    double *values = bench->evaluation->values = gm_new_values(bench);
    gm_run(bench->queue, GM_OP_evaluate, bench->evaluation, bench->cells, 1);
    return values;
}
