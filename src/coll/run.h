/* Running a schedule's steps. */
#pragma once
#include "coll/schedule.h"
#include "p2p/transfer.h"

/* The schedules that wait at a fence, the longest first. */
INTERNAL struct list stalled_schedules;

static inline bool schedule_needs_exact_sizes(const struct schedule *schedule)
{
    return schedule->kind < COLL_GATHERV;
}

/* Keeps only the first. A schedule still runs to its end, so that no other rank is left waiting. */
COLD void schedule_note_error(struct schedule *schedule, int error, struct fault fault);

/* Gives up the transfers that wait for another rank, and all work to come. */
COLD void schedule_abandon(struct schedule *schedule);

/* Returns whether the step has left something for its fence to do. */
bool step_start(struct schedule *schedule, struct step *step);

/* Passes the fence after the open steps if they are done. A blocking schedule waits until they are. */
bool schedule_try_fence(struct schedule *schedule);

/* Runs the stored steps from `next_step` on, now and during progress, and then completes the request. */
void schedule_run(struct schedule *schedule);

/* Frees the transfers of the open steps, which are complete. */
void schedule_close_steps(struct schedule *schedule);

/* Forgets all steps, none of which is open. */
static inline void schedule_drop_steps(struct schedule *schedule)
{
    for (int i = 0; i < schedule->step_count; i++) {
        object_release(schedule->steps[i].data.type);
        if (schedule->steps[i].kind == STEP_COPY)
            object_release(schedule->steps[i].source.type);
    }
    schedule->step_count = schedule->first_open = schedule->next_step = 0;
}

/* Explains the schedule's error, and returns it. */
COLD int schedule_explain_error(const struct schedule *schedule);
