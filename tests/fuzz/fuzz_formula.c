#include "tests/fuzz/fuzz_formula.h"

#include <stdlib.h>

#include "engine/layers/layers.h"
#include "engine/options/options.h"

static void run(const gm_formula *formula)
{
    const double inputs[] = {gm_null(), 0, -2.5};
    double value;
    gm_evaluate_args args = {.program = formula->program, .values = &value};
    int depth = 0;
    for (uint32_t i = 0; i < args.program.length; i++) {
        int kind = args.program.steps[i].kind;
        depth += kind < GM_KEEP ? 1 : kind == GM_WHERE ? -2 : kind >= GM_ADD ? -1 : 0;
        if (depth < 1 || depth > GM_STACK_ROOM)
            abort();
    }
    for (size_t i = 0; i < formula->input_count; i++)
        args.inputs[i] = &inputs[i % GM_COUNT_OF(inputs)];
    gm_evaluate(&args, 0, 0);
    if (depth != 1 || isinf(value))
        abort();
}

bool fuzz_formula(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"block", "layer.a", "layer.b", "layer.c"};
    char *text = strndup((const char *)data, size), *rest = text;
    gm_params params = {0};
    gm_error err = {0};
    gm_params_add(&params, "channels", "label:vote", &err);
    for (size_t i = 0; rest && i < GM_COUNT_OF(names); i++)
        gm_params_add(&params, names[i], strsep(&rest, ";"), &err);
    gm_options options;
    bool accepted = gm_options_read(&options, &(gm_option_sources){GM_PRESET_OPTIONS, .own = &params}, &err);
    if (!accepted && (err.status != GM_BAD_INPUT || !strstr(err.detail, "at character")))
        abort();
    if (accepted)
        run(&options.block);
    for (size_t i = 1; accepted && gm_own_layer(&options, i); i++)
        run(gm_own_layer(&options, i)->formula);
    gm_options_free(&options);
    gm_params_free(&params);
    free(text);
    return accepted;
}
