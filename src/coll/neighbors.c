/* The neighbourhood collectives. */
#include "coll/schedule.h"
#include "generated/coll.h"
#include "object/topology.h"

static int exchange(struct blocks out, struct blocks in, struct comm *comm, enum coll_form form,
                    struct request **request)
{
    const struct topology *topology = comm->topology;
    struct schedule *schedule = schedule_create(comm, form, COLL_NEIGHBOR, NULL, 0);
    /* In a grid, both neighbours along a dimension may be one rank. What goes up arrives from below, so it goes first.
     */
    int swap = topology->kind == MPI_CART;
    for (int i = 0; i < comm->outdegree; i++)
        if (topology->destinations[i ^ swap] != MPI_PROC_NULL)
            schedule_send(schedule, block_at(&out, i ^ swap), topology->destinations[i ^ swap]);
    for (int i = 0; i < comm->indegree; i++)
        if (topology->sources[i] != MPI_PROC_NULL)
            schedule_receive(schedule, block_at(&in, i), topology->sources[i]);
    return schedule_launch(schedule, request);
}

int ferry_neighbor_allgather(const void *sendbuf, int64_t sendcount, struct type *sendtype, void *recvbuf,
                             int64_t recvcount, struct type *recvtype, struct comm *comm, enum coll_form form,
                             struct request **request)
{
    return exchange(repeated_block(data_of(sendbuf, sendcount, sendtype)), even_blocks(recvbuf, recvcount, recvtype),
                    comm, form, request);
}

int ferry_neighbor_allgatherv(const void *sendbuf, int64_t sendcount, struct type *sendtype, void *recvbuf,
                              struct counts recvcounts, struct counts displs, struct type *recvtype, struct comm *comm,
                              enum coll_form form, struct request **request)
{
    return exchange(repeated_block(data_of(sendbuf, sendcount, sendtype)),
                    varied_blocks(recvbuf, recvcounts, displs, recvtype), comm, form, request);
}

int ferry_neighbor_alltoall(const void *sendbuf, int64_t sendcount, struct type *sendtype, void *recvbuf,
                            int64_t recvcount, struct type *recvtype, struct comm *comm, enum coll_form form,
                            struct request **request)
{
    return exchange(even_blocks(sendbuf, sendcount, sendtype), even_blocks(recvbuf, recvcount, recvtype), comm, form,
                    request);
}

int ferry_neighbor_alltoallv(const void *sendbuf, struct counts sendcounts, struct counts sdispls,
                             struct type *sendtype, void *recvbuf, struct counts recvcounts, struct counts rdispls,
                             struct type *recvtype, struct comm *comm, enum coll_form form, struct request **request)
{
    return exchange(varied_blocks(sendbuf, sendcounts, sdispls, sendtype),
                    varied_blocks(recvbuf, recvcounts, rdispls, recvtype), comm, form, request);
}

int ferry_neighbor_alltoallw(const void *sendbuf, struct counts sendcounts, const MPI_Aint sdispls[],
                             const MPI_Datatype sendtypes[], void *recvbuf, struct counts recvcounts,
                             const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], struct comm *comm,
                             enum coll_form form, struct request **request)
{
    return exchange(typed_blocks(sendbuf, sendcounts, (struct counts){sdispls, true}, sendtypes),
                    typed_blocks(recvbuf, recvcounts, (struct counts){rdispls, true}, recvtypes), comm, form, request);
}
