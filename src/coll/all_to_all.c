/* Allgather and alltoall. */
#include "coll/algorithms.h"
#include "generated/coll.h"

static int allgather(struct data own, struct blocks all, struct comm *comm, enum coll_form form,
                     struct request **request)
{
    struct schedule *schedule = schedule_create(comm, NULL);
    int rank = schedule->rank, size = schedule->size;
    if (own.buffer != MPI_IN_PLACE)
        schedule_copy(schedule, block_at(&all, rank), own);
    for (int turn = 0; turn < size - 1; turn++) {
        schedule_send(schedule, block_at(&all, (rank - turn + size) % size), (rank + 1) % size);
        schedule_receive(schedule, block_at(&all, (rank - turn - 1 + size) % size), (rank - 1 + size) % size);
        schedule_fence(schedule);
    }
    return schedule_launch(schedule, form, request);
}

int ferry_allgather(const void *sendbuf, int64_t sendcount, struct type *sendtype, void *recvbuf, int64_t recvcount,
                    struct type *recvtype, struct comm *comm, enum coll_form form, struct request **request)
{
    return allgather((struct data){(void *)sendbuf, sendcount, sendtype}, even_blocks(recvbuf, recvcount, recvtype),
                     comm, form, request);
}

int ferry_allgatherv(const void *sendbuf, int64_t sendcount, struct type *sendtype, void *recvbuf,
                     struct counts recvcounts, struct counts displs, struct type *recvtype, struct comm *comm,
                     enum coll_form form, struct request **request)
{
    return allgather((struct data){(void *)sendbuf, sendcount, sendtype},
                     varied_blocks(recvbuf, recvcounts, displs, recvtype), comm, form, request);
}

static int alltoall(struct blocks out, struct blocks in, struct comm *comm, enum coll_form form,
                    struct request **request)
{
    struct schedule *schedule = schedule_create(comm, NULL);
    int rank = schedule->rank, size = schedule->size;
    bool is_in_place = out.first.buffer == MPI_IN_PLACE;
    for (int turn = 1; turn < size; turn++) {
        int to = (rank + turn) % size;
        struct data block = block_at(is_in_place ? &in : &out, to);
        if (is_in_place) {
            struct data copy = schedule_scratch(schedule, (struct data){NULL, data_bytes(block), type_byte});
            schedule_copy(schedule, copy, block);
            block = copy;
        }
        schedule_send(schedule, block, to);
    }
    for (int turn = 1; turn < size; turn++)
        schedule_receive(schedule, block_at(&in, (rank - turn + size) % size), (rank - turn + size) % size);
    if (!is_in_place)
        schedule_copy(schedule, block_at(&in, rank), block_at(&out, rank));
    return schedule_launch(schedule, form, request);
}

int ferry_alltoall(const void *sendbuf, int64_t sendcount, struct type *sendtype, void *recvbuf, int64_t recvcount,
                   struct type *recvtype, struct comm *comm, enum coll_form form, struct request **request)
{
    return alltoall(even_blocks(sendbuf, sendcount, sendtype), even_blocks(recvbuf, recvcount, recvtype), comm, form,
                    request);
}

int ferry_alltoallv(const void *sendbuf, struct counts sendcounts, struct counts sdispls, struct type *sendtype,
                    void *recvbuf, struct counts recvcounts, struct counts rdispls, struct type *recvtype,
                    struct comm *comm, enum coll_form form, struct request **request)
{
    return alltoall(varied_blocks(sendbuf, sendcounts, sdispls, sendtype),
                    varied_blocks(recvbuf, recvcounts, rdispls, recvtype), comm, form, request);
}

int ferry_alltoallw(const void *sendbuf, struct counts sendcounts, struct counts sdispls,
                    const MPI_Datatype sendtypes[], void *recvbuf, struct counts recvcounts, struct counts rdispls,
                    const MPI_Datatype recvtypes[], struct comm *comm, enum coll_form form, struct request **request)
{
    return alltoall(typed_blocks(sendbuf, sendcounts, sdispls, sendtypes),
                    typed_blocks(recvbuf, recvcounts, rdispls, recvtypes), comm, form, request);
}
