#include "rma/waiting.h"

#include "p2p/progress.h"
#include "p2p/wait.h"

#include <stdio.h>

enum { CALLS_PER_POLL = 128, CALLS_PER_POLL_WHEN_SERVED = 8 };

static int polling_waits;

static bool recheck(struct task *task)
{
    if (polling_waits > 0) {
        wait_recheck_conditions();
        progress_add(task);
    }
    return false;
}

static struct task poller = {.run = recheck};

static bool has_ended(struct waiter *waiter)
{
    const struct window_wait *wait = waiter->subject;
    return wait->is_over(wait) || window_rank_failure(wait->win, wait->rank);
}

static int explain_wait(const struct waiter *waiter, char *text, size_t size)
{
    const struct window_wait *wait = waiter->subject;
    snprintf(text, size, "rank %d of %s %s", wait->rank, window_label(wait->win), wait->reason);
    int blocker = wait->find_blocker ? wait->find_blocker(wait) : wait->rank;
    return blocker < 0 || blocker == wait->win->rank ? -1 : group_process(wait->win->comm->local, blocker);
}

int window_wait(struct window_wait wait)
{
    if (wait.is_over(&wait))
        return MPI_SUCCESS;
    polling_waits += wait.polls;
    if (wait.polls)
        progress_add(&poller);
    wait_for(&(struct waiter){WAITER_INIT, .condition = has_ended, .subject = &wait, .explain = explain_wait,
                              .group = wait.win->comm->local, .rank = wait.rank});
    polling_waits -= wait.polls;
    wait.win->calls_to_poll = CALLS_PER_POLL_WHEN_SERVED;
    if (window_rank_failure(wait.win, wait.rank) && !wait.is_over(&wait))
        return fail_for_dead_rank(wait.win, wait.rank);
    return MPI_SUCCESS;
}

void window_poll(struct win *win)
{
    win->calls_to_poll = win->is_served ? CALLS_PER_POLL_WHEN_SERVED : CALLS_PER_POLL;
    wait_poll_once();
}
