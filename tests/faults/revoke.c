// run: 1
// run: 4
// run: 3 mpich
/* The recovery calls, in a job where no one dies. */
#include "check.h"

static MPI_Comm returning_copy(MPI_Comm parent)
{
    MPI_Comm comm;
    MPI_Comm_dup(parent, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    return comm;
}

static void revoking_ends_every_wait(void)
{
    enum { BYTES = 1 << 20 };
    MPI_Comm comm = returning_copy(WORLD), shrunk, copy;
    MPI_Request requests[3];
    unsigned char *data = patterned(BYTES, 0);
    int flag, sum;
    MPI_Irecv(&sum, 1, MPI_INT, MPI_ANY_SOURCE, 1, comm, &requests[0]);
    MPI_Isend(data, BYTES, MPI_BYTE, (rank + 1) % ranks, 2, comm, &requests[1]);
    MPI_Issend(data, 1, MPI_BYTE, (rank + 1) % ranks, 3, comm, &requests[2]);
    MPI_Barrier(WORLD);
    if (rank == 0)
        MPIX_Comm_revoke(comm);
    else if (rank == 1)
        CHECK_ERROR(MPI_Probe(0, 4, comm, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED, "has been revoked");
    CHECK_ERROR(MPI_Barrier(comm), MPIX_ERR_REVOKED, "has been revoked");
    for (int i = 0; i < LENGTH(requests); i++)
        CHECK_ERROR(MPI_Wait(&requests[i], MPI_STATUS_IGNORE), MPIX_ERR_REVOKED, "has been revoked");
    CHECK_ERROR(MPI_Send(data, 1, MPI_BYTE, 0, 0, comm), MPIX_ERR_REVOKED, "");
    CHECK_ERROR(MPI_Send(data, 1, MPI_BYTE, MPI_PROC_NULL, 0, comm), MPIX_ERR_REVOKED, "");
    CHECK_ERROR(MPI_Bcast(data, 1, MPI_BYTE, 0, comm), MPIX_ERR_REVOKED, "");
    CHECK_ERROR(MPI_Comm_dup(comm, &copy), MPIX_ERR_REVOKED, "");
    MPIX_Comm_is_revoked(comm, &flag);
    CHECK(flag);
    CHECK_EQUAL(MPIX_Comm_shrink(comm, &shrunk), MPI_SUCCESS);
    CHECK_EQUAL(MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, shrunk), MPI_SUCCESS);
    CHECK_EQUAL(sum, ranks);
    MPI_Comm_free(&shrunk);
    MPI_Comm_free(&comm);
    free(data);
}

static void revoking_reaches_those_who_come_late(void)
{
    MPI_Comm comm = rank == 0 ? returning_copy(WORLD) : MPI_COMM_NULL;
    if (rank == 0)
        MPIX_Comm_revoke(comm);
    MPI_Barrier(WORLD);
    comm = rank == 0 ? comm : returning_copy(WORLD);
    CHECK_ERROR(MPI_Recv(NULL, 0, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED, "");
    MPI_Comm_free(&comm);
}

static void agreements_overlap(void)
{
    MPI_Request requests[20];
    int flags[LENGTH(requests)];
    for (int i = 0; i < LENGTH(requests); i++) {
        flags[i] = ~(1 << (i + rank));
        MPIX_Comm_iagree(WORLD, &flags[i], &requests[i]);
    }
    MPI_Waitall(LENGTH(requests), requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < LENGTH(requests); i++)
        CHECK_EQUAL(flags[i], ~(((1 << ranks) - 1) << i));
}

static void intercommunicators_hear_the_other_side(void)
{
    MPI_Comm half, inter, shrunk;
    MPI_Request request;
    int flag = rank % 2 ? 5 : 6, relation;
    if (ranks == 1)
        return;
    MPI_Comm_split(WORLD, rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, 1 - rank % 2, 0, &inter);
    MPIX_Comm_agree(inter, &flag);
    CHECK_EQUAL(flag, rank % 2 ? 6 : 5);
    MPIX_Comm_ishrink(inter, &shrunk, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_compare(inter, shrunk, &relation);
    CHECK_EQUAL(relation, MPI_CONGRUENT);
    MPI_Comm_free(&shrunk);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

TEST_MAIN(revoking_ends_every_wait, revoking_reaches_those_who_come_late, agreements_overlap,
          intercommunicators_hear_the_other_side)
