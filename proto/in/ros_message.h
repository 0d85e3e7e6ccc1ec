/* proto/in/ros_message.h: the numbers and strings of a serialised message, from ROS 2 (CDR) or ROS 1.
 *
 * Nothing marks a message, so it is known by being sound all the way to its data. */
#pragma once

#include "proto/in/cursor.h"

typedef struct {
    const char *name;
    bool cdr, big_endian;
    size_t before_frame; /* The stamp, and what precedes it. */
} gm_ros_form;

enum { GM_ROS_FORMS = 4 };
extern const gm_ros_form gm_ros_forms[GM_ROS_FORMS];

/* Once it is cut or unsound, all that is taken from it is 0 or empty. */
typedef struct {
    const gm_ros_form *form;
    gm_cursor in;
    bool cut, unsound;
    size_t evidence; /* Strings that were sound and not empty. */
} gm_ros_message;

/* Moves past the std_msgs/Header. */
gm_ros_message gm_ros_open(gm_cursor head, const gm_ros_form *form);
uint64_t gm_ros_number(gm_ros_message *m, uint32_t size);
gm_cursor gm_ros_string(gm_ros_message *m);
