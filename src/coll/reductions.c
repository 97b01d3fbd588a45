/* Reduce, allreduce and reduce-scatter. Contributions combine in rank order, along one fixed tree. */
#include "coll/algorithms.h"
#include "generated/coll.h"

/* Returns where rank 0 ends up with the result. */
static struct data add_reduce_to_first(struct schedule *schedule, struct data partial)
{
    struct data spare[2] = {{0}};
    for (int bit = 1, turn = 0; bit < schedule->size; bit *= 2) {
        if (schedule->rank & bit) {
            schedule_send(schedule, partial, schedule->rank - bit);
            break;
        }
        if (schedule->rank + bit >= schedule->size)
            continue;
        struct data *incoming = &spare[turn++ % 2];
        *incoming = incoming->type ? *incoming : schedule_scratch(schedule, partial);
        schedule_receive(schedule, *incoming, schedule->rank + bit);
        schedule_fence(schedule);
        schedule_reduce(schedule, partial.buffer, incoming->buffer, *incoming);
        partial = *incoming;
    }
    schedule_fence(schedule);
    return partial;
}

static struct data contribution(const void *sendbuf, void *recvbuf, int64_t count, struct type *type)
{
    return (struct data){sendbuf == MPI_IN_PLACE ? recvbuf : (void *)sendbuf, count, type};
}

int ferry_reduce(const void *sendbuf, void *recvbuf, int64_t count, struct type *datatype, struct op *op, int root,
                 struct comm *comm, enum coll_form form, struct request **request)
{
    if (op_check(op, datatype))
        return MPI_ERR_OP;
    struct schedule *schedule = schedule_create(comm, op);
    struct data total = add_reduce_to_first(schedule, contribution(sendbuf, recvbuf, count, datatype));
    struct data result = {recvbuf, count, datatype};
    if (schedule->rank == 0 && root == 0)
        schedule_copy(schedule, result, total);
    else if (schedule->rank == 0)
        schedule_send(schedule, total, root);
    else if (schedule->rank == root)
        schedule_receive(schedule, result, 0);
    return schedule_launch(schedule, form, request);
}

int ferry_allreduce(const void *sendbuf, void *recvbuf, int64_t count, struct type *datatype, struct op *op,
                    struct comm *comm, enum coll_form form, struct request **request)
{
    if (op_check(op, datatype))
        return MPI_ERR_OP;
    struct schedule *schedule = schedule_create(comm, op);
    struct data total = add_reduce_to_first(schedule, contribution(sendbuf, recvbuf, count, datatype));
    struct data result = {recvbuf, count, datatype};
    if (schedule->rank == 0)
        schedule_copy(schedule, result, total);
    add_binomial_bcast(schedule, result, 0);
    return schedule_launch(schedule, form, request);
}

/* Each rank gets `counts[rank]` elements or, without that array, `count`. */
static int reduce_scatter(const void *sendbuf, void *recvbuf, struct counts counts, int64_t count, struct type *type,
                          struct op *op, struct comm *comm, enum coll_form form, struct request **request)
{
    if (op_check(op, type))
        return MPI_ERR_OP;
    struct schedule *schedule = schedule_create(comm, op);
    int64_t all = 0;
    for (int rank = 0; rank < schedule->size; rank++)
        all += counts.items ? counts_at(counts, rank) : count;
    struct data total = add_reduce_to_first(schedule, contribution(sendbuf, recvbuf, all, type));
    struct data result = {recvbuf, counts.items ? counts_at(counts, schedule->rank) : count, type};
    if (schedule->rank > 0)
        schedule_receive(schedule, result, 0);
    else
        schedule_copy(schedule, result, data_slice(total, 0, result.count));
    for (int64_t rank = 1, first = result.count; schedule->rank == 0 && rank < schedule->size; rank++) {
        struct data share = data_slice(total, first, counts.items ? counts_at(counts, rank) : count);
        schedule_send(schedule, share, (int)rank);
        first += share.count;
    }
    return schedule_launch(schedule, form, request);
}

int ferry_reduce_scatter(const void *sendbuf, void *recvbuf, struct counts recvcounts, struct type *datatype,
                         struct op *op, struct comm *comm, enum coll_form form, struct request **request)
{
    return reduce_scatter(sendbuf, recvbuf, recvcounts, 0, datatype, op, comm, form, request);
}

int ferry_reduce_scatter_block(const void *sendbuf, void *recvbuf, int64_t recvcount, struct type *datatype,
                               struct op *op, struct comm *comm, enum coll_form form, struct request **request)
{
    return reduce_scatter(sendbuf, recvbuf, (struct counts){0}, recvcount, datatype, op, comm, form, request);
}
