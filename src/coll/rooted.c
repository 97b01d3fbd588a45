/* Barrier, broadcast, gather and scatter. */
#include "coll/algorithms.h"
#include "generated/coll.h"

int ferry_barrier(struct comm *comm, enum coll_form form, struct request **request)
{
    struct schedule *schedule = schedule_create(comm, NULL);
    struct data nothing = {.type = type_byte};
    for (int distance = 1; distance < schedule->size; distance *= 2) {
        schedule_send(schedule, nothing, (schedule->rank + distance) % schedule->size);
        schedule_receive(schedule, nothing, (schedule->rank + schedule->size - distance) % schedule->size);
        schedule_fence(schedule);
    }
    return schedule_launch(schedule, form, request);
}

void add_binomial_bcast(struct schedule *schedule, struct data data, int root)
{
    int size = schedule->size, place = (schedule->rank - root + size) % size, bit = 1;
    while (bit < size && !(place & bit))
        bit *= 2;
    if (place > 0) {
        schedule_receive(schedule, data, (place - bit + root) % size);
        schedule_fence(schedule);
    }
    for (bit /= 2; bit > 0; bit /= 2)
        if (place + bit < size)
            schedule_send(schedule, data, (place + bit + root) % size);
}

int ferry_bcast(void *buffer, int64_t count, struct type *datatype, int root, struct comm *comm, enum coll_form form,
                struct request **request)
{
    struct schedule *schedule = schedule_create(comm, NULL);
    add_binomial_bcast(schedule, (struct data){buffer, count, datatype}, root);
    return schedule_launch(schedule, form, request);
}

/* Moves each rank's `own` data to its block at the root, or the other way. */
static int gather_or_scatter(bool gathers, struct data own, struct blocks all, int root, struct comm *comm,
                             enum coll_form form, struct request **request)
{
    struct schedule *schedule = schedule_create(comm, NULL);
    if (schedule->rank != root)
        (gathers ? schedule_send : schedule_receive)(schedule, own, root);
    for (int rank = 0; schedule->rank == root && rank < schedule->size; rank++)
        if (rank != root)
            (gathers ? schedule_receive : schedule_send)(schedule, block_at(&all, rank), rank);
    if (schedule->rank == root && own.buffer != MPI_IN_PLACE)
        schedule_copy(schedule, gathers ? block_at(&all, root) : own, gathers ? own : block_at(&all, root));
    return schedule_launch(schedule, form, request);
}

int ferry_gather(const void *sendbuf, int64_t sendcount, struct type *sendtype, void *recvbuf, int64_t recvcount,
                 struct type *recvtype, int root, struct comm *comm, enum coll_form form, struct request **request)
{
    return gather_or_scatter(true, (struct data){(void *)sendbuf, sendcount, sendtype},
                             even_blocks(recvbuf, recvcount, recvtype), root, comm, form, request);
}

int ferry_gatherv(const void *sendbuf, int64_t sendcount, struct type *sendtype, void *recvbuf,
                  struct counts recvcounts, struct counts displs, struct type *recvtype, int root, struct comm *comm,
                  enum coll_form form, struct request **request)
{
    return gather_or_scatter(true, (struct data){(void *)sendbuf, sendcount, sendtype},
                             varied_blocks(recvbuf, recvcounts, displs, recvtype), root, comm, form, request);
}

int ferry_scatter(const void *sendbuf, int64_t sendcount, struct type *sendtype, void *recvbuf, int64_t recvcount,
                  struct type *recvtype, int root, struct comm *comm, enum coll_form form, struct request **request)
{
    return gather_or_scatter(false, (struct data){recvbuf, recvcount, recvtype},
                             even_blocks(sendbuf, sendcount, sendtype), root, comm, form, request);
}

int ferry_scatterv(const void *sendbuf, struct counts sendcounts, struct counts displs, struct type *sendtype,
                   void *recvbuf, int64_t recvcount, struct type *recvtype, int root, struct comm *comm,
                   enum coll_form form, struct request **request)
{
    return gather_or_scatter(false, (struct data){recvbuf, recvcount, recvtype},
                             varied_blocks(sendbuf, sendcounts, displs, sendtype), root, comm, form, request);
}
