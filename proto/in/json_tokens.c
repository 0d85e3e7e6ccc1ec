#include "proto/in/json_tokens.h"

#include "proto/in/number.h"

enum { VALUE, FIRST_VALUE, KEY, FIRST_KEY, COLON, COMMA };

static bool in_object(const gm_json_tokens *tokens)
{
    return tokens->objects & 1;
}

static const char *expectation(const gm_json_tokens *tokens)
{
    switch (tokens->expected) {
    case KEY:
    case FIRST_KEY:
        return "a key in double quotes";
    case COLON:
        return "':'";
    case COMMA:
        return in_object(tokens) ? "',' or '}'" : "',' or ']'";
    default:
        return "a value";
    }
}

static bool refuse(const gm_json_tokens *tokens, const gm_cursor *in, gm_error *err)
{
    if (in->at == in->end)
        return gm_fail(err, GM_BAD_INPUT, "cut off where %s was expected; send the whole document",
                       expectation(tokens));
    if (*in->at < ' ' || *in->at > '~')
        return gm_fail(err, GM_BAD_INPUT, "expected %s, not the byte 0x%02x", expectation(tokens), *in->at);
    return gm_fail(err, GM_BAD_INPUT, "expected %s, not '%c'", expectation(tokens), *in->at);
}

static void end_value(gm_json_tokens *tokens)
{
    tokens->expected = tokens->depth ? COMMA : VALUE;
}

static bool read_string(gm_json_tokens *tokens, gm_cursor *in, gm_json_token *token, gm_error *err)
{
    const uint8_t *end = in->at + 1;
    while (end < in->end && *end != '"')
        end += *end == '\\' && end + 1 < in->end ? 2 : 1;
    if (end == in->end)
        return !in->last || gm_fail(err, GM_BAD_INPUT, "cut off inside a string; send the whole document");
    token->text = gm_span(in->at + 1, end);
    in->at = end + 1;
    token->kind = tokens->expected >= KEY ? GM_JSON_KEY : GM_JSON_STRING;
    if (token->kind == GM_JSON_KEY)
        tokens->expected = COLON;
    else
        end_value(tokens);
    return true;
}

static bool ends_word(uint8_t byte)
{
    return byte == ',' || byte == ']' || byte == '}' || byte <= ' ';
}

static bool read_word(gm_json_tokens *tokens, gm_cursor *in, gm_json_token *token, gm_error *err)
{
    const uint8_t *number_end = gm_scan_number(in->at, in->end, '.', &token->number);
    const uint8_t *end = number_end ? number_end : in->at;
    while (end < in->end && !ends_word(*end))
        end++;
    if (end == in->at)
        return refuse(tokens, in, err);
    if (end == in->end && !in->last)
        return true;
    token->text = gm_span(in->at, end);
    token->kind = GM_JSON_NUMBER;
    if (end != number_end) {
        token->number = gm_null();
        if (gm_equals(token->text, "true") || gm_equals(token->text, "false")) {
            token->kind = GM_JSON_BOOL;
            token->number = gm_equals(token->text, "true");
        } else if (!gm_equals(token->text, "null")) {
            return gm_fail(err, GM_BAD_INPUT, "expected a number or another value, not '%.*s'",
                           GM_QUOTED(token->text));
        }
    }
    in->at = end;
    end_value(tokens);
    return true;
}

static bool read_bracket(gm_json_tokens *tokens, gm_cursor *in, gm_json_token *token, gm_error *err)
{
    if (tokens->depth == GM_JSON_MAX_DEPTH)
        return gm_fail(err, GM_BAD_INPUT, "brackets are nested more than %d deep", GM_JSON_MAX_DEPTH);
    bool object = *in->at++ == '{';
    tokens->depth++;
    tokens->objects = tokens->objects << 1 | object;
    tokens->expected = object ? FIRST_KEY : FIRST_VALUE;
    token->kind = object ? GM_JSON_OBJECT : GM_JSON_ARRAY;
    return true;
}

/* Passes spaces, and a comma or colon where one is due. */
static void skip_to_token(gm_json_tokens *tokens, gm_cursor *in)
{
    for (; in->at < in->end; in->at++) {
        uint8_t byte = *in->at;
        if (byte == ',' && tokens->expected == COMMA)
            tokens->expected = in_object(tokens) ? KEY : VALUE;
        else if (byte == ':' && tokens->expected == COLON)
            tokens->expected = VALUE;
        else if (byte == '\n')
            tokens->line_ends++;
        else if (!gm_is_space(byte) && !(tokens->depth == 0 && byte < ' '))
            break;
    }
    tokens->offset = gm_offset(in);
}

bool gm_json_next(gm_json_tokens *tokens, gm_cursor *in, gm_json_token *token, gm_error *err)
{
    token->kind = GM_JSON_NONE;
    skip_to_token(tokens, in);
    if (in->at == in->end)
        return !in->last || tokens->depth == 0 || refuse(tokens, in, err);

    uint8_t byte = *in->at;
    unsigned expected = tokens->expected;
    if (byte == (in_object(tokens) ? '}' : ']') &&
        (expected == COMMA || expected == FIRST_VALUE || expected == FIRST_KEY)) {
        in->at++;
        tokens->depth--;
        tokens->objects >>= 1;
        end_value(tokens);
        token->kind = GM_JSON_CLOSE;
        return true;
    }
    if (byte == '"' && expected <= FIRST_KEY)
        return read_string(tokens, in, token, err);
    if (expected > FIRST_VALUE)
        return refuse(tokens, in, err);
    return byte == '[' || byte == '{' ? read_bracket(tokens, in, token, err)
                                      : read_word(tokens, in, token, err);
}

/* A few good tokens are more than binary spells by chance, and more than a title in brackets has. */
enum { ENOUGH_TOKENS = 6 };

static int count_good_tokens(gm_cursor text)
{
    gm_json_tokens tokens = {0};
    gm_json_token token;
    gm_error ignored;
    int count = 0;
    while (count < ENOUGH_TOKENS && gm_json_next(&tokens, &text, &token, &ignored))
        count = token.kind == GM_JSON_NONE ? ENOUGH_TOKENS : count + 1;
    return count;
}

gm_match gm_json_detect(gm_cursor head)
{
    gm_cursor line;
    gm_skip_byte_order_mark(&head);
    gm_skip_spaces(&head);
    /* A comment or a Markdown fence is refused, but as JSON's fault. */
    bool has_lead = false;
    for (; (gm_starts_with(head, "//") || gm_starts_with(head, "```")) && gm_next_line(&head, &line);
         has_lead = true)
        gm_skip_spaces(&head);
    if (!(gm_starts_with(head, "[") || gm_starts_with(head, "{")) || !gm_is_text(head))
        return GM_NO_MATCH;
    int count = count_good_tokens(head);
    if (count == ENOUGH_TOKENS && !has_lead)
        return GM_SURE;
    bool is_title = count == 1 && *head.at == '[' && gm_next_line(&head, &line) && gm_left(&head) &&
                    gm_contains(line, "]");
    return is_title ? GM_NO_MATCH : GM_LIKELY;
}
