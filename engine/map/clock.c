#include "engine/map/clock.h"

#include <time.h>

enum {
    LATENCY_SECONDS = 5, /* A stamp so near to the map's time is of its clock. */
    FAR_SECONDS = 60,
    BATCHES_TO_BELIEVE = 10,
};

double gm_system_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void gm_advance_clock(gm_draft *draft, double time)
{
    gm_head *head = &draft->next->head;
    if (time > head->now) {
        head->now = time;
        head->clock = gm_system_time();
    }
}

/* The other clock by which the stamp is of this moment; NULL if there is none. */
static gm_clock *find_clock(gm_head *head, double stamp, double latency)
{
    for (gm_clock *clock = head->clocks.others; clock < head->clocks.others + GM_OTHER_CLOCKS; clock++)
        if (clock->batches && fabs(stamp + clock->shift - head->now) <= latency)
            return clock;
    return NULL;
}

static bool is_believed(const gm_clock *clock)
{
    return clock && clock->batches >= BATCHES_TO_BELIEVE;
}

/* A new clock takes the place of the one that has been silent longest. */
static gm_clock *hear(gm_head *head, gm_clock *clock, double stamp)
{
    if (!clock) {
        clock = head->clocks.others;
        for (int i = 1; i < GM_OTHER_CLOCKS; i++)
            clock = head->clocks.others[i].heard < clock->heard ? &head->clocks.others[i] : clock;
        *clock = (gm_clock){.stamp = -HUGE_VAL};
    }
    if (!is_believed(clock)) {
        clock->batches += stamp > clock->stamp;
        clock->shift = head->now - stamp;
    }
    clock->stamp = fmax(clock->stamp, stamp);
    clock->heard = head->version;
    return clock;
}

/* The clock that the map had is kept as another, in case it is that of a slower sensor. After a leap that was
 * not borne out, the map's time goes back, so that one wrong stamp ages nothing. */
static double take_clock(gm_draft *draft, gm_clock *clock, double stamp)
{
    gm_head *head = &draft->next->head;
    gm_clocks *clocks = &head->clocks;
    double shown = gm_stamp_of(head);
    gm_warn(&draft->task->warnings,
            "%d batches in a row had stamps %.6g s %s the map's, so it now goes by their clock; cells keep "
            "their ages",
            BATCHES_TO_BELIEVE, fabs(shown - stamp), stamp < shown ? "before" : "after");
    if (clocks->doubts) {
        head->now = fmin(fmax(stamp + clocks->shift, clocks->before_leap), head->now);
        head->renewed_at = head->version;
    } else {
        clocks->shift = clock->shift;
    }
    head->clock = gm_system_time();
    *clock = (gm_clock){head->now - shown, shown, BATCHES_TO_BELIEVE, head->version};
    clocks->strangers = clocks->doubts = 0;
    return stamp + clocks->shift;
}

static double time_of_stamp(gm_draft *draft, double stamp)
{
    gm_head *head = &draft->next->head;
    gm_clocks *clocks = &head->clocks;
    double max_age = draft->next->options->max_age, time = stamp + clocks->shift, lag = head->now - time;
    double latency = fmin(LATENCY_SECONDS, max_age), far = fmin(FAR_SECONDS, max_age);
    gm_clock *other = fabs(lag) > latency ? find_clock(head, stamp, latency) : NULL;
    if (lag <= latency && !is_believed(other)) {
        bool leaps = lag < -far && isfinite(lag);
        clocks->before_leap = leaps ? head->now : clocks->before_leap;
        clocks->doubts = leaps ? BATCHES_TO_BELIEVE : clocks->doubts - (clocks->doubts > 0);
        clocks->strangers = 0;
        return time;
    }
    double since_leap = time - clocks->before_leap;
    if (!clocks->strangers++ && (since_leap < -latency || since_leap > fmax(FAR_SECONDS, lag / 10)))
        clocks->doubts = 0;
    other = hear(head, other, stamp);
    if (clocks->strangers >= BATCHES_TO_BELIEVE && (is_believed(other) || lag > far))
        return take_clock(draft, other, stamp);
    return is_believed(other) ? stamp + other->shift : time;
}

/* With no stamp, the map's time goes on from its newest at the pace of the system's. */
double gm_time_batch(gm_draft *draft, const gm_options *options)
{
    const gm_head *head = &draft->next->head;
    double time = options->has.stamp    ? time_of_stamp(draft, options->stamp)
                  : isfinite(head->now) ? head->now + fmax(gm_system_time() - head->clock, 0)
                                        : gm_system_time();
    time = fmin(time, GM_TIME_LIMIT);
    gm_advance_clock(draft, time);
    return time;
}

bool gm_is_in_time(gm_draft *draft, double time)
{
    double lag = draft->next->head.now - time;
    bool has_expired = time < gm_snapshot_oldest(draft->next);
    if (has_expired || lag > FAR_SECONDS)
        gm_warn(
            &draft->task->warnings,
            "the stamp is %.6g s before the map's newest, %s; do all senders use one clock? The map takes a "
            "clock as right after %d batches of it",
            lag, has_expired ? "past max_age, so these points were dropped" : "so these points count as old",
            BATCHES_TO_BELIEVE);
    return !has_expired;
}
