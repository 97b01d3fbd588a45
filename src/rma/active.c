#include "rma/active.h"

#include "generated/coll.h"
#include "generated/rma.h"
#include "p2p/wait.h"
#include "rma/origin.h"
#include "rma/waiting.h"
#include "rma/wire.h"

int ferry_win_fence(int assertions, struct win *win)
{
    int error =
        check_assertions(assertions, MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED);
    error = error ? error : check_epoch_is_over(win, EPOCH_FENCE);
    if (error)
        return error;
    error = origin_flush_all(win, COMPLETE_AT_TARGET);
    int barrier_error = ferry_barrier(win->comm, COLL_BLOCKING, NULL);
    win->epoch = assertions & MPI_MODE_NOSUCCEED ? EPOCH_NONE : EPOCH_FENCE;
    win->was_accessed = false;
    win->flush_count++;
    return barrier_error ? barrier_error : error ? error : window_take_error(win);
}

static int rank_in_window(const struct win *win, const struct group *group, int member)
{
    return group_rank_of(win->comm->local, group_process(group, member));
}

static int check_members(const struct win *win, const struct group *group)
{
    for (int member = 0; member < group->size; member++)
        if (rank_in_window(win, group, member) == MPI_UNDEFINED)
            return fail(MPI_ERR_GROUP, "rank %d of group has no part in %s", member, window_label(win));
    return MPI_SUCCESS;
}

int ferry_win_post(struct group *group, int assertions, struct win *win)
{
    int error = check_assertions(assertions, MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT);
    error = error ? error : check_members(win, group);
    if (error)
        return error;
    if (win->exposed_to)
        return bad_epoch(win, "is still exposed: call MPI_Win_wait first");
    win->exposed_to = object_retain(group);
    win->awaited_completions += group->size;
    for (int member = 0; member < group->size && !(assertions & MPI_MODE_NOCHECK); member++)
        wire_notify(win, rank_in_window(win, group, member), (struct packet){.kind = PACKET_RMA_POST});
    return MPI_SUCCESS;
}

static void on_post(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes)
{
    (void)payload, (void)bytes;
    int rank;
    struct win *win = wire_window(peer, packet, &rank);
    if (win)
        win->targets[rank].unused_posts++;
}

AT_LOAD void register_handler(void)
{
    packet_handlers[PACKET_RMA_POST] = on_post;
}

/* It never waits: each target's post is needed only for the first access to it. */
int ferry_win_start(struct group *group, int assertions, struct win *win)
{
    int error = check_assertions(assertions, MPI_MODE_NOCHECK);
    error = error ? error : check_members(win, group);
    error = error ? error : check_epoch_is_over(win, EPOCH_NONE);
    if (error)
        return error;
    win->epoch = EPOCH_STARTED;
    win->started = object_retain(group);
    for (int member = 0; member < group->size; member++)
        win->targets[rank_in_window(win, group, member)].access =
            assertions & MPI_MODE_NOCHECK ? TARGET_OPEN : TARGET_UNPOSTED;
    return MPI_SUCCESS;
}

static bool has_posted(const struct window_wait *wait)
{
    const struct target *target = &wait->win->targets[wait->rank];
    return target->unused_posts > 0 || target->access != TARGET_UNPOSTED;
}

int active_await_post(struct win *win, int rank)
{
    struct target *target = &win->targets[rank];
    int error = window_wait((struct window_wait){win, rank, has_posted, 0, false, "to call MPI_Win_post"});
    if (!error && target->access == TARGET_UNPOSTED) {
        target->unused_posts--;
        target->access = TARGET_OPEN;
    }
    return error;
}

/* The notice follows the accesses, so they need no answer. */
static int complete_target(struct win *win, int rank)
{
    int error = active_await_post(win, rank);
    error = error ? error : origin_flush(win, rank, COMPLETE_IN_TRANSIT);
    if (!error)
        wire_notify(win, rank, (struct packet){.kind = PACKET_RMA_COMPLETE});
    win->targets[rank].access = TARGET_CLOSED;
    return error;
}

int ferry_win_complete(struct win *win)
{
    if (win->epoch != EPOCH_STARTED)
        return bad_epoch(win, "is in no epoch of MPI_Win_start");
    int error = MPI_SUCCESS;
    for (int member = 0; member < win->started->size; member++) {
        int outcome = complete_target(win, rank_in_window(win, win->started, member));
        error = outcome ? outcome : error;
    }
    object_release(win->started);
    win->started = NULL;
    win->epoch = EPOCH_NONE;
    return error ? error : window_take_error(win);
}

/* Returns the rank of an origin that will never complete, or -1. */
static int dead_origin(const struct win *win)
{
    for (int member = 0; failures.any && member < win->exposed_to->size; member++)
        if (window_rank_failure(win, rank_in_window(win, win->exposed_to, member)))
            return rank_in_window(win, win->exposed_to, member);
    return -1;
}

static bool exposure_is_over(const struct win *win)
{
    return win->awaited_completions <= 0 || dead_origin(win) >= 0;
}

static bool exposure_has_ended(const struct window_wait *wait)
{
    return exposure_is_over(wait->win);
}

static int end_exposure(struct win *win)
{
    int error = win->awaited_completions > 0 ? fail_for_dead_rank(win, dead_origin(win)) : MPI_SUCCESS;
    object_release(win->exposed_to);
    win->exposed_to = NULL;
    win->awaited_completions = 0;
    return error;
}

static COLD int not_exposed(const struct win *win)
{
    return bad_epoch(win, "is in no epoch of MPI_Win_post");
}

int ferry_win_wait(struct win *win)
{
    if (!win->exposed_to)
        return not_exposed(win);
    window_wait((struct window_wait){win, win->rank, exposure_has_ended, 0, false,
                                     "to see MPI_Win_complete from each rank that it has posted to"});
    return end_exposure(win);
}

int ferry_win_test(struct win *win, int *flag)
{
    wait_poll_once();
    if (!win->exposed_to)
        return not_exposed(win);
    *flag = exposure_is_over(win);
    return *flag ? end_exposure(win) : MPI_SUCCESS;
}
