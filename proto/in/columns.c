#include "proto/in/columns.h"

#include <ctype.h>
#include <stdio.h>

enum { NO_RANK = 1000, LIST_SIZE = 400 };

/* As `simplify` leaves them, the likeliest first. */
/* NOLINTBEGIN(bugprone-suspicious-missing-comma) */
static const char *const role_names[GM_FIELD] = {
    [GM_X] =
        "x xm xmm xft posx positionx pointx points0 coordx xcoord xcoordinate xpos easting east eastings "
        "rechtswert longitude lon lng long e",
    [GM_Y] =
        "y ym ymm yft posy positiony pointy points1 coordy ycoord ycoordinate ypos northing north northings "
        "hochwert latitude lat n",
    [GM_Z] =
        "z zm zmm zft posz positionz pointz points2 coordz zcoord zcoordinate zpos elevation elev height "
        "altitude alt h",
    [GM_VALUE] = "rgb rgba",
    [GM_INTENSITY] = "intensity intensities i reflectance reflectivity remission",
    [GM_RED] = "red r diffusered rf colorr",
    [GM_GREEN] = "green g diffusegreen gf colorg",
    [GM_BLUE] = "blue b diffuseblue bf colorb",
    [GM_CLASS] = "classification class label",
    [GM_RETURN] = "returnnumber returnnum return",
    [GM_RETURNS] = "numberofreturns numreturns returns",
    [GM_WITHHELD] = "withheld",
    [GM_SURVEY_CLASS] = "classification",
    [GM_TIME] = "", /* Only looked for when they are needed. */
    [GM_SECOND] = "",
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

/* Keeps the letters and digits, without a unit in brackets or CloudCompare's prefix for extra fields. */
static void simplify(const char *name, char simple[GM_NAME_SIZE])
{
    size_t length = 0;
    if (strncasecmp(name, "scalar_", 7) == 0)
        name += 7;
    for (; *name && length + 1 < GM_NAME_SIZE && !(length && strchr("([", *name)); name++)
        if (isalnum((unsigned char)*name))
            simple[length++] = (char)tolower((unsigned char)*name);
    simple[length] = '\0';
}

/* Where a simplified name stands among the role's. */
static size_t rank_for(const char *simple, gm_role role)
{
    size_t place = gm_place_among(gm_span_of(simple), role_names[role]);
    return place ? place - 1 : NO_RANK;
}

gm_role gm_role_of(const char *name)
{
    char simple[GM_NAME_SIZE];
    simplify(name, simple);
    gm_role role = GM_X;
    while (role < GM_FIELD && rank_for(simple, role) == NO_RANK)
        role++;
    return role < GM_FIELD ? role : GM_ROLES;
}

const gm_column *gm_columns_find(const gm_columns *columns, gm_role role)
{
    const gm_column *best = NULL;
    size_t best_rank = NO_RANK;
    for (size_t i = 0; i < columns->count && best_rank > 0; i++) {
        char simple[GM_NAME_SIZE];
        simplify(columns->items[i].name, simple);
        size_t rank = rank_for(simple, role);
        if (rank < best_rank) {
            best = &columns->items[i];
            best_rank = rank;
        }
    }
    return best;
}

bool gm_columns_have_position(const gm_columns *columns)
{
    return gm_columns_find(columns, GM_X) && gm_columns_find(columns, GM_Y) && gm_columns_find(columns, GM_Z);
}

void gm_column_rename(gm_column *column, gm_cursor name)
{
    size_t length = GM_MIN(gm_left(&name), GM_NAME_SIZE - 1);
    memcpy(column->name, name.at, length);
    column->name[length] = '\0';
}

bool gm_columns_add(gm_columns *columns, gm_cursor name, gm_field field, gm_error *err)
{
    if (columns->count == GM_MAX_COLUMNS)
        return gm_fail(err, GM_BAD_INPUT, "a point has more than %d fields; leave some out", GM_MAX_COLUMNS);
    gm_column *column = &columns->items[columns->count++];
    gm_column_rename(column, name);
    column->field = field;
    return true;
}

static const char *custom_for(size_t count)
{
    return count == 6 || count == 9 ? "x y z red green blue"
           : count == 7             ? "x y z intensity red green blue"
                                    : "x y z intensity";
}

bool gm_customs_agree(size_t fewer, size_t more)
{
    return fewer <= 3 || (fewer == 4 && more == 7) || strcmp(custom_for(fewer), custom_for(more)) == 0;
}

void gm_columns_name_by_custom(gm_columns *columns)
{
    size_t count = columns->count;
    gm_cursor names = gm_span_of(custom_for(count));
    for (size_t i = 0; i < count; i++) {
        if (gm_left(&names))
            gm_column_rename(&columns->items[i], gm_next_word(&names));
        else
            snprintf(columns->items[i].name, GM_NAME_SIZE, "column%zu", i + 1);
    }
}

void gm_columns_list(const gm_columns *columns, char *text, size_t room)
{
    size_t used = 0;
    text[0] = '\0';
    for (size_t i = 0; i < columns->count; i++) {
        const char *name = columns->items[i].name;
        if (name[0] == '\0' || strcmp(name, "_") == 0)
            continue;
        bool fits = used + strlen(name) + sizeof "  ..." <= room;
        used += (size_t)snprintf(text + used, room - used, "%s%s", used ? " " : "", fits ? name : "...");
        if (!fits)
            return;
    }
}

/* 0 for the very name, more for a looser likeness, and NO_RANK for none. */
static size_t distance_to(const char *name, const char *wanted)
{
    char simple[GM_NAME_SIZE], simple_wanted[GM_NAME_SIZE];
    simplify(name, simple);
    simplify(wanted, simple_wanted);
    if (strcmp(name, wanted) == 0)
        return 0;
    if (simple[0] && strcmp(simple, simple_wanted) == 0)
        return 1;
    gm_role role = gm_role_of(wanted);
    return role != GM_ROLES && role == gm_role_of(name) ? 2 : NO_RANK;
}

bool gm_name_means(const char *name, const char *wanted)
{
    return distance_to(name, wanted) != NO_RANK;
}

static bool find_named(const gm_columns *columns, const char *wanted, gm_field *field)
{
    size_t least = NO_RANK;
    for (size_t i = 0; i < columns->count; i++) {
        size_t distance = distance_to(columns->items[i].name, wanted);
        if (distance < least) {
            least = distance;
            *field = columns->items[i].field;
        }
    }
    return least != NO_RANK;
}

static bool refuse_name(const gm_columns *columns, const char *option, const char *wanted, gm_error *err)
{
    char list[LIST_SIZE];
    gm_columns_list(columns, list, sizeof list);
    if (!wanted[0])
        return gm_fail(err, GM_BAD_INPUT,
                       "end_pose needs each point's time; name its field with time=FIELD, from these: %s",
                       list);
    return gm_fail(err, GM_BAD_INPUT, "%s=%.60s names no field of these points; they have: %s", option,
                   wanted, list);
}

static const char *const time_names[] = {"t", "time", "timestamp", "offset_time", "time_nsec"};

bool gm_name_means_time(const char *name, const char *time)
{
    bool means = time && gm_name_means(name, "time_sec");
    for (size_t i = 0; time && i < GM_COUNT_OF(time_names); i++)
        means |= gm_name_means(name, time[0] ? time : time_names[i]);
    return means;
}

static bool lay_out_time(const gm_columns *columns, const char *time, gm_layout *layout, gm_error *err)
{
    for (size_t i = 0; i < GM_COUNT_OF(time_names); i++) {
        const char *name = time[0] ? time : time_names[i];
        if (!find_named(columns, name, &layout->fields[GM_TIME]))
            continue;
        /* Luminar's nanoseconds start again within a sweep. */
        if (gm_name_means(name, "time_nsec"))
            find_named(columns, "time_sec", &layout->fields[GM_SECOND]);
        return true;
    }
    return refuse_name(columns, "time", time, err);
}

bool gm_name_means_channel(const char *name, const gm_field_list *channels)
{
    bool means = false;
    for (int i = 0; channels && gm_rule_of(channels->rules, i); i++)
        means |= gm_name_means(name, channels->items[i].field);
    return means;
}

static bool lay_out_channels(const gm_columns *columns, const gm_input_options *options, gm_layout *layout,
                             gm_error *err)
{
    for (int i = 0; options->channels && gm_rule_of(options->channels->rules, i); i++) {
        const char *field = options->channels->items[i].field;
        if (!find_named(columns, field, &layout->fields[GM_FIELD + i]) && !options->may_lack_channels)
            return refuse_name(columns, "channels", field, err);
    }
    return true;
}

/* PCL and ROS keep a colour in one 32-bit field, as 0xAARRGGBB, whatever type they call it. */
static void lay_out_color(const gm_columns *columns, gm_layout *layout)
{
    gm_field *channels = &layout->fields[GM_RED];
    if (channels[0].type && channels[1].type && channels[2].type)
        return;
    const gm_column *packed = gm_columns_find(columns, GM_VALUE);
    for (int i = 0; i < 3; i++) {
        channels[i] = (gm_field){0};
        if (packed && gm_type_size(packed->field.type) == 4)
            channels[i] = (gm_field){.offset = packed->field.offset,
                                     .type = GM_U32,
                                     .big_endian = packed->field.big_endian,
                                     .first_bit = (uint8_t)(16 - 8 * i),
                                     .bits = 8};
    }
}

bool gm_columns_lay_out(const gm_columns *columns, const gm_column *const axes[3], unsigned roles,
                        const gm_input_options *options, gm_layout *layout, gm_error *err)
{
    for (gm_role role = GM_X; role < GM_ROLES; role++) {
        bool wanted = role != GM_VALUE && role < GM_FIELD && (roles & GM_ROLE_BIT(role));
        const gm_column *column = role <= GM_Z ? axes[role] : wanted ? gm_columns_find(columns, role) : NULL;
        layout->fields[role] = column ? column->field : (gm_field){0};
        if (!column && role <= GM_Z) {
            char list[LIST_SIZE];
            gm_columns_list(columns, list, sizeof list);
            return gm_fail(err, GM_BAD_INPUT, "a point needs the fields x, y and z, and %c is not among: %s",
                           "xyz"[role], list);
        }
    }
    /* Nobody asked for it, so a column that may hold words or other numbers is left alone. */
    if (layout->fields[GM_SURVEY_CLASS].type != GM_U8)
        layout->fields[GM_SURVEY_CLASS] = (gm_field){0};
    if (roles & GM_ROLE_BIT(GM_RED))
        lay_out_color(columns, layout);
    return lay_out_channels(columns, options, layout, err) &&
           (!options->value || find_named(columns, options->value, &layout->fields[GM_VALUE]) ||
            refuse_name(columns, "value", options->value, err)) &&
           (!options->time || lay_out_time(columns, options->time, layout, err));
}
