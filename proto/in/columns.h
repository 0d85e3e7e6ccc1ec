/* proto/in/columns.h: the named fields of a file's points, and the roles that their names give them. */
#pragma once

#include "base/error.h"
#include "proto/in/input.h"
#include "proto/in/name_words.h"

enum { GM_MAX_COLUMNS = 1024 };

typedef struct {
    char name[GM_NAME_SIZE];
    gm_field field; /* In a format of written numbers, `offset` counts entries and not bytes. */
} gm_column;

typedef struct {
    size_t count;
    gm_column items[GM_MAX_COLUMNS];
} gm_columns;

/* A long name is cut. */
void gm_column_rename(gm_column *column, gm_cursor name);
bool gm_columns_add(gm_columns *columns, gm_cursor name, gm_field field, gm_error *err);
/* Names the columns of a format that has no names, by the custom for so many. */
void gm_columns_name_by_custom(gm_columns *columns);
/* Whether custom gives the fewer columns the names that it gives the first of the more. */
bool gm_customs_agree(size_t fewer, size_t more);
/* The names, with spaces between them and without padding. */
void gm_columns_list(const gm_columns *columns, char *text, size_t room);

/* The column whose name suits the role best, or NULL. GM_VALUE stands for a packed colour. */
const gm_column *gm_columns_find(const gm_columns *columns, gm_role role);
bool gm_columns_have_position(const gm_columns *columns); /* By plain names; see axes.h for others. */
/* GM_ROLES for a name that means nothing. */
gm_role gm_role_of(const char *name);
/* Whether `value=wanted` could mean the column of this name. */
bool gm_name_means(const char *name, const char *wanted);

/* Whether the option `time`, which may be NULL, could mean the column of this name. */
bool gm_name_means_time(const char *name, const char *time);
bool gm_name_means_channel(const char *name, const gm_field_list *channels);

/* Lays out the `axes` that gm_find_axes gave, the `roles` that are there, and the columns that the options
 * name. Leaves the stride alone. */
bool gm_columns_lay_out(const gm_columns *columns, const gm_column *const axes[3], unsigned roles,
                        const gm_input_options *options, gm_layout *layout, gm_error *err);
