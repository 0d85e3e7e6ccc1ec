#include "proto/in/axes.h"

#include <stdio.h>

enum { MOST_CANDIDATES = 48 };

/* The likeliest first. */
static const char *const axis_words[3] = {
    "x easting east eastings rechtswert ostwert longitude lon lng long e",
    "y northing north northings hochwert nordwert latitude lat n",
    "z elevation elev height altitude alt h\xc3\xb6he hoehe hgt ht rl h"};

/* These do not tell one position from another. */
static const char neutral_words[] =
    "m mm cm km meter meters metre metres ft feet foot us usft ftus sft ift in "
    "deg degree degrees dd coord coords coordinate coordinates pos position";
/* What else has three axes. */
static const char other_quantities[] =
    "normal normals norm nrm vel velocity speed acc accel acceleration gyro angular linear mag magnetic "
    "force orientation quat quaternion rot rotation angle rad dir direction err error sigma sd std stddev "
    "stdev dev var variance cov covariance rms accuracy precision uncertainty residual delta diff scale "
    "offset min max size pixel pix px image img index idx";
/* As in v_x: perhaps a velocity, perhaps a second position. */
static const char doubtful_qualifiers[] = "a d n q v";
/* A height may have these where x and y do not. An antenna's or a tree's is no coordinate. */
static const char height_qualifiers[] =
    "orth ortho orthometric ell ellip ellips ellipsoid ellipsoidal geodetic msl amsl asl abs absolute ground "
    "surface point dem dtm dsm gps gnss wgs egm navd ngvd nap nn nhn odn ahd";
static const char vector_words[] =
    "xyz point points pos position positions coord coords coordinate coordinates location vertex vertices";

typedef struct {
    const gm_column *column;
    gm_role axis;
    size_t rank;
    gm_name_words qualifier;
    unsigned part; /* Of a vector: a bit for its index, until that has given it an axis. */
} candidate;

typedef struct {
    candidate items[MOST_CANDIDATES];
    size_t count;
} candidates;

static void add_word(gm_name_words *words, gm_cursor word)
{
    size_t used = strlen(words->text);
    snprintf(words->text + used, sizeof words->text - used, "%s%.*s", used ? " " : "", GM_QUOTED(word));
}

static candidate read_name(const char *name)
{
    const candidate none = {.axis = GM_ROLES};
    candidate found = none;
    gm_name_words words = gm_words_of(name);
    if (gm_place_among(gm_span_of(words.text), "px py pz"))
        return (candidate){.axis = (gm_role)(words.text[1] - 'x'), .qualifier = {"p"}};
    gm_cursor rest = gm_span_of(words.text);
    /* "2:y" starts with its column's number. */
    if (gm_is_digit((uint8_t)words.text[0]))
        gm_next_word(&rest);
    while (gm_left(&rest)) {
        gm_cursor word = gm_next_word(&rest);
        gm_role axis = GM_X;
        while (axis <= GM_Z && !gm_place_among(word, axis_words[axis]))
            axis++;
        if (axis <= GM_Z && found.axis != GM_ROLES && found.axis != axis)
            return none;
        if (axis <= GM_Z) {
            found.axis = axis;
            found.rank = gm_place_among(word, axis_words[axis]);
        } else if (!gm_place_among(word, neutral_words)) {
            add_word(&found.qualifier, word);
        }
    }
    bool is_angle = found.axis == GM_Z && strcasestr(name, "deg");
    return found.axis == GM_ROLES || is_angle || gm_has_word_among(&found.qualifier, other_quantities)
               ? none
               : found;
}

gm_role gm_axis_in(const char *name)
{
    gm_role axis = read_name(name).axis;
    return axis <= GM_Z || gm_role_of(name) > GM_Z ? axis : gm_role_of(name);
}

/* As in posx, Xw or zground. So is "year" read, which does no harm without an "xear". */
static candidate read_joined_name(const char *name)
{
    if (gm_role_of(name) <= GM_Z)
        return (candidate){.axis = gm_role_of(name)};
    char parted[GM_NAME_SIZE + 1];
    snprintf(parted, sizeof parted, "%.1s %s", name, name + (name[0] != '\0'));
    return name[0] && strchr("xyzXYZ", name[0]) ? read_name(parted) : (candidate){.axis = GM_ROLES};
}

/* As in Points_m_XYZ:0. */
static candidate read_vector_part(const char *name)
{
    candidate found = {.axis = GM_ROLES, .qualifier = gm_words_of(name)};
    char *last = strrchr(found.qualifier.text, ' ');
    if (!last || !gm_is_digit((uint8_t)last[1]) || last[2])
        return found;
    *last = '\0';
    if (gm_has_word_among(&found.qualifier, vector_words) &&
        !gm_has_word_among(&found.qualifier, other_quantities))
        found.part = 1U << (last[1] - '0');
    return found;
}

/* A position has just three parts, counted from 0 or from 1. */
static void number_parts(candidates *all)
{
    for (candidate *each = all->items; each < all->items + all->count; each++) {
        unsigned parts = 0;
        for (const candidate *other = all->items; each->part && other < all->items + all->count; other++)
            parts |= strcmp(other->qualifier.text, each->qualifier.text) == 0 ? other->part : 0;
        if (parts == 7 || parts == 7 << 1)
            each->axis = (gm_role)(__builtin_ctz(each->part) - __builtin_ctz(parts));
    }
}

/* False if there are too many for any to be the one. */
static bool gather(const gm_columns *columns, candidates *all)
{
    all->count = 0;
    for (const gm_column *column = columns->items; column < columns->items + columns->count; column++) {
        candidate next = read_name(column->name);
        if (next.axis == GM_ROLES && strpbrk(column->name, "0123456789"))
            next = read_vector_part(column->name);
        if (next.axis == GM_ROLES && !next.part && strpbrk(column->name, "xyzXYZ"))
            next = read_joined_name(column->name);
        if (next.axis == GM_ROLES && !next.part)
            continue;
        if (all->count == MOST_CANDIDATES)
            return false;
        next.column = column;
        all->items[all->count++] = next;
    }
    number_parts(all);
    return true;
}

/* The likeliest name for the axis that has this qualifier; NULL for none, or for two that are as likely. */
static const candidate *best_with(const candidates *all, gm_role axis, const gm_name_words *qualifier)
{
    const candidate *best = NULL;
    bool tied = false;
    for (const candidate *each = all->items; each < all->items + all->count; each++) {
        if (each->axis != axis || strcmp(each->qualifier.text, qualifier->text) != 0 ||
            (best && each->rank > best->rank))
            continue;
        tied = best && each->rank == best->rank;
        best = each;
    }
    return tied ? NULL : best;
}

static bool qualifies_height(const gm_name_words *qualifier)
{
    for (gm_cursor rest = gm_span_of(qualifier->text); gm_left(&rest);) {
        gm_cursor word = gm_next_word(&rest);
        if (!gm_is_digit(*word.at) && !gm_place_among(word, height_qualifiers))
            return false;
    }
    return true;
}

/* For an x and a y whose qualifier no height shares. */
static const candidate *only_height(const candidates *all)
{
    const candidate *found = NULL;
    for (const candidate *each = all->items; each < all->items + all->count; each++) {
        if (each->axis != GM_Z || !qualifies_height(&each->qualifier))
            continue;
        if (found && strcmp(found->qualifier.text, each->qualifier.text) != 0)
            return NULL;
        found = each;
    }
    return found ? best_with(all, GM_Z, &found->qualifier) : NULL;
}

static bool choose(const candidates *all, const gm_column *axes[3])
{
    const candidate *x = NULL, *y = NULL, *z = NULL;
    size_t pairs = 0, triples = 0;
    for (const candidate *each = all->items; each < all->items + all->count; each++) {
        const candidate *its_y = best_with(all, GM_Y, &each->qualifier),
                        *its_z = best_with(all, GM_Z, &each->qualifier);
        if (each != best_with(all, GM_X, &each->qualifier) || !its_y)
            continue;
        pairs++;
        triples += its_z != NULL;
        if (its_z || !x)
            x = each, y = its_y, z = its_z;
    }
    /* Of several pairs, only a qualifier that it shares can tie a height to one. */
    if (!x || (pairs > 1 && (triples != 1 || !x->qualifier.text[0])) ||
        gm_place_among(gm_span_of(x->qualifier.text), doubtful_qualifiers))
        return false;
    z = z ? z : only_height(all);
    if (z)
        axes[GM_X] = x->column, axes[GM_Y] = y->column, axes[GM_Z] = z->column;
    return z != NULL;
}

const gm_column *gm_find_depth(const gm_columns *columns)
{
    for (size_t i = 0; i < columns->count; i++)
        if (gm_name_means(columns->items[i].name, "depth"))
            return &columns->items[i];
    return NULL;
}

bool gm_find_axes(const gm_columns *columns, const gm_column *axes[3])
{
    for (gm_role axis = GM_X; axis <= GM_Z; axis++)
        axes[axis] = gm_columns_find(columns, axis);
    if (axes[GM_X] && axes[GM_Y] && axes[GM_Z])
        return true;
    candidates all;
    return gather(columns, &all) && choose(&all, axes);
}
