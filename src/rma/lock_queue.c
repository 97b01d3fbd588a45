#include "rma/lock_queue.h"

#include "rma/waiting.h"
#include "rma/wire.h"

static bool admits(const struct control *control, enum lock_state wish)
{
    return !control->is_held_exclusively && (wish == AWAITS_SHARED || control->shared_holders == 0);
}

static void hold(struct control *control, int origin, bool is_exclusive)
{
    control->seats[origin].lock_state = is_exclusive ? HOLDS_EXCLUSIVE : HOLDS_SHARED;
    control->is_held_exclusively = is_exclusive;
    control->shared_holders += !is_exclusive;
}

static void enqueue(struct control *control, int origin)
{
    if (control->waiter_count++ == 0)
        control->first_waiter = origin;
    else
        control->seats[control->last_waiter].next_waiter = origin;
    control->last_waiter = origin;
}

void lock_queue_announce(struct win *win, int rank, int origin, uint32_t attempt, enum lock_outcome outcome)
{
    wire_notify(win, origin, (struct packet){.kind = PACKET_RMA_LOCKED, .words = {rank, attempt}, .length = outcome});
}

static void admit_waiters(struct win *win, int rank)
{
    struct control *control = win->targets[rank].control;
    while (control->waiter_count > 0 && admits(control, control->seats[control->first_waiter].lock_state)) {
        int origin = control->first_waiter;
        const struct seat *seat = &control->seats[origin];
        control->first_waiter = seat->next_waiter;
        control->waiter_count--;
        hold(control, origin, seat->lock_state == AWAITS_EXCLUSIVE);
        lock_queue_announce(win, rank, origin, seat->lock_attempt, LOCK_GRANTED);
    }
}

enum lock_outcome lock_queue_enter(struct win *win, int rank, int origin, enum lock_request request, uint32_t attempt)
{
    struct control *control = win->targets[rank].control;
    enum lock_state wish = request == LOCK_EXCLUSIVE ? AWAITS_EXCLUSIVE : AWAITS_SHARED;
    control->seats[origin].lock_attempt = attempt;
    if (control->waiter_count == 0 && admits(control, wish)) {
        hold(control, origin, request == LOCK_EXCLUSIVE);
        return LOCK_GRANTED;
    }
    if (request == LOCK_SHARED_IF_FREE)
        return LOCK_REFUSED;
    control->seats[origin].lock_state = wish;
    enqueue(control, origin);
    return LOCK_QUEUED;
}

void lock_queue_leave(struct win *win, int rank, int origin)
{
    struct control *control = win->targets[rank].control;
    enum lock_state state = control->seats[origin].lock_state;
    if (state < HOLDS_SHARED)
        return;
    control->seats[origin].lock_state = UNLOCKED;
    control->is_held_exclusively = false;
    control->shared_holders -= state == HOLDS_SHARED;
    admit_waiters(win, rank);
}

/* Every holder is told again, since the one who let it in may have died before it could say so. */
void lock_queue_repair(struct win *win, int rank)
{
    struct control *control = win->targets[rank].control;
    control->shared_holders = control->waiter_count = 0;
    control->is_held_exclusively = false;
    for (int origin = 0; origin < win->size; origin++) {
        struct seat *seat = &control->seats[origin];
        if (window_rank_failure(win, origin))
            seat->lock_state = UNLOCKED;
        if (seat->lock_state >= HOLDS_SHARED) {
            hold(control, origin, seat->lock_state == HOLDS_EXCLUSIVE);
            lock_queue_announce(win, rank, origin, seat->lock_attempt, LOCK_GRANTED);
        } else if (seat->lock_state != UNLOCKED) {
            enqueue(control, origin);
        }
    }
    admit_waiters(win, rank);
}
