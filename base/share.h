/* base/share.h: one caller's part in the memory and the processors. A thread works for one at a time. */
#pragma once

#include "base/error.h"

GM_BEGIN_C

typedef struct gm_budget gm_budget;

/* Urgent work may use all of a budget's reserve, and routine work half. Bulk work gives way to both. */
typedef enum { GM_BULK, GM_ROUTINE, GM_URGENT } gm_rank;

typedef struct {
    unsigned pressing; /* Threads at work above bulk. */
    unsigned crowd;    /* So many of them need all the processors. */
} gm_traffic;

typedef struct {
    gm_budget *budget;
    gm_traffic *traffic; /* NULL if nobody gives way. */
    gm_rank rank;
    bool cancelled;    /* Any thread may set it, by gm_share_cancel. */
    uint64_t since_ns; /* When it was first asked to give way. */
} gm_share;

/* Returns the share that the thread worked for until now. Either may be NULL. */
gm_share *gm_share_enter(gm_share *share);
gm_share *gm_share_current(void);
gm_rank gm_current_rank(void); /* Urgent, with no share. */
void gm_promote(gm_rank rank); /* Raises that of the thread's share, if it is lower. */
void gm_share_cancel(gm_share *share);

/* Whether its work should rest for now. Any thread may ask. Accepts NULL. */
bool gm_share_must_give_way(gm_share *share);
/* Rests for as long as that holds, unless the thread has been told to keep going, as others need it too. */
void gm_give_way(void);
void gm_keep_going(void);
/* Sleeps, and keeps nobody waiting meanwhile. */
void gm_rest(unsigned milliseconds);
/* For long work to call between its steps. Gives way, and fails once the thread's share is cancelled. */
bool gm_may_go_on(gm_error *err);

GM_END_C
