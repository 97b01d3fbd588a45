#include "coll/algorithms.h"
#include "coll/tree.h"
#include "generated/coll.h"

/* Rank 0 has all of `parts`, and hands them out. */
static void add_handing_out(struct schedule *schedule, struct partition parts, struct data result)
{
    struct tree tree;
    tree_find(&tree, &schedule->team, 0);
    if (tree.parent >= 0) {
        struct data subtree = parts_at(&parts, tree.own.first, tree.own.end);
        parts.whole = tree.child_count > 0 ? schedule_scratch(schedule, subtree) : result;
        parts.origin = tree.own.first;
    }
    add_tree_scatter(schedule, &tree, &parts);
    schedule_copy(schedule, result, part_at(&parts, schedule->team.rank));
}

static void add_inter_reduce_scatter(struct schedule *schedule, struct partition parts, struct data result)
{
    struct data ours = add_reduce_to_leader(schedule, parts.whole);
    if (schedule->team.rank == 0)
        parts.whole = schedule_scratch(schedule, ours);
    add_swap_of_leaders(schedule, ours, parts.whole);
    add_handing_out(schedule, parts, result);
}

static void add_pairwise_reduce_scatter(struct schedule *schedule, const struct partition *parts, struct data result)
{
    const struct team *team = &schedule->team;
    const void *so_far = part_at(parts, team->rank).buffer;
    for (int distance = 1; distance < team->size; distance++, so_far = result.buffer) {
        schedule_send(schedule, part_at(parts, place_at(team, distance)), place_at(team, distance));
        schedule_combine(schedule, &result, so_far, true, place_at(team, -distance));
        schedule_fence(schedule);
    }
}

static void add_reduce_scatter(struct schedule *schedule, struct partition parts, struct data result)
{
    int size = schedule->team.size;
    enum algorithm algorithm = choose_algorithm(schedule, COLL_REDUCE_SCATTER, data_bytes(parts.whole) / size);
    if (algorithm == TREE) {
        parts.whole = add_reduce_to_leader(schedule, parts.whole);
        add_handing_out(schedule, parts, result);
        return;
    }
    /* In place, the result overlaps parts that are still needed. */
    struct data target = result.buffer == parts.whole.buffer ? schedule_scratch(schedule, result) : result;
    if (algorithm == DIRECT || !schedule->op->commutes)
        add_direct_reduce_scatter(schedule, &parts, target);
    else if (algorithm == PAIRWISE)
        add_pairwise_reduce_scatter(schedule, &parts, target);
    else
        add_halving_reduce_scatter(schedule, &parts, schedule_scratch(schedule, parts.whole).buffer, target);
    schedule_copy(schedule, result, target);
}

static int reduce_scatter(const void *sendbuf, void *recvbuf, struct partition parts, struct type *type, struct op *op,
                          struct comm *comm, enum coll_form form, struct request **request)
{
    parts.whole = contribution(sendbuf, recvbuf, part_start(&parts, comm->local->size), type);
    struct data result = data_of(recvbuf, part_at(&parts, comm->rank).count, type);
    if (data_bytes(sendbuf == MPI_IN_PLACE ? parts.whole : result) > 0 &&
        (recvbuf == MPI_IN_PLACE || (!recvbuf && type->true_lb == 0)))
        return fail(MPI_ERR_BUFFER, "recvbuf is %s, but has to hold data", recvbuf ? "MPI_IN_PLACE" : "NULL");
    int error = check_reduction(sendbuf, result, op);
    if (error)
        return error;
    struct schedule *schedule = schedule_create(comm, form, COLL_REDUCE_SCATTER, op, 0);
    if (schedule_is_needless(schedule, data_bytes(parts.whole)))
        return schedule_launch(schedule, request);
    (comm_is_inter(comm) ? add_inter_reduce_scatter : add_reduce_scatter)(schedule, parts, result);
    return schedule_launch(schedule, request);
}

int ferry_reduce_scatter(const void *sendbuf, void *recvbuf, struct counts recvcounts, struct type *datatype,
                         struct op *op, struct comm *comm, enum coll_form form, struct request **request)
{
    int64_t *starts = must_allocate((comm->local->size + 1) * sizeof *starts);
    for (int rank = 0; rank < comm->local->size; rank++)
        starts[rank + 1] = starts[rank] + counts_at(recvcounts, rank);
    int error =
        reduce_scatter(sendbuf, recvbuf, (struct partition){.starts = starts}, datatype, op, comm, form, request);
    free(starts);
    return error;
}

int ferry_reduce_scatter_block(const void *sendbuf, void *recvbuf, int64_t recvcount, struct type *datatype,
                               struct op *op, struct comm *comm, enum coll_form form, struct request **request)
{
    return reduce_scatter(sendbuf, recvbuf, (struct partition){.each = recvcount}, datatype, op, comm, form, request);
}
