#include "rma/recovery.h"

#include "generated/coll.h"
#include "p2p/progress.h"
#include "rma/guard.h"
#include "rma/lock_queue.h"
#include "rma/origin.h"
#include "rma/waiting.h"
#include "rma/wire.h"

int fail_for_dead_rank(const struct win *win, int rank)
{
    return failure_explain(window_rank_failure(win, rank), win->comm, comm_peer(win->comm, rank));
}

/* A waiter cannot leave this to the target, which may be computing. Returns false if a guard was busy. */
static bool repair_locks(struct win *win)
{
    for (int rank = 0; rank < win->size; rank++) {
        const struct target *target = &win->targets[rank];
        if (!target->control || (rank != win->rank && !target->awaits_lock))
            continue;
        if (!guard_try(win, rank))
            return false;
        lock_queue_repair(win, rank);
        guard_release(target->control);
    }
    return true;
}

static bool repair_windows(struct task *task)
{
    list_for_each (win, &windows, struct win, in_windows) {
        win->needs_repair = win->needs_repair && !repair_locks(win);
        if (win->needs_repair)
            progress_add(task);
    }
    return false;
}

static void on_failure(struct failure_listener *listener, struct peer *peer)
{
    static struct task repair = {.run = repair_windows};
    (void)listener;
    list_for_each (win, &windows, struct win, in_windows) {
        int rank = peer ? group_rank_of(win->comm->local, peer->process) : MPI_UNDEFINED;
        if (rank == MPI_UNDEFINED)
            continue;
        conversation_end(win->targets[rank].conversation, peer->error);
        win->is_all_mapped = false;
        win->needs_repair = true;
        progress_add(&repair);
    }
}

static void say_goodbye(struct win *win, int rank)
{
    wire_notify(win, rank, (struct packet){.kind = PACKET_RMA_GOODBYE, .words = {win->id, true}});
}

/* A rank whose barrier succeeded may have no window any more, and answers all the same. */
static void on_goodbye(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes)
{
    (void)payload, (void)bytes;
    int rank;
    struct win *win = wire_window(peer, packet, &rank);
    if (win)
        win->targets[rank].has_left = true;
    else if (packet->words[1])
        outbox_send_control(peer, (struct packet){.kind = PACKET_RMA_GOODBYE, .ticket = packet->words[0]}, NULL, 0);
}

static bool has_left(const struct window_wait *wait)
{
    return wait->win->targets[wait->rank].has_left || peer_is_gone(comm_peer(wait->win->comm, wait->rank));
}

/* After a death the barrier may fail at once, on some ranks or on all. Those then hear from each survivor. */
void window_take_leave(struct win *win)
{
    /* MPI_Win_complete leaves operations unanswered. After the barrier their target may reuse its control, and a
     * takeover would find them unclaimed and apply them again. */
    origin_flush_all(win, COMPLETE_AT_TARGET);
    bool have_all_come = ferry_barrier(win->comm, COLL_BLOCKING, NULL) == MPI_SUCCESS;
    for (int rank = 0; rank < win->size; rank++)
        if (!have_all_come || win->targets[rank].has_left)
            say_goodbye(win, rank);
    for (int rank = 0; rank < win->size && !have_all_come; rank++)
        window_wait((struct window_wait){win, rank, has_left, 0, true, "to call MPI_Win_free"});
}

AT_LOAD void register_handlers(void)
{
    static struct failure_listener listener = {.on_failure = on_failure};
    failure_listen(&listener);
    packet_handlers[PACKET_RMA_GOODBYE] = on_goodbye;
}
