// run: 2
// run: 2 FERRY_CROSS_MEMORY=off
/* What the helper thread does, and what it must not. */
#include "check.h"

#include <pthread.h>
#include <signal.h>

enum { COUNT = 300000 };

static double in[COUNT], out[COUNT], blocking[COUNT];
static pthread_t application;

/* Rank 1 stays outside MPI until rank 0 has finished, and says so with a signal that only it may receive. */
static void collective_moves_while_a_rank_computes(void)
{
    sigset_t signals;
    int pid = getpid(), signal;
    MPI_Request request;
    for (int i = 0; i < COUNT; i++)
        out[i] = 1.0 / (i + 3 + rank);
    MPI_Iallreduce(out, blocking, COUNT, MPI_DOUBLE, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    MPI_Bcast(&pid, 1, MPI_INT, 1, WORLD);
    MPI_Iallreduce(out, in, COUNT, MPI_DOUBLE, MPI_SUM, WORLD, &request);
    if (rank == 1)
        CHECK(sigwait(&signals, &signal) == 0);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 0)
        kill(pid, SIGUSR1);
    for (int i = 0; i < COUNT; i++)
        CHECK(in[i] == blocking[i]);
}

static void add_on_application_thread(void *from, void *to, int *count, MPI_Datatype *type)
{
    CHECK(pthread_equal(pthread_self(), application));
    MPI_Reduce_local(from, to, *count, *type, MPI_SUM);
}

static void user_operation_waits_for_the_application(void)
{
    MPI_Op op;
    MPI_Request request;
    application = pthread_self();
    MPI_Op_create(add_on_application_thread, true, &op);
    MPI_Iallreduce(out, in, COUNT, MPI_DOUBLE, op, WORLD, &request);
    MPI_Op_free(&op);
    usleep(50000);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(in[COUNT - 1] == blocking[COUNT - 1]);
}

TEST_MAIN(collective_moves_while_a_rank_computes, user_operation_waits_for_the_application)
