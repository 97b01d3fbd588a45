#include "rma/takeover.h"

#include "base/clock.h"
#include "rma/guard.h"
#include "shm/cross_memory.h"

/* Several round trips, and a few times what the system call costs. */
#define PATIENCE (5 * MICROSECOND)
/* From here one copy by the kernel beats two through the ring. */
#define LARGE_ACCESS (16 * KIB)

enum {
    ROUNDS_PER_LOOK_AT_CLOCK = 64,
    /* A longer burst goes to the ring even so, at a twentieth of the cost, in the hope that the target returns. */
    ATTACHES_PER_FLUSH = 16,
};

static bool apply(struct conversation *conversation, const struct access *access)
{
    uintptr_t origin = conversation->win->targets[conversation->rank].address;
    conversation->can_attach = access_apply_across(*access, &conversation->peer->channel, origin);
    return conversation->can_attach;
}

static bool is_in_long_burst(struct conversation *conversation)
{
    if (conversation->flush_count != conversation->win->flush_count)
        conversation->attach_count = 0;
    conversation->flush_count = conversation->win->flush_count;
    return conversation->attach_count >= ATTACHES_PER_FLUSH;
}

bool takeover_preempts(struct conversation *conversation, const struct access *access, int *error)
{
    struct control *control = conversation->win->targets[conversation->rank].control;
    bool is_away = load_relaxed(&control->is_away) && !is_in_long_burst(conversation);
    bool is_atomic = action_is_atomic(access->action);
    if (likely(!is_away) && (is_atomic || access->bytes < LARGE_ACCESS || access->type))
        return false;
    if (!access_is_coarse(access) || (is_atomic && conversation->count > 0))
        return false;
    conversation->attach_count++;
    *error = MPI_SUCCESS;
    if (!is_atomic)
        return apply(conversation, access);
    if (!guard_try(conversation->win, conversation->rank))
        return false;
    /* Part of it may have been applied, so it cannot be sent again. */
    if (!apply(conversation, access))
        *error = MPI_ERR_OTHER;
    guard_release(control);
    return true;
}

/* Goes in order, and stops at the first operation that is better left to the target. */
static void take_over(struct conversation *conversation, struct control *control, struct seat *seat)
{
    list_for_each (operation, &conversation->operations, struct operation, link) {
        const struct access *access = &operation->access;
        if (operation->number && operation->number <= seat->claimed) {
            if (!operation->is_left_to_target && !access->type && !action_fetches(access->action))
                operation_finish(conversation, operation, MPI_SUCCESS);
            continue;
        }
        operation->is_left_to_target = operation->is_left_to_target || !access_is_coarse(access);
        if (operation->is_left_to_target || !conversation->can_attach)
            return;
        /* The target will find the packet, and so clear the flag. */
        if (operation->number) {
            seat->claimed = operation->number;
            store_relaxed(&control->is_away, true);
        }
        bool is_done = access->action == ACTION_NOTHING || apply(conversation, access);
        operation_finish(conversation, operation, is_done ? MPI_SUCCESS : MPI_ERR_OTHER);
    }
}

/* On a crowded host each round gives the CPU away, and the target may be waiting for one too. */
static bool has_lost_patience(struct conversation *conversation)
{
    if (!segment.is_crowded && ++conversation->silent_rounds < ROUNDS_PER_LOOK_AT_CLOCK)
        return false;
    int64_t now = clock_now();
    if (!conversation->silent_since)
        conversation->silent_since = now;
    return now - conversation->silent_since >= (segment.is_crowded ? 0 : PATIENCE);
}

bool takeover_if_silent(struct conversation *conversation)
{
    struct win *win = conversation->win;
    struct control *control = win->targets[conversation->rank].control;
    if (!has_lost_patience(conversation) || !guard_take_if_free(win, control))
        return false;
    int count = conversation->count;
    struct seat *seat = &control->seats[win->rank];
    if (!seat->is_half_served)
        take_over(conversation, control, seat);
    guard_release(control);
    conversation->silent_since = conversation->attach_count = 0;
    return conversation->count < count;
}
