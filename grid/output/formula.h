/* grid/output/formula.h: a formula over layers, as steps on a stack. It has no jumps, so it always ends. */
#pragma once

#include "grid/terrain/elementary.h"

enum {
    GM_MOST_STEPS = 1000,
    GM_MOST_NUMBERS = 128,
    GM_MOST_INPUTS = 32,
    GM_MOST_FORMULAS = 32,
    GM_STACK_ROOM = 64
};

typedef enum {
    /* These have an index. */
    GM_PUSH_NUMBER,
    GM_PUSH_INPUT,
    GM_PUSH_KEPT,
    GM_KEEP, /* The value of another formula, for its next use. */
    /* These take one value. */
    GM_NEGATE,
    GM_NOT,
    GM_ABS,
    GM_SQRT,
    GM_KNOWN,
    /* These take two. */
    GM_ADD,
    GM_SUBTRACT,
    GM_MULTIPLY,
    GM_DIVIDE,
    GM_LESSER,
    GM_GREATER,
    GM_BELOW,
    GM_AT_MOST,
    GM_ABOVE,
    GM_AT_LEAST,
    GM_EQUAL,
    GM_UNEQUAL,
    GM_AND,
    GM_OR,
    /* This takes three. */
    GM_WHERE,
} gm_step_kind;

typedef struct {
    uint32_t length;
    struct {
        uint8_t kind, index;
    } steps[GM_MOST_STEPS];
    double numbers[GM_MOST_NUMBERS];
} gm_program;

/* Unused bytes are zeros, so that two compare as bytes. */
typedef struct {
    gm_program program;
    uint32_t number_count, input_count;
    struct {
        double percent;
        int64_t layer; /* Its place in the table, or for a user's channel -1, -2 and so on. */
    } inputs[GM_MOST_INPUTS];
} gm_formula;

GM_INLINE double gm_apply_to_one(int kind, double a)
{
    return kind == GM_KNOWN    ? (double)!gm_is_null(a)
           : gm_is_null(a)     ? a
           : kind == GM_NEGATE ? -a
           : kind == GM_NOT    ? (double)(a == 0)
           : kind == GM_ABS    ? fabs(a)
           : a >= 0            ? sqrt(a)
                               : gm_null();
}

GM_INLINE double gm_apply_to_two(int kind, double a, double b)
{
    switch (kind) {
    case GM_ADD:
        return a + b;
    case GM_SUBTRACT:
        return a - b;
    case GM_MULTIPLY:
        return a * b;
    case GM_DIVIDE:
        return a / b;
    case GM_LESSER:
        return gm_lesser(a, b);
    case GM_GREATER:
        return gm_greater(a, b);
    case GM_BELOW:
        return a < b;
    case GM_AT_MOST:
        return a <= b;
    case GM_ABOVE:
        return a > b;
    case GM_AT_LEAST:
        return a >= b;
    case GM_EQUAL:
        return a == b;
    case GM_UNEQUAL:
        return a != b;
    case GM_AND:
        return a != 0 && b != 0;
    default:
        return a != 0 || b != 0;
    }
}

typedef struct {
    gm_program program;
    const double *inputs[GM_MOST_INPUTS];
    uint32_t heights; /* A bit for each input that `rise` is added to. */
    double rise;
    double *values;
} gm_evaluate_args;

/* Whatever is not finite becomes null at once. The parser sees to it that no step finds too few values. */
/* NOLINTBEGIN(clang-analyzer-core.CallAndMessage,clang-analyzer-core.uninitialized.Assign) */
GM_INLINE void gm_evaluate(const gm_evaluate_args *args, uint32_t cell, GM_UNUSED uint32_t row)
{
    double below[GM_STACK_ROOM], kept[GM_MOST_FORMULAS], top = 0;
    int depth = 0;
    for (uint32_t i = 0; i < args->program.length; i++) {
        int kind = args->program.steps[i].kind, index = args->program.steps[i].index;
        if (kind == GM_KEEP) {
            kept[index] = top;
        } else if (kind < GM_KEEP) {
            below[depth++] = top;
            top = kind == GM_PUSH_NUMBER ? args->program.numbers[index]
                  : kind == GM_PUSH_INPUT
                      ? args->inputs[index][cell] + (args->heights >> index & 1 ? args->rise : 0)
                      : kept[index];
        } else if (kind < GM_ADD) {
            top = gm_apply_to_one(kind, top);
        } else if (kind == GM_WHERE) {
            depth -= 2;
            top = gm_is_null(below[depth]) ? gm_null() : below[depth] != 0 ? below[depth + 1] : top;
        } else {
            double first = below[--depth], result = gm_apply_to_two(kind, first, top);
            top = gm_is_null(first) || gm_is_null(top) || !(fabs(result) < HUGE_VAL) ? gm_null() : result;
        }
    }
    args->values[cell] = gm_tidy(top);
}
/* NOLINTEND(clang-analyzer-core.CallAndMessage,clang-analyzer-core.uninitialized.Assign) */
