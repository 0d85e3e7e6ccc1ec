/* grid/cells/fields.h: the channels that users choose. Each keeps one field of the points, by one rule.
 *
 * A cell holds them one after another, in words, and all zeros is empty. Merging is exact in any order. */
#pragma once

#include "grid/cells/stats.h"

enum { GM_MOST_FIELDS = 16, GM_MOST_VOTES = 32, GM_MOST_FIELD_WORDS = GM_MOST_VOTES };

typedef enum { GM_MEAN = 1, GM_LEAST, GM_GREATEST, GM_TOP, GM_VOTE } gm_field_rule;

/* Four bits for each field's rule, from the lowest up to the first that are 0. */
typedef uint64_t gm_field_rules;

#define GM_FIELD_TICKS 0x1p40
#define GM_MEAN_LIMIT 0x1p47

GM_INLINE int gm_rule_of(gm_field_rules rules, int field)
{
    return field < GM_MOST_FIELDS ? (int)(rules >> 4 * field & 15) : 0;
}

/* mean: the sum in ticks, low and high, and the count. min, max: a key. top: the keys of z and of the value.
 * vote: the least classes, rising, each with its count. */
GM_INLINE int gm_words_of_rule(int rule)
{
    return rule == GM_VOTE ? GM_MOST_VOTES : rule == GM_MEAN ? 3 : rule == GM_TOP ? 2 : rule != 0;
}

GM_INLINE int gm_words_before(gm_field_rules rules, int field)
{
    int words = 0;
    for (int i = 0; i < field; i++)
        words += gm_words_of_rule(gm_rule_of(rules, i));
    return words;
}

/* A vote is its class, plus an offset that makes it positive, above a count that stops at its greatest. */
#define GM_CLASS_OFFSET (0x1p31 + 1)
enum { GM_VOTE_BITS = 31, GM_FULL_VOTE = 0x7fffffff };

GM_INLINE void gm_cast_vote(uint64_t *votes, uint64_t vote)
{
    for (int i = 0; i < GM_MOST_VOTES && vote; i++) {
        uint64_t held = votes[i];
        if (held >> GM_VOTE_BITS == vote >> GM_VOTE_BITS) {
            votes[i] += GM_MIN(vote & GM_FULL_VOTE, GM_FULL_VOTE - (held & GM_FULL_VOTE));
            return;
        }
        if (!held || vote < held)
            votes[i] = vote, vote = held;
    }
}

GM_INLINE void gm_field_merge(int rule, uint64_t *into, const uint64_t *from)
{
    if (rule == GM_VOTE) {
        for (int i = 0; i < GM_MOST_VOTES && from[i]; i++)
            gm_cast_vote(into, from[i]);
    } else if (rule == GM_MEAN) {
        into[0] += from[0];
        into[1] += from[1] + (into[0] < from[0]);
        into[2] += from[2];
    } else if (rule != GM_TOP) {
        into[0] = GM_MAX(into[0], from[0]);
    } else if (from[0] > into[0] || (from[0] == into[0] && from[1] > into[1])) {
        into[0] = from[0], into[1] = from[1];
    }
}

/* A value that the rule cannot hold is left out. */
GM_INLINE void gm_field_add(int rule, uint64_t *into, double value, double z)
{
    uint64_t one[3] = {rule == GM_LEAST ? ~gm_key_of(value + 0.0) : gm_key_of(value + 0.0), 0, 1};
    if (rule == GM_VOTE) {
        double shifted = rint(value) + GM_CLASS_OFFSET;
        if (shifted >= 1 && shifted < 0x1p32 + GM_CLASS_OFFSET)
            gm_cast_vote(into, (uint64_t)(int64_t)shifted << GM_VOTE_BITS | 1);
        return;
    }
    if (!(fabs(value) < (rule == GM_MEAN ? GM_MEAN_LIMIT : HUGE_VAL)))
        return;
    if (rule == GM_MEAN) {
        double whole = floor(value);
        gm_u128 ticks =
            ((gm_u128)(gm_i128)(int64_t)whole << 40) + (uint64_t)llrint((value - whole) * GM_FIELD_TICKS);
        one[0] = (uint64_t)ticks, one[1] = (uint64_t)(ticks >> 64);
    } else if (rule == GM_TOP) {
        one[1] = one[0], one[0] = gm_key_of(z + 0.0);
    }
    gm_field_merge(rule, into, one);
}

GM_INLINE double gm_field_value(int rule, const uint64_t *words)
{
    if (!words[rule == GM_MEAN ? 2 : 0])
        return gm_null();
    if (rule == GM_MEAN)
        return gm_signed_to_double((gm_u128)words[1] << 64 | words[0]) / (double)words[2] / GM_FIELD_TICKS;
    if (rule != GM_VOTE)
        return gm_from_key(rule == GM_LEAST ? ~words[0] : words[rule == GM_TOP]);
    uint64_t best = words[0];
    for (int i = 1; i < GM_MOST_VOTES && words[i]; i++)
        best = (words[i] & GM_FULL_VOTE) > (best & GM_FULL_VOTE) ? words[i] : best;
    return (double)(int64_t)(best >> GM_VOTE_BITS) - GM_CLASS_OFFSET;
}

/* Whether points could make it. */
GM_INLINE bool gm_field_is_sound(int rule, const uint64_t *words)
{
    for (int i = 0; rule == GM_VOTE && i < GM_MOST_VOTES; i++)
        if (words[i] && (!(words[i] & GM_FULL_VOTE) ||
                         (i && (!words[i - 1] || words[i] >> GM_VOTE_BITS <= words[i - 1] >> GM_VOTE_BITS))))
            return false;
    if (rule == GM_MEAN ? words[2] >> 62
                        : rule == GM_TOP && words[0] && !(fabs(gm_from_key(words[0])) < HUGE_VAL))
        return false;
    return !words[rule == GM_MEAN ? 2 : 0] || fabs(gm_field_value(rule, words)) < HUGE_VAL;
}

/* All of a cell's. It starts empty if it is new, and `from` may be NULL. */
GM_INLINE void gm_fields_gain(gm_field_rules rules, uint64_t *into, const uint64_t *from, bool is_new)
{
    for (int i = 0, at = 0, rule; (rule = gm_rule_of(rules, i)) != 0; i++, at += gm_words_of_rule(rule)) {
        for (int word = 0; is_new && word < gm_words_of_rule(rule); word++)
            into[at + word] = 0;
        if (from)
            gm_field_merge(rule, into + at, from + at);
    }
}
