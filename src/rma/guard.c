#include "rma/guard.h"

#include "rma/lock_queue.h"
#include "rma/waiting.h"

enum { LONGEST_PAUSE = 64 };

/* The pauses grow, so that the owner keeps the line for a run of operations. */
bool guard_contend(struct win *win, int rank)
{
    struct control *control = win->targets[rank].control;
    for (int pause = 1; pause <= LONGEST_PAUSE; pause *= 2) {
        for (int i = 0; i < pause; i++)
            cpu_relax();
        if (!load_relaxed(&control->guard) && guard_take_if_free(win, control))
            return true;
    }
    uint32_t owner = load_relaxed(&control->guard);
    if (!owner || !window_rank_failure(win, (int)owner - 1) ||
        !atomic_compare_exchange_strong(&control->guard, &owner, win->rank + 1))
        return false;
    lock_queue_repair(win, rank);
    return true;
}

static bool has_changed_hands(const struct window_wait *wait)
{
    return load_relaxed(&wait->win->targets[wait->mark].control->guard) != (uint32_t)wait->rank + 1;
}

/* The owner's death ends the wait too, and is no error here. */
void guard_await(struct win *win, int rank)
{
    uint32_t owner = load_relaxed(&win->targets[rank].control->guard);
    if (owner)
        window_wait(
            (struct window_wait){win, (int)owner - 1, has_changed_hands, rank, true, "to finish an atomic operation"});
}
