#include "proto/in/name_words.h"

#include <ctype.h>

static bool is_word_byte(uint8_t byte)
{
    return isalnum(byte) || byte >= 0x80;
}

static bool starts_word(const uint8_t *at)
{
    return !is_word_byte(at[-1]) || gm_is_digit(at[-1]) != gm_is_digit(*at) ||
           (isupper(*at) && (islower(at[-1]) || (isupper(at[-1]) && islower(at[1]))));
}

gm_name_words gm_words_of(const char *name)
{
    gm_name_words words = {0};
    size_t length = 0;
    bool in_brackets = false;
    for (const uint8_t *at = (const uint8_t *)name; *at && length + 2 < sizeof words.text; at++) {
        if (*at == '(' || *at == '[')
            in_brackets = length && !(gm_is_digit(at[1]) && (at[2] == ')' || at[2] == ']'));
        in_brackets &= *at != ')' && *at != ']';
        if (in_brackets || !is_word_byte(*at))
            continue;
        if (length && starts_word(at))
            words.text[length++] = ' ';
        words.text[length++] = (char)tolower(*at);
    }
    return words;
}

size_t gm_place_among(gm_cursor word, const char *list)
{
    /* On words this short, strstr is several times as fast as memmem. */
    char text[sizeof(gm_name_words)];
    size_t length = gm_left(&word);
    if (length == 0 || length >= sizeof text)
        return 0;
    memcpy(text, word.at, length);
    text[length] = '\0';
    for (const char *at = list; (at = strstr(at, text)); at++)
        if ((at == list || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return (size_t)(at - list) + 1;
    return 0;
}

bool gm_has_word_among(const gm_name_words *words, const char *list)
{
    for (gm_cursor rest = gm_span_of(words->text); gm_left(&rest);)
        if (gm_place_among(gm_next_word(&rest), list))
            return true;
    return false;
}
