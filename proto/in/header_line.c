#include "proto/in/header_line.h"

#include "proto/in/axes.h"
#include "proto/in/packer.h"

enum { LONGEST_LABEL = 8 /* words */, LONGEST_LIST = 200 /* bytes */ };

static const char separators[] = ",;\t| ";
static const char prose_words[] =
    "an are as at be by for from has have in is it its my of on or our that the these this to was were with";
static const char title_words[] = "area cloud corner data export file project site survey test tile zone";
static const char direction_words[] = "forward forwards ahead left right up upward upwards down";
static const char column_words[] =
    "id pid fid index idx no nr num number pt pnt name code desc description time timestamp stamp sec secs "
    "date row col column var value val range distance dist depth azimuth theta phi rho radius angle bearing "
    "ring channel laser beam signal amplitude shot shotnumber flight roll pitch yaw heading normal quality "
    "weight temperature glon glat tlon tlat x y z lon lat easting northing station offset level ping swath "
    "punkt nummer zeit rechts hoch tiefe";

static bool may_be_label(const gm_columns *words)
{
    for (size_t i = 0; i < words->count; i++)
        if (i == LONGEST_LABEL || gm_axis_in(words->items[i].name) <= GM_Z)
            return false;
    return true;
}

/* Between blanks, "Columns:" and what leads up to it are no names. */
static bool ends_label(const gm_columns *before, gm_cursor word)
{
    if (before->count == 0 &&
        (gm_equals(word, "columns") || gm_equals(word, "fields") || gm_equals(word, "format")))
        return true;
    if (gm_left(&word) == 0 || word.end[-1] != ':')
        return false;
    gm_column column;
    gm_column_rename(&column, word);
    return before->count == 0 || (gm_role_of(column.name) > GM_Z && may_be_label(before));
}

/* As in "points (x, y, z)", where the brackets hold the names and no unit. `rest` follows the word. */
static bool opens_names(const gm_columns *before, gm_cursor word, gm_cursor rest)
{
    size_t length = 0;
    while (length < GM_MIN(gm_left(&rest), LONGEST_LIST) && rest.at[length] != ')' && rest.at[length] != ']')
        length++;
    return !gm_contains(word, ")") && !gm_contains(word, "]") && may_be_label(before) &&
           gm_count_words(gm_span(rest.at, rest.at + length)) >= 2;
}

void gm_split_names(gm_cursor line, char separator, gm_columns *names)
{
    gm_error too_many;
    size_t filled = 0;
    bool in_unit = false, by_blanks = separator == ' ';
    names->count = 0;
    for (gm_entry_end end = GM_MORE_ENTRIES; end == GM_MORE_ENTRIES;) {
        gm_cursor name;
        end = gm_take_entry(&line, separator, &name);
        /* Between blanks, "X (m)" is still one name. */
        bool opens = by_blanks && names->count && (gm_starts_with(name, "(") || gm_starts_with(name, "["));
        if (opens && !in_unit && opens_names(names, name, line))
            names->count = 0;
        else
            in_unit |= opens;
        if (by_blanks && !in_unit && ends_label(names, name))
            names->count = 0;
        else if (!in_unit && !(by_blanks && gm_equals(name, "and")) &&
                 !gm_columns_add(names, name, gm_untyped_entry(names->count), &too_many))
            break;
        in_unit &= !gm_contains(name, ")") && !gm_contains(name, "]");
        filled = gm_left(&name) ? names->count : filled;
    }
    names->count = filled;
}

/* Words that underscores join are a name, whatever they are. */
static bool has_loose_word(const char *name, const char *list)
{
    gm_name_words words = gm_words_of(name);
    return !strchr(name, '_') && gm_has_word_among(&words, list);
}

static bool any_has_word(const gm_columns *names, const char *list)
{
    for (size_t i = 0; i < names->count; i++)
        if (has_loose_word(names->items[i].name, list))
            return true;
    return false;
}

bool gm_is_prose(const char *name)
{
    gm_name_words words = gm_words_of(name);
    return gm_place_among(gm_span_of(words.text), prose_words);
}

bool gm_is_column_name(const char *name)
{
    gm_name_words words = gm_words_of(name);
    return gm_role_of(name) != GM_ROLES || gm_axis_in(name) != GM_ROLES ||
           gm_has_word_among(&words, column_words) || (words.text[0] >= 'a' && strlen(name) <= 2);
}

/* As in "x0=5", "x0: 5" or "5". */
static bool is_value(const char *name)
{
    const char *sign = strpbrk(name, "=([");
    gm_cursor last = gm_span_of(strrchr(name, ' ') && strchr(name, ':') ? strrchr(name, ' ') : name);
    return (sign && *sign == '=') || gm_shape_of(last, ' ').words == 0;
}

static bool has_values(const gm_columns *names)
{
    for (size_t i = 0; i < names->count; i++)
        if (strpbrk(names->items[i].name, "0123456789=") && is_value(names->items[i].name))
            return true;
    return false;
}

/* As "x forward, y left, z up" and "origin x 0 y 0 z 0" do. Another order than x, y, z may be the columns'.
 */
static bool only_mentions(const gm_columns *names, const gm_column *const axes[3])
{
    const gm_column *x = axes[GM_X], *y = axes[GM_Y], *z = axes[GM_Z];
    if (GM_MAX(x, GM_MAX(y, z)) - GM_MIN(x, GM_MIN(y, z)) == 2)
        return false;
    if (has_values(names))
        return x < y && y < z && z + 1 < names->items + names->count && is_value(x[1].name) &&
               is_value(y[1].name) && is_value(z[1].name);
    return any_has_word(names, direction_words) || (x < y && y < z && any_has_word(names, prose_words));
}

/* A shortcut past long remarks: even names that hold spaces are not so many more than the columns. */
static bool are_too_many(const gm_columns *names, const gm_survey *survey)
{
    return survey->rows && names->count > survey->entries + survey->entries / 2 + 2;
}

static bool names_position(gm_cursor line, char separator, const gm_survey *survey, gm_columns *names)
{
    const gm_column *axes[3];
    if (separator != ' ' && !memchr(line.at, separator, gm_left(&line)))
        return false;
    gm_split_names(line, separator, names);
    return names->count >= 3 &&
           (gm_columns_have_position(names) ||
            !((separator == ' ' && are_too_many(names, survey)) || has_values(names))) &&
           gm_find_axes(names, axes) && !(separator == ' ' && only_mentions(names, axes));
}

char gm_separator_of_header(gm_cursor line, const gm_survey *survey, gm_columns *names)
{
    if (gm_contains(line, "{"))
        return 0;
    /* The first that gives a name for each column, or else the first that gives a position. */
    char found = 0;
    for (size_t i = 0; i < sizeof separators; i++) {
        char separator = (char)(i ? separators[i - 1] : survey->separator);
        if ((i && separator == survey->separator) || !names_position(line, separator, survey, names))
            continue;
        if (names->count == survey->entries || (i == 0 && separator != ' '))
            return separator;
        found = (char)(found ? found : separator);
    }
    return found;
}

static bool reads_as_names(const gm_columns *names, size_t width, bool is_tight)
{
    size_t known = 0, shaped = 0, coded = 0;
    unsigned axes = 0;
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i].name;
        /* Units repeat, and names do not. */
        if (i && strcmp(name, names->items[i - 1].name) == 0)
            return false;
        bool is_known = gm_is_column_name(name);
        known += is_known;
        shaped += !is_known && strpbrk(name, "_0123456789([");
        coded += strpbrk(name, "_([") && !strpbrk(name, "0123456789");
        axes |= GM_ROLE_BIT(gm_axis_in(name));
    }
    if (names->count == width && (is_tight || coded == width))
        return true;
    if (any_has_word(names, title_words) && known < 3)
        return false;
    if (any_has_word(names, prose_words) && 4 * known < 3 * names->count)
        return false;
    if (names->count == width)
        return known >= 2 && 2 * (known + shaped) > names->count;
    /* Names that hold spaces, or too few of them. */
    return (axes & GM_ROLE_BIT(GM_X)) && (axes & GM_ROLE_BIT(GM_Y)) && 3 * known >= 2 * names->count &&
           !any_has_word(names, prose_words);
}

char gm_separator_of_unclear_header(gm_cursor line, const gm_survey *survey, gm_columns *names)
{
    for (const char *separator = separators; *separator && survey->rows && !gm_contains(line, "{");
         separator++) {
        gm_split_names(line, *separator, names);
        /* No sentence has the rows' separator between all its words, and no spaces. */
        bool is_tight =
            *separator == survey->separator && *separator != ' ' && !gm_contains(gm_trimmed(line), " ");
        if (names->count >= 3 && !are_too_many(names, survey) && !has_values(names) &&
            !any_has_word(names, direction_words) && reads_as_names(names, survey->entries, is_tight))
            return *separator;
    }
    return 0;
}
