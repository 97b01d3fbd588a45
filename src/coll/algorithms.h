/* What collectives are made of. Each adds steps among the schedule's present team, and leaves no transfer open. */
#pragma once
#include "coll/choice.h"
#include "object/error.h"
#include "shm/notice.h"

void add_flat_barrier(struct schedule *schedule);

void add_bcast(struct schedule *schedule, struct data data, int root);
void add_bcast_by(struct schedule *schedule, enum algorithm algorithm, struct data data, int root);

/* `all` is the first block at the root, where `own` may be its own block, in place. */
void add_gather(struct schedule *schedule, struct data own, struct data all, int root);
void add_gather_by(struct schedule *schedule, enum algorithm algorithm, struct data own, struct data all, int root);

/* Fills in the other ranks' parts, in log rounds. Nothing goes to `knowing_place`, which has them all, or is -1. */
void add_doubling_allgather(struct schedule *schedule, const struct partition *parts, int knowing_place);

/* Sends `out`'s blocks to their ranks and receives `in`'s, directly. */
void add_direct_exchange(struct schedule *schedule, const struct blocks *out, const struct blocks *in);

/* `result` counts at the root only, and may be `own`. */
void add_reduce(struct schedule *schedule, struct data own, struct data result, int root);
void add_reduce_by(struct schedule *schedule, enum algorithm algorithm, struct data own, struct data result, int root);

/* Reduces into scratch at rank 0, and returns that. */
struct data add_reduce_to_leader(struct schedule *schedule, struct data own);

/* Receives from all other ranks, and reduces in rank order. `result` may be `own`. */
void add_direct_reduction(struct schedule *schedule, struct data own, struct data result);

/* The same, for the other ranks' data that is `stride` apart in `blocks`. It overwrites the last block. */
void add_reduction_of_blocks(struct schedule *schedule, struct data own, uintptr_t blocks, int64_t stride,
                             struct data result);

/* Leaves this rank's part of the reduction in `result`. `work` is a buffer like `own`'s, and may be it. */
void add_halving_reduce_scatter(struct schedule *schedule, const struct partition *own, void *work, struct data result);
void add_direct_reduce_scatter(struct schedule *schedule, const struct partition *own, struct data result);

/* Returns false, on all ranks alike, where it does not apply. */
bool try_allreduce_on_boards(struct schedule *schedule, struct data own, struct data result);

/* Gives each rank the others' `own`, `stride` apart in `blocks`. A collective may do this once, where it applies. */
void add_exchange_by_notices(struct schedule *schedule, struct data own, void *blocks, int64_t stride);

/* Two ranks are faster through their rings. */
static inline bool notices_apply(const struct schedule *schedule, int64_t bytes)
{
    const struct team *team = &schedule->team;
    return team->size > 2 && team->size <= NOTICE_RANKS && bytes <= NOTICE_PAYLOAD &&
           schedule->request.comm == comm_world && schedule->form == COLL_BLOCKING && team_shares_host(team) &&
           !schedule->request.error && !algorithm_is_forced();
}

/* The first ranks of an intercommunicator's two sides swap data. Others do nothing. */
void add_swap_of_leaders(struct schedule *schedule, struct data out, struct data in);

/* The team member that is `distance` after this rank, or before it. `distance` is within the team's size. */
static inline int place_at(const struct team *team, int distance)
{
    int place = team->rank + distance;
    return place < 0 ? place + team->size : place >= team->size ? place - team->size : place;
}

/* A reduction that does not commute can go by hosts only if that keeps the order of ranks. */
static inline bool goes_in_two_levels(const struct schedule *schedule)
{
    return schedule->team.spread == IN_TWO_LEVELS &&
           (!schedule->op || schedule->op->commutes || schedule->team.group->layout->is_in_order);
}

/* What a rank puts into a reduction. */
static inline struct data contribution(const void *sendbuf, void *recvbuf, int64_t count, struct type *type)
{
    return data_of(sendbuf == MPI_IN_PLACE ? recvbuf : sendbuf, count, type);
}

static inline int check_apart(const void *sendbuf, struct data received)
{
    if (likely(sendbuf != received.buffer) || sendbuf == MPI_BOTTOM || data_bytes(received) == 0)
        return MPI_SUCCESS;
    return fail(MPI_ERR_BUFFER, "sendbuf and recvbuf are the same memory; MPI_IN_PLACE is the way to ask for that");
}

static inline int check_reduction(const void *sendbuf, struct data result, const struct op *op)
{
    return op_check(op, result.type) ? MPI_ERR_OP : check_apart(sendbuf, result);
}
