#include "rma/passive.h"

#include "generated/rma.h"
#include "rma/calls.h"
#include "rma/guard.h"
#include "rma/lock_queue.h"
#include "rma/waiting.h"
#include "rma/wire.h"

static void note_outcome(struct target *target, enum lock_outcome outcome)
{
    target->awaits_lock = outcome == LOCK_QUEUED;
    target->holds_lock = outcome == LOCK_GRANTED;
}

static void request_lock(struct win *win, int rank, enum lock_request request)
{
    struct target *target = &win->targets[rank];
    uint32_t attempt = ++target->lock_attempt;
    if (target->control) {
        guard_take(win, rank);
        note_outcome(target, lock_queue_enter(win, rank, win->rank, request, attempt));
        if (unlikely(failures.any) && !target->holds_lock)
            lock_queue_repair(win, rank);
        guard_release(target->control);
    } else {
        note_outcome(target, LOCK_QUEUED);
        wire_notify(win, rank, (struct packet){.kind = PACKET_RMA_LOCK, .words = {request, attempt}});
    }
}

static bool has_outcome(const struct window_wait *wait)
{
    return !wait->win->targets[wait->rank].awaits_lock;
}

/* Only for reports, so it does without the guard. */
static int find_holder(const struct window_wait *wait)
{
    const struct control *control = wait->win->targets[wait->rank].control;
    for (int rank = 0; control && rank < wait->win->size; rank++)
        if (control->seats[rank].lock_state == HOLDS_SHARED || control->seats[rank].lock_state == HOLDS_EXCLUSIVE)
            return rank;
    return -1;
}

static int await_outcome(struct win *win, int rank)
{
    return window_wait(
        (struct window_wait){win, rank, has_outcome, 0, false, "to be unlocked by another rank", find_holder});
}

static int acquire(struct win *win, int rank, enum lock_request request)
{
    if (unlikely(window_rank_failure(win, rank)))
        return fail_for_dead_rank(win, rank);
    request_lock(win, rank, request);
    return await_outcome(win, rank);
}

static void release(struct win *win, int rank)
{
    struct target *target = &win->targets[rank];
    if (!target->holds_lock)
        return;
    target->holds_lock = false;
    if (target->control) {
        guard_take(win, rank);
        lock_queue_leave(win, rank, win->rank);
        guard_release(target->control);
    } else {
        wire_notify(win, rank, (struct packet){.kind = PACKET_RMA_UNLOCK});
    }
}

static void on_locked(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes)
{
    (void)payload, (void)bytes;
    int sender;
    struct win *win = wire_window(peer, packet, &sender);
    struct target *target = win && packet->words[0] < (uint64_t)win->size ? &win->targets[packet->words[0]] : NULL;
    if (target && target->awaits_lock && target->lock_attempt == packet->words[1])
        note_outcome(target, packet->length);
}

AT_LOAD void register_handler(void)
{
    packet_handlers[PACKET_RMA_LOCKED] = on_locked;
}

static COLD int bad_lock_state(const struct win *win, int rank, const char *state)
{
    return fail(MPI_ERR_RMA_SYNC, "rank %d of %s is %s by this process", rank, window_label(win), state);
}

static void close_target(struct win *win, struct target *target)
{
    target->access = TARGET_CLOSED;
    if (--win->locked_count == 0)
        win->epoch = EPOCH_NONE;
}

int ferry_win_lock(int lock_type, int rank, int assertions, struct win *win)
{
    if (lock_type != MPI_LOCK_SHARED && lock_type != MPI_LOCK_EXCLUSIVE)
        return fail(MPI_ERR_LOCKTYPE, "lock_type is %d, but must be MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE", lock_type);
    int error = check_assertions(assertions, MPI_MODE_NOCHECK);
    if (error || rank == MPI_PROC_NULL)
        return error;
    error = window_has_rank(win, rank) ? check_epoch_is_over(win, EPOCH_LOCKS) : bad_target_rank(win, rank);
    if (error)
        return error;
    struct target *target = &win->targets[rank];
    if (target->access != TARGET_CLOSED)
        return bad_lock_state(win, rank, "already locked");
    win->epoch = EPOCH_LOCKS;
    win->locked_count++;
    target->access = TARGET_LOCKING;
    if (!(assertions & MPI_MODE_NOCHECK))
        error = acquire(win, rank, lock_type == MPI_LOCK_SHARED ? LOCK_SHARED : LOCK_EXCLUSIVE);
    if (error)
        close_target(win, target);
    else
        target->access = TARGET_OPEN;
    return error;
}

/* Ends a call that completes accesses. */
static int conclude(struct win *win, int error)
{
    fence_defer();
    win->flush_count++;
    window_poll_now_and_then(win);
    return error ? error : window_take_error(win);
}

int ferry_win_unlock(int rank, struct win *win)
{
    if (!window_has_rank(win, rank))
        return rank == MPI_PROC_NULL ? MPI_SUCCESS : bad_target_rank(win, rank);
    if (win->epoch != EPOCH_LOCKS || win->targets[rank].access != TARGET_OPEN)
        return bad_lock_state(win, rank, "not locked with MPI_Win_lock");
    /* An unlock that travels as a packet can follow the accesses, without waiting for their answer. */
    int error = origin_flush(win, rank, win->targets[rank].control ? COMPLETE_AT_TARGET : COMPLETE_IN_TRANSIT);
    release(win, rank);
    error = error ? error : origin_flush(win, rank, COMPLETE_AT_TARGET);
    close_target(win, &win->targets[rank]);
    return conclude(win, error);
}

/* Two ranks that each held some locks and queued for others could wait for each other, behind exclusive waiters. So all
 * are tried at once, and from the first refusal on they are taken in order. A dead rank's lock is not needed. */
static void acquire_all(struct win *win)
{
    int first_refused = win->size;
    for (int rank = 0; rank < win->size; rank++)
        request_lock(win, rank, LOCK_SHARED_IF_FREE);
    for (int rank = 0; rank < win->size; rank++) {
        bool is_alive = await_outcome(win, rank) == MPI_SUCCESS;
        if (rank > first_refused)
            release(win, rank);
        else if (is_alive && !win->targets[rank].holds_lock)
            first_refused = rank;
    }
    for (int rank = first_refused; rank < win->size; rank++)
        acquire(win, rank, LOCK_SHARED);
}

int ferry_win_lock_all(int assertions, struct win *win)
{
    int error = check_assertions(assertions, MPI_MODE_NOCHECK);
    error = error ? error : check_epoch_is_over(win, EPOCH_NONE);
    if (error)
        return error;
    win->epoch = EPOCH_LOCK_ALL;
    if (!(assertions & MPI_MODE_NOCHECK))
        acquire_all(win);
    return MPI_SUCCESS;
}

int ferry_win_unlock_all(struct win *win)
{
    if (win->epoch != EPOCH_LOCK_ALL)
        return bad_epoch(win, "is not locked with MPI_Win_lock_all");
    int error = origin_flush_all(win, COMPLETE_AT_TARGET);
    for (int rank = 0; rank < win->size; rank++)
        release(win, rank);
    win->epoch = EPOCH_NONE;
    return conclude(win, error);
}

int passive_flush(struct win *win, int rank, enum completion completion)
{
    if (!window_has_rank(win, rank))
        return rank == MPI_PROC_NULL ? MPI_SUCCESS : bad_target_rank(win, rank);
    if (!rank_is_locked(win, rank))
        return bad_lock_state(win, rank, "not locked");
    return conclude(win, origin_flush(win, rank, completion));
}

static int flush_all(struct win *win, enum completion completion)
{
    if (win->epoch != EPOCH_LOCKS && win->epoch != EPOCH_LOCK_ALL)
        return bad_epoch(win, "is not locked by this process");
    return conclude(win, origin_flush_all(win, completion));
}

int ferry_win_flush_all(struct win *win)
{
    return flush_all(win, COMPLETE_AT_TARGET);
}

int ferry_win_flush_local_all(struct win *win)
{
    return flush_all(win, COMPLETE_AT_ORIGIN);
}

int ferry_win_sync(struct win *win)
{
    window_poll_now_and_then(win);
    atomic_thread_fence(memory_order_seq_cst);
    return MPI_SUCCESS;
}
