#include "rma/takeover.h"

#include "base/clock.h"
#include "rma/guard.h"
#include "shm/cross_memory.h"

/* An origin waits for several round trips, and then about as long as the kernel would take to copy. */
#define PATIENCE (5 * MICROSECOND)
#define LONGEST_PATIENCE (100 * MICROSECOND)
/* Two cores copy through the ring faster than the kernel does with one, but on a crowded host there is no second. */
#define LARGE_ACCESS (16 * KIB)

enum {
    BYTES_PER_NANOSECOND = 8,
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
    if (likely(!is_away) && (!segment.is_crowded || is_atomic || access->bytes < LARGE_ACCESS || access->type))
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

static bool is_served(const struct operation *operation, const struct seat *seat)
{
    return operation->number && operation->number + seat->is_half_served <= seat->claimed;
}

static void claim(const struct operation *operation, struct control *control, struct seat *seat)
{
    if (operation->number > seat->claimed) {
        seat->claimed = operation->number;
        /* The target will find the packet, and so clear the flag. */
        store_relaxed(&control->is_away, true);
    } else if (operation->number) {
        store_relaxed(&seat->abandoned, operation->number);
        seat->is_half_served &= operation->number < seat->claimed;
    }
}

/* Goes in order, and stops at the first operation that must be left to the target. A put or a get that it has begun
 * can be done again, but an accumulate cannot. */
static void take_over(struct conversation *conversation, struct control *control, struct seat *seat)
{
    list_for_each (operation, &conversation->operations, struct operation, link) {
        struct access *access = &operation->access;
        if (is_served(operation, seat) && access->action != ACTION_GET) {
            /* The others wait for their answer, which brings data or may bring an error. */
            if (!operation->is_left_to_target && !access->type && !action_fetches(access->action))
                operation_finish(conversation, operation, MPI_SUCCESS);
            continue;
        }
        bool is_begun = operation->number && operation->number <= seat->claimed;
        operation->is_left_to_target =
            operation->is_left_to_target || (is_begun && action_is_atomic(access->action)) || !access_is_coarse(access);
        if (operation->is_left_to_target || !conversation->can_attach)
            return;
        claim(operation, control, seat);
        access->result.position = 0;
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
    int64_t bytes = list_first(&conversation->operations, struct operation, link)->access.bytes;
    return segment.is_crowded ||
           now - conversation->silent_since >= PATIENCE + min64(bytes / BYTES_PER_NANOSECOND, LONGEST_PATIENCE);
}

bool takeover_if_silent(struct conversation *conversation)
{
    struct win *win = conversation->win;
    struct control *control = win->targets[conversation->rank].control;
    if (!has_lost_patience(conversation) || !guard_take_if_free(win, control))
        return false;
    int count = conversation->count;
    take_over(conversation, control, &control->seats[win->rank]);
    guard_release(control);
    conversation->silent_since = conversation->attach_count = 0;
    return conversation->count < count;
}
