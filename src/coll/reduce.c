#include "coll/algorithms.h"
#include "coll/tree.h"
#include "generated/coll.h"

void add_reduction_of_blocks(struct schedule *schedule, struct data own, uintptr_t blocks, int64_t stride,
                             struct data result)
{
    int rank = schedule->team.rank, size = schedule->team.size;
    struct data partial = data_of((void *)(blocks + (size - 1) * stride), own.count, own.type);
    const void *right = rank == size - 1 ? own.buffer : partial.buffer;
    for (int place = size - 2; place >= 0; place--, right = partial.buffer)
        schedule_reduce(schedule, place == rank ? own.buffer : (void *)(blocks + place * stride), right,
                        place == 0 ? result : partial);
}

void add_direct_reduction(struct schedule *schedule, struct data own, struct data result)
{
    int rank = schedule->team.rank, size = schedule->team.size;
    if (size == 1)
        schedule_copy(schedule, result, own);
    if (size == 2)
        schedule_combine(schedule, &result, own.buffer, rank == 0, 1 - rank);
    if (size <= 2) {
        schedule_fence(schedule);
        return;
    }
    int64_t stride;
    uintptr_t base = (uintptr_t)schedule_scratch_array(schedule, own, size, &stride);
    for (int place = 0; place < size; place++)
        if (place != rank)
            schedule_receive(schedule, data_of((void *)(base + place * stride), own.count, own.type), place);
    schedule_fence(schedule);
    add_reduction_of_blocks(schedule, own, base, stride, result);
}

static void add_tree_reduce(struct schedule *schedule, struct data own, struct data result, int root)
{
    struct tree tree;
    tree_find(&tree, &schedule->team, root);
    if (tree.parent >= 0 && tree.child_count > 0)
        result = schedule_scratch(schedule, own);
    for (int i = tree.child_count - 1; i >= 0; i--, own = result) {
        int child = tree.children[i].first;
        schedule_combine(schedule, &result, own.buffer, schedule->team.rank < child, child);
        schedule_fence(schedule);
    }
    if (tree.parent >= 0)
        schedule_send(schedule, own, tree.parent);
}

static void add_halving_reduce(struct schedule *schedule, struct data own, struct data result, int root)
{
    const struct team *team = &schedule->team;
    struct partition parts = even_partition(own, team->size);
    struct partition results =
        even_partition(team->rank == root ? result : schedule_scratch(schedule, own), team->size);
    add_halving_reduce_scatter(schedule, &parts, results.whole.buffer, part_at(&results, team->rank));
    struct tree tree;
    tree_find(&tree, team, root);
    add_tree_gather(schedule, &tree, &results);
}

void add_reduce_by(struct schedule *schedule, enum algorithm algorithm, struct data own, struct data result, int root)
{
    if (algorithm == TREE)
        add_tree_reduce(schedule, own, result, root);
    else if (algorithm == HALVING)
        add_halving_reduce(schedule, own, result, root);
    else if (schedule->team.rank == root)
        add_direct_reduction(schedule, own, result);
    else
        schedule_send(schedule, own, root);
    schedule_fence(schedule);
}

static void add_two_level_reduce(struct schedule *schedule, struct data own, struct data result, int root)
{
    struct team all = schedule->team, host = host_team(&all);
    const struct layout *layout = all.group->layout;
    int roots_leader = layout->leaders[layout->host_of[root]];
    struct data partial = host.rank > 0 || all.rank == root ? result : schedule_scratch(schedule, own);
    schedule->team = host;
    add_reduce(schedule, own, partial, 0);
    if (host.rank == 0) {
        schedule->team = leaders_team(&all);
        add_reduce(schedule, partial, partial, layout->host_of[root]);
    }
    schedule->team = all;
    if (root != roots_leader && all.rank == roots_leader)
        schedule_send(schedule, partial, root);
    else if (root != roots_leader && all.rank == root)
        schedule_receive(schedule, result, roots_leader);
    schedule_fence(schedule);
}

void add_reduce(struct schedule *schedule, struct data own, struct data result, int root)
{
    if (goes_in_two_levels(schedule))
        add_two_level_reduce(schedule, own, result, root);
    else
        add_reduce_by(schedule, choose_algorithm(schedule, COLL_REDUCE, data_bytes(own)), own, result, root);
}

struct data add_reduce_to_leader(struct schedule *schedule, struct data own)
{
    struct data total = schedule->team.rank == 0 ? schedule_scratch(schedule, own) : own;
    add_reduce(schedule, own, total, 0);
    return total;
}

static void add_inter_reduce(struct schedule *schedule, struct data own, struct data result, int root)
{
    if (root >= 0)
        own = add_reduce_to_leader(schedule, own);
    schedule->team = remote_team(schedule->request.comm);
    if (root == MPI_ROOT)
        schedule_receive(schedule, result, 0);
    else if (root >= 0 && schedule->team.rank == 0)
        schedule_send(schedule, own, root);
}

int ferry_reduce(const void *sendbuf, void *recvbuf, int64_t count, struct type *datatype, struct op *op, int root,
                 struct comm *comm, enum coll_form form, struct request **request)
{
    struct data result = data_of(recvbuf, count, datatype);
    bool has_both = !comm_is_inter(comm) && comm->rank == root;
    int error = root == MPI_PROC_NULL ? MPI_SUCCESS : check_reduction(has_both ? sendbuf : MPI_BOTTOM, result, op);
    if (error)
        return error;
    struct schedule *schedule = schedule_create(comm, form, COLL_REDUCE, op, root);
    if (schedule_is_needless(schedule, count * datatype->size))
        return schedule_launch(schedule, request);
    (comm_is_inter(comm) ? add_inter_reduce : add_reduce)(schedule, contribution(sendbuf, recvbuf, count, datatype),
                                                          result, root);
    return schedule_launch(schedule, request);
}
