#include "engine/layers/formula_parser.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

typedef struct {
    const gm_options *options;
    gm_formula *formula;
    bool is_partial, is_block;
    int stack;
    /* The formulas that it has come to. One that is not done yet is named in a circle. */
    const gm_layer *met[GM_MOST_FORMULAS + 1];
    bool is_done[GM_MOST_FORMULAS + 1];
    int met_count;
    gm_error *err;
} compiler;

typedef struct {
    compiler *to;
    const gm_layer *row;
    const char *at;
    int depth;
} parser;

/* From the loosest. Of two that start alike, the longer comes first. */
enum { OF_OR, OF_AND, OF_NOT, OF_COMPARISON, OF_SUM, OF_PRODUCT, OF_SIGN };
static const struct {
    const char *text;
    int level;
    gm_step_kind kind;
} operators[] = {
    {"or", OF_OR, GM_OR},
    {"and", OF_AND, GM_AND},
    {"<=", OF_COMPARISON, GM_AT_MOST},
    {"<", OF_COMPARISON, GM_BELOW},
    {">=", OF_COMPARISON, GM_AT_LEAST},
    {">", OF_COMPARISON, GM_ABOVE},
    {"==", OF_COMPARISON, GM_EQUAL},
    {"!=", OF_COMPARISON, GM_UNEQUAL},
    {"+", OF_SUM, GM_ADD},
    {"-", OF_SUM, GM_SUBTRACT},
    {"*", OF_PRODUCT, GM_MULTIPLY},
    {"/", OF_PRODUCT, GM_DIVIDE},
};

static const struct {
    const char *name;
    gm_step_kind kind;
    int arguments; /* Of min and max, the fewest. */
} functions[] = {{"min", GM_LESSER, 2}, {"max", GM_GREATER, 2}, {"abs", GM_ABS, 1},
                 {"sqrt", GM_SQRT, 1},  {"known", GM_KNOWN, 1}, {"where", GM_WHERE, 3}};

#define PLUS_HINT "a bare + in a URL arrives as a space, so write %%2B"

static bool locate(const parser *self)
{
    return gm_fail_at(self->to->err, "%s%s=%.100s: at character %td", self->row->name ? "layer." : "block",
                      self->row->name ? self->row->name : "", self->row->meaning,
                      self->at - self->row->meaning + 1);
}

#define REFUSE(self, ...) (gm_fail((self)->to->err, GM_BAD_INPUT, __VA_ARGS__) || locate(self))

static bool is_of_a_name(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || letter == '.';
}

static char next_letter(parser *self)
{
    self->at += strspn(self->at, " \t\r\n");
    return *self->at;
}

static bool take(parser *self, const char *text)
{
    size_t length = strlen(text);
    next_letter(self);
    if (strncasecmp(self->at, text, length) != 0 || (is_of_a_name(*text) && is_of_a_name(self->at[length])))
        return false;
    self->at += length;
    return true;
}

static bool emit(parser *self, gm_step_kind kind, size_t index)
{
    gm_program *program = &self->to->formula->program;
    self->to->stack += kind < GM_KEEP ? 1 : kind < GM_ADD ? 0 : kind < GM_WHERE ? -1 : -2;
    if (program->length == GM_MOST_STEPS)
        return REFUSE(
            self, "it is too long: with the formulas that it names, it may have %d operands and operators",
            GM_MOST_STEPS);
    if (self->to->stack > GM_STACK_ROOM)
        return REFUSE(self, "it is too deep: %d operands at most may wait for their operators",
                      GM_STACK_ROOM);
    program->steps[program->length].kind = (uint8_t)kind;
    program->steps[program->length++].index = (uint8_t)index;
    return true;
}

static bool push_number(parser *self, double number)
{
    gm_formula *formula = self->to->formula;
    size_t index = 0;
    while (index < formula->number_count && formula->program.numbers[index] != number)
        index++;
    if (index == GM_MOST_NUMBERS)
        return REFUSE(self, "it may have %d different numbers at most", GM_MOST_NUMBERS);
    formula->number_count += index == formula->number_count;
    formula->program.numbers[index] = number;
    return emit(self, GM_PUSH_NUMBER, index);
}

static bool push_input(parser *self, const gm_layer_choice *choice)
{
    gm_formula *formula = self->to->formula;
    const gm_layer *row = choice->layer;
    if (self->to->is_block && (row->options & GM_OPTION(block)))
        return REFUSE(self, "%s depends on block, which makes a circle", row->name);
    int64_t layer = row->is_own ? GM_CELL_LAYER_COUNT - 1 - row->number : row - gm_layer_table;
    size_t index = 0;
    while (index < formula->input_count &&
           (formula->inputs[index].layer != layer || formula->inputs[index].percent != choice->percent))
        index++;
    if (index == GM_MOST_INPUTS)
        return REFUSE(self, "it may read %d different layers at most", GM_MOST_INPUTS);
    formula->input_count += index == formula->input_count;
    formula->inputs[index].layer = layer;
    formula->inputs[index].percent = choice->percent;
    return emit(self, GM_PUSH_INPUT, index);
}

static bool parse_level(parser *self, int level);

static bool refuse_rest(parser *self, const char *expected)
{
    char letter = next_letter(self);
    if (is_of_a_name(letter) || letter == '(')
        return REFUSE(self, "two operands stand in a row; " PLUS_HINT);
    if (letter == '=' || letter == '&' || letter == '|')
        return REFUSE(self, "'%c' is no operator; write %s", letter,
                      letter == '='   ? "=="
                      : letter == '&' ? "and"
                                      : "or");
    return letter ? REFUSE(self, "expected %s, not '%.8s'", expected, self->at)
                  : REFUSE(self, "expected %s, but it ends", expected);
}

static bool parse_whole(compiler *to, const gm_layer *row)
{
    parser self = {to, row, row->meaning, 0};
    if (strlen(row->meaning) > GM_LONGEST_FORMULA) {
        self.at += GM_LONGEST_FORMULA;
        return REFUSE(&self, "it is too long: a formula may have %d characters", GM_LONGEST_FORMULA);
    }
    int number = to->met_count++;
    to->met[number] = row;
    to->is_done[number] =
        parse_level(&self, OF_OR) && (!next_letter(&self) || refuse_rest(&self, "an operator"));
    return to->is_done[number];
}

/* The first that is met is the one being made, which nothing keeps. */
static bool push_formula(parser *self, const gm_layer *row)
{
    compiler *to = self->to;
    int number = 0;
    while (number < to->met_count && to->met[number] != row)
        number++;
    if (number == to->met_count)
        return parse_whole(to, row) && emit(self, GM_KEEP, (size_t)number - 1);
    return to->is_done[number] ? emit(self, GM_PUSH_KEPT, (size_t)number - 1)
                               : REFUSE(self, "%s depends on itself, in a circle", row->name);
}

static bool parse_deeper(parser *self, int level)
{
    if (++self->depth > GM_DEEPEST_FORMULA)
        return REFUSE(self, "it is too deep: brackets, calls and signs may nest %d times",
                      GM_DEEPEST_FORMULA);
    bool ok = parse_level(self, level);
    self->depth--;
    return ok;
}

static bool parse_call(parser *self, size_t function)
{
    gm_step_kind kind = functions[function].kind;
    bool takes_more = kind == GM_LESSER || kind == GM_GREATER;
    int count = 0, wanted = functions[function].arguments;
    do {
        if (!parse_deeper(self, OF_OR) || (++count > 1 && takes_more && !emit(self, kind, 0)))
            return false;
    } while (take(self, ","));
    if (next_letter(self) != ')')
        return refuse_rest(self, "',' or ')'");
    if (takes_more && count < wanted)
        return REFUSE(self, "%s() takes two arguments or more; to add to that layer, " PLUS_HINT,
                      functions[function].name);
    if (!takes_more && count != wanted)
        return REFUSE(self, "%s() takes %d argument%s, not %d", functions[function].name, wanted,
                      wanted > 1 ? "s" : "", count);
    self->at++;
    return takes_more || emit(self, kind, 0);
}

static bool parse_number(parser *self)
{
    char *end;
    double number = strtod(self->at, &end);
    if (end == self->at || is_of_a_name(*end) || self->at + strspn(self->at, "0123456789.eE+-") < end ||
        !isfinite(number))
        return REFUSE(self, "'%.8s' does not start with a finite number", self->at);
    bool ok = push_number(self, number);
    self->at = end;
    return ok;
}

static bool parse_name(parser *self)
{
    char name[64];
    size_t length = 0;
    while (is_of_a_name(self->at[length]))
        length++;
    snprintf(name, sizeof name, "%.*s", (int)length, self->at);
    const char *start = self->at;
    self->at += length;
    for (size_t i = 0; i < GM_COUNT_OF(functions); i++)
        if (strcasecmp(functions[i].name, name) == 0 && take(self, "("))
            return parse_call(self, i);
    bool looks_called = *self->at == '(';
    self->at = start;
    gm_layer_choice choice;
    bool ok;
    if (gm_find_layer(self->to->options, name, &choice))
        ok = choice.layer->formula ? push_formula(self, choice.layer) : push_input(self, &choice);
    else if (looks_called)
        ok = REFUSE(self, "'%s' is no function; those are min, max, abs, sqrt, where and known", name);
    else
        ok = self->to->is_partial ? push_number(self, 0)
                                  : gm_refuse_layer(self->to->options, name, self->to->err) || locate(self);
    self->at += length;
    return ok;
}

static bool parse_operand(parser *self)
{
    if (take(self, "-"))
        return parse_deeper(self, OF_SIGN) && emit(self, GM_NEGATE, 0);
    if (take(self, "+"))
        return parse_deeper(self, OF_SIGN);
    if (take(self, "("))
        return parse_deeper(self, OF_OR) && (take(self, ")") || refuse_rest(self, "')'"));
    char letter = next_letter(self);
    if (isdigit((unsigned char)letter) || letter == '.')
        return parse_number(self);
    return is_of_a_name(letter) ? parse_name(self) : refuse_rest(self, "a number, a layer or '('");
}

static bool take_operator(parser *self, int level, gm_step_kind *kind)
{
    for (size_t i = 0; i < GM_COUNT_OF(operators); i++) {
        *kind = operators[i].kind;
        if (operators[i].level == level && take(self, operators[i].text))
            return true;
    }
    return false;
}

static bool parse_level(parser *self, int level)
{
    if (level == OF_SIGN)
        return parse_operand(self);
    if (level == OF_NOT && take(self, "not"))
        return parse_deeper(self, OF_NOT) && emit(self, GM_NOT, 0);
    bool ok = parse_level(self, level + 1);
    gm_step_kind kind;
    for (int count = 0; ok && take_operator(self, level, &kind); count++)
        ok = count && level == OF_COMPARISON ? REFUSE(self, "comparisons do not chain; write a < b and b < c")
                                             : parse_level(self, level + 1) && emit(self, kind, 0);
    return ok;
}

bool gm_parse_formula(const gm_options *options, const gm_layer *row, bool is_partial, gm_formula *formula,
                      gm_error *err)
{
    memset(formula, 0, sizeof *formula);
    return parse_whole(&(compiler){options, formula, is_partial, .is_block = !row->name, .err = err}, row);
}
