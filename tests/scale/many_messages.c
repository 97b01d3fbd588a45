// run: 2
/* many_messages [COUNT]: deep queues, met in the worst order. At the default count, quadratic time would take hours. */
#include "check.h"

static int count = 300000;

static void deep_queue(bool receives_first, int source)
{
    int *values = calloc(count, sizeof *values);
    MPI_Request *requests = malloc(count * sizeof *requests);
    double start = MPI_Wtime();
    if (rank == !receives_first)
        MPI_Recv(NULL, 0, MPI_INT, 1 - rank, count, WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < count; i++) {
        values[i] = i;
        if (rank == 0)
            MPI_Isend(&values[i], 1, MPI_INT, 1, i, WORLD, &requests[i]);
        else
            MPI_Irecv(&values[i], 1, MPI_INT, source, count - 1 - i, WORLD, &requests[i]);
    }
    if (rank == receives_first)
        MPI_Send(NULL, 0, MPI_INT, 1 - rank, count, WORLD);
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; rank == 1 && i < count; i++)
        CHECK_EQUAL(values[i], count - 1 - i);
    if (rank == 1)
        printf("%d %s: %.0f ns each\n", count, receives_first ? "posted" : "unexpected",
               (MPI_Wtime() - start) * 1e9 / count);
    free(values);
    free(requests);
    MPI_Barrier(WORLD);
}

int main(int argc, char **argv)
{
    count = argc > 1 ? (int)strtol(argv[1], NULL, 10) : count;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    deep_queue(true, 0);
    deep_queue(false, 0);
    deep_queue(false, MPI_ANY_SOURCE);
    return MPI_Finalize();
}
