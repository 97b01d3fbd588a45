#include "object/comm.h"

#include "generated/comm.h"

struct comm *comm_world, *comm_self;

const char *comm_label(const struct comm *comm)
{
    return comm->scope.name && *comm->scope.name ? comm->scope.name : "the communicator";
}

int ferry_comm_rank(struct comm *comm, int *rank)
{
    *rank = comm->rank;
    return MPI_SUCCESS;
}

int ferry_comm_size(struct comm *comm, int *size)
{
    *size = comm->local->size;
    return MPI_SUCCESS;
}

int ferry_comm_group(struct comm *comm, struct group **group)
{
    *group = object_retain(comm->local);
    return MPI_SUCCESS;
}

int ferry_comm_test_inter(struct comm *comm, int *flag)
{
    *flag = comm_is_inter(comm);
    return MPI_SUCCESS;
}

int ferry_comm_compare(struct comm *comm1, struct comm *comm2, int *result)
{
    int local = group_compare(comm1->local, comm2->local), remote = group_compare(comm1->remote, comm2->remote);
    if (comm1 == comm2)
        *result = MPI_IDENT;
    else if (local == MPI_UNEQUAL || remote == MPI_UNEQUAL)
        *result = MPI_UNEQUAL;
    else
        *result = local == MPI_IDENT && remote == MPI_IDENT ? MPI_CONGRUENT : MPI_SIMILAR;
    return MPI_SUCCESS;
}
