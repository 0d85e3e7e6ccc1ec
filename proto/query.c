#include "proto/query.h"

#include <ctype.h>
#include <stdlib.h>

bool gm_percent_decode(char *text, gm_error *err)
{
    char *to = text;
    for (const char *from = text; *from; from++) {
        if (*from != '%') {
            *to++ = *from;
            continue;
        }
        if (!isxdigit((unsigned char)from[1]) || !isxdigit((unsigned char)from[2]) ||
            !strncmp(from, "%00", 3))
            return gm_fail(err, GM_BAD_INPUT,
                           "the URL holds the bad escape '%.3s'; write a %% itself as %%25", from);
        *to++ = (char)strtol((char[]){from[1], from[2], 0}, NULL, 16);
        from += 2;
    }
    *to = 0;
    return true;
}

/* A plus is a space, except in a number such as 1e+3, which people paste unescaped. */
static void decode_pluses(char *text)
{
    for (size_t i = 0; text[i]; i++) {
        if (text[i] != '+')
            continue;
        bool in_exponent = i >= 2 && strchr("eE", text[i - 1]) && strchr("0123456789.", text[i - 2]) &&
                           isdigit((unsigned char)text[i + 1]);
        if (!in_exponent)
            text[i] = ' ';
    }
}

bool gm_params_add_query(gm_params *params, const char *query, gm_error *err)
{
    char *copy = strdup(query), *rest = NULL;
    if (!copy)
        return gm_out_of_memory(err);
    decode_pluses(copy);
    bool ok = true;
    for (char *name = strtok_r(copy, "&", &rest); ok && name; name = strtok_r(NULL, "&", &rest)) {
        char *value = strchrnul(name, '=');
        if (*value)
            *value++ = 0;
        ok = gm_percent_decode(name, err) && gm_percent_decode(value, err) &&
             gm_params_add(params, name, value, err);
    }
    free(copy);
    return ok;
}
