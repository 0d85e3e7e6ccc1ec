#include "proto/in/ros_message.h"

enum { LONGEST_STRING = 1024, CDR_PREFIX = 4 };

const gm_ros_form gm_ros_forms[GM_ROS_FORMS] = {
    {"ROS 2", true, false, 12},
    {"ROS 2", true, true, 12},
    {"ROS 1", false, false, 12},
    {"ROS 1", false, false, 16}, /* With the length that a bag or a socket puts first. */
};

uint64_t gm_ros_number(gm_ros_message *m, uint32_t size)
{
    size_t padding = m->form->cdr ? (size - gm_offset(&m->in) % size) % size : 0;
    m->cut |= !m->unsound && gm_left(&m->in) < padding + size;
    if (m->cut || m->unsound)
        return 0;
    m->in.at += padding + size;
    return gm_load(m->in.at - size, size, m->form->big_endian);
}

gm_cursor gm_ros_string(gm_ros_message *m)
{
    uint64_t length = gm_ros_number(m, 4);
    m->unsound |= length > LONGEST_STRING;
    m->cut |= !m->unsound && length > gm_left(&m->in);
    if (m->cut || m->unsound)
        return gm_span_of("");
    gm_cursor string = gm_span(m->in.at, m->in.at + length);
    m->in.at = string.end;
    if (m->form->cdr && length)
        m->unsound |= *--string.end != 0;
    for (const uint8_t *at = string.at; at < string.end; at++)
        m->unsound |= *at < ' ';
    m->evidence += !m->unsound && gm_left(&string);
    return string;
}

gm_ros_message gm_ros_open(gm_cursor head, const gm_ros_form *form)
{
    gm_ros_message m = {.form = form, .in = head};
    m.unsound =
        gm_left(&head) < CDR_PREFIX || (form->cdr && (head.at[0] != 0 || head.at[1] != !form->big_endian));
    m.cut = !gm_skip_to(&m.in, form->before_frame) && !m.unsound;
    gm_ros_string(&m);
    return m;
}
