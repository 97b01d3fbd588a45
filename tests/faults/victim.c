/* Scenes in which rank 1 dies, for test_survive.py. Each survivor that gets through prints "done". */
#include "check.h"

#include <signal.h>

enum { VICTIM = 1, BYTES = 4 << 20 };

static void die_after_barrier(void)
{
    MPI_Barrier(WORLD);
    if (rank == VICTIM)
        raise(SIGKILL);
}

/* The victim goes only when all have left the barrier, which its death could otherwise fail. */
static void die_when_all_are_ready(void)
{
    int all[3];
    MPI_Gather(&rank, 1, MPI_INT, all, 1, MPI_INT, VICTIM, WORLD);
    if (rank == VICTIM)
        raise(SIGKILL);
}

static void transfers(void)
{
    unsigned char *data = patterned(BYTES, 0);
    MPI_Request requests[3];
    int last_words = 42, sum;
    if (rank == VICTIM) {
        for (int other = 0; other < ranks; other++)
            MPI_Send(&last_words, 1, MPI_INT, other, 7, WORLD);
        MPI_Ssend(NULL, 0, MPI_INT, 0, 8, WORLD);
    } else if (rank == 0) {
        MPI_Recv(NULL, 0, MPI_INT, VICTIM, 8, WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Isend(data, BYTES, MPI_BYTE, VICTIM, 1, WORLD, &requests[0]);
    MPI_Issend(data, 1, MPI_BYTE, VICTIM, 2, WORLD, &requests[1]);
    MPI_Irecv(&sum, 1, MPI_INT, VICTIM, 3, WORLD, &requests[2]);
    die_when_all_are_ready();
    for (int i = 0; i < LENGTH(requests); i++)
        CHECK_ERROR(MPI_Wait(&requests[i], MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED,
                    "rank 1 has failed: it was killed by SIGKILL");
    CHECK_ERROR(MPI_Send(data, 1, MPI_BYTE, VICTIM, 0, WORLD), MPIX_ERR_PROC_FAILED, "rank 1");
    CHECK_ERROR(MPI_Probe(VICTIM, 0, WORLD, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED, "rank 1");
    CHECK_ERROR(MPI_Bcast(data, 1, MPI_BYTE, 0, WORLD), MPIX_ERR_PROC_FAILED, "rank 1");
    if (rank == 0) {
        CHECK_EQUAL(MPI_Recv(&sum, 1, MPI_INT, VICTIM, 7, WORLD, MPI_STATUS_IGNORE), MPI_SUCCESS);
        CHECK_EQUAL(sum, last_words);
    }
    CHECK_EQUAL(MPI_Sendrecv(&rank, 1, MPI_INT, 2 - rank, 0, &sum, 1, MPI_INT, 2 - rank, 0, WORLD, MPI_STATUS_IGNORE),
                MPI_SUCCESS);
    CHECK_EQUAL(sum, 2 - rank);
    free(data);
}

static void wildcards(void)
{
    MPI_Request request;
    MPI_Status status;
    MPI_Group failed;
    int got, flag = 1, count;
    MPI_Irecv(&got, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request);
    die_when_all_are_ready();
    CHECK_ERROR(MPI_Wait(&request, &status), MPIX_ERR_PROC_FAILED_PENDING, "rank 1");
    CHECK_ERROR(MPI_Test(&request, &count, &status), MPIX_ERR_PROC_FAILED_PENDING, "rank 1");
    CHECK_ERROR(MPI_Waitall(1, &request, &status), MPI_ERR_IN_STATUS, "");
    CHECK_EQUAL(status.MPI_ERROR, MPIX_ERR_PROC_FAILED_PENDING);
    CHECK_ERROR(MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, &status), MPIX_ERR_PROC_FAILED, "rank 1");
    CHECK_ERROR(MPIX_Comm_agree(WORLD, &flag), MPIX_ERR_PROC_FAILED, "rank 1");
    MPIX_Comm_ack_failed(WORLD, ranks, &count);
    CHECK_EQUAL(count, 1);
    MPIX_Comm_failure_get_acked(WORLD, &failed);
    MPI_Group_size(failed, &count);
    CHECK_EQUAL(count, 1);
    MPI_Group_free(&failed);
    CHECK_EQUAL(MPIX_Comm_agree(WORLD, &flag), MPI_SUCCESS);
    MPI_Send(&rank, 1, MPI_INT, 2 - rank, 0, WORLD);
    CHECK_EQUAL(MPI_Wait(&request, &status), MPI_SUCCESS);
    CHECK_EQUAL(got, 2 - rank);
}

static void fatal(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    die_when_all_are_ready();
    MPI_Barrier(WORLD);
}

/* One survivor's MPI_Finalize must not disturb the other. */
static void early_finalize(void)
{
    die_when_all_are_ready();
    CHECK_ERROR(MPI_Barrier(WORLD), MPIX_ERR_PROC_FAILED, "rank 1");
    if (rank == 0)
        usleep(20000);
    for (int i = 0; i < 100; i++)
        CHECK_EQUAL(MPI_Sendrecv(NULL, 0, MPI_INT, rank, 0, NULL, 0, MPI_INT, rank, 0, WORLD, MPI_STATUS_IGNORE),
                    MPI_SUCCESS);
}

static void abort_self(void)
{
    if (rank == VICTIM)
        MPI_Abort(MPI_COMM_SELF, 3);
    CHECK_ERROR(MPI_Barrier(WORLD), MPIX_ERR_PROC_FAILED, "exited with code 3");
}

static void abort_pair(void)
{
    MPI_Comm pair;
    MPI_Group world, group;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_excl(world, 1, &(int){0}, &group);
    MPI_Comm_create(WORLD, group, &pair);
    MPI_Group_free(&group);
    MPI_Group_free(&world);
    if (rank == VICTIM)
        MPI_Abort(pair, 3);
    if (rank == 2)
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK_ERROR(MPI_Recv(NULL, 0, MPI_INT, 2, 0, WORLD, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED, "exited with code 3");
}

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"transfers", transfers},       {"wildcards", wildcards},  {"fatal", fatal},
                  {"pair", abort_pair},           {"early", early_finalize}, {"abort", abort_self},
                  {"finalize", die_after_barrier}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; i < LENGTH(scenes); i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
    CHECK_EQUAL(MPI_Finalize(), MPI_SUCCESS);
    puts("done");
    return 0;
}
