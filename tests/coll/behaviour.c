// What a comparison of results does not show, and the neighbourhood collectives.
// run: 1
// run: 2
// run: 2 mpich
// run: 6
#include "check.h"

#include <signal.h>

/* Along a periodic dimension of one or two ranks, both neighbours are the same. */
static void neighbours_in_a_grid(void)
{
    int sizes[3] = {0, 0, 1}, out[6], in[6], ones[6], places[6];
    MPI_Aint offsets[6];
    MPI_Datatype types[6];
    MPI_Comm grid;
    MPI_Dims_create(ranks, 3, sizes);
    MPI_Cart_create(WORLD, 3, sizes, (int[]){true, false, true}, false, &grid);
    for (int i = 0; i < 6; i++) {
        out[i] = rank * 6 + i;
        ones[i] = 1;
        places[i] = i;
        offsets[i] = i * (MPI_Aint)sizeof(int);
        types[i] = MPI_INT;
    }
    for (int call = 0; call < 5; call++) {
        MPI_Request request = MPI_REQUEST_NULL;
        memset(in, 0xff, sizeof in);
        if (call == 0)
            MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, grid);
        else if (call == 1)
            MPI_Ineighbor_allgatherv(out, 1, MPI_INT, in, ones, places, MPI_INT, grid, &request);
        else if (call == 2)
            MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, grid);
        else if (call == 3)
            MPI_Ineighbor_alltoallv(out, ones, places, MPI_INT, in, ones, places, MPI_INT, grid, &request);
        else if (!MPI_Neighbor_alltoallw_init(out, ones, offsets, types, in, ones, offsets, types, grid, MPI_INFO_NULL,
                                              &request))
            MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        if (request != MPI_REQUEST_NULL)
            MPI_Request_free(&request);
        for (int i = 0, pair[2]; i < 6; i++) {
            MPI_Cart_shift(grid, i / 2, 1, &pair[0], &pair[1]);
            CHECK_EQUAL(in[i], pair[i % 2] == MPI_PROC_NULL ? -1 : pair[i % 2] * 6 + (call < 2 ? 0 : i ^ 1));
        }
    }
    MPI_Comm_free(&grid);
}

static void same_bits_everywhere(void)
{
    enum { MOST = 400000 };
    static double own[MOST], sum[MOST], first[MOST];
    uint64_t seed = rank;
    for (int i = 0; i < MOST; i++)
        own[i] = 1e9 / (double)(1 + random_below(&seed, 1000000));
    for (int count = 4; count <= MOST; count *= 10) {
        MPI_Allreduce(own, first, count, MPI_DOUBLE, MPI_SUM, WORLD);
        MPI_Bcast(first, count, MPI_DOUBLE, 0, WORLD);
        usleep(random_below(&seed, 500));
        MPI_Allreduce(own, sum, count, MPI_DOUBLE, MPI_SUM, WORLD);
        CHECK(memcmp((void *)sum, (void *)first, count * sizeof *sum) == 0);
    }
}

/* A type with gaps cannot be reduced in shared memory, and must come to the same bits by messages. */
static void same_bits_by_messages(void)
{
    enum { COUNT = 200000 };
    static double packed[COUNT], spaced[COUNT][2];
    uint64_t seed = rank;
    MPI_Datatype type;
    MPI_Type_create_resized(MPI_DOUBLE, 0, sizeof *spaced, &type);
    MPI_Type_commit(&type);
    for (int i = 0; i < COUNT; i++)
        packed[i] = spaced[i][0] = 1e9 / (double)(1 + random_below(&seed, 1000000));
    MPI_Allreduce(MPI_IN_PLACE, packed, COUNT, MPI_DOUBLE, MPI_SUM, WORLD);
    MPI_Allreduce(MPI_IN_PLACE, spaced, COUNT, type, MPI_SUM, WORLD);
    for (int i = 0; i < COUNT; i++)
        CHECK(packed[i] == spaced[i][0]);
    MPI_Type_free(&type);
}

static void many_at_once(void)
{
    enum { COUNT = 500 };
    int values[COUNT];
    MPI_Request requests[COUNT];
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    for (int i = 0; i < COUNT; i++) {
        values[i] = i;
        MPI_Iallreduce(MPI_IN_PLACE, &values[i], 1, MPI_INT, MPI_SUM, comm, &requests[i]);
    }
    MPI_Comm_free(&comm);
    for (int i = COUNT - 1; i >= 0; i--) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        CHECK_EQUAL(values[i], (long long)i * ranks);
    }
}

/* Rank 0 makes no call until the others have finished, which they can only with its help. */
static void progress_while_computing(void)
{
    enum { COUNT = 100000 };
    static int values[COUNT];
    int pid = getpid();
    sigset_t done;
    sigemptyset(&done);
    sigaddset(&done, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &done, NULL);
    MPI_Bcast(&pid, 1, MPI_INT, 0, WORLD);
    values[COUNT - 1] = 1;
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, values, COUNT, MPI_INT, MPI_SUM, WORLD, &request);
    if (rank == 0 && ranks > 1)
        sigwait(&done, &(int){0});
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 1)
        kill(pid, SIGUSR1);
    CHECK_EQUAL(values[COUNT - 1], ranks);
}

static void run_empty_collectives(void)
{
    int in, out = 0, root = ranks - 1;
    MPI_Request request;
    MPI_Bcast(&in, 0, MPI_INT, root, WORLD);
    MPI_Reduce(&out, &in, 0, MPI_INT, MPI_SUM, root, WORLD);
    MPI_Allreduce(&out, &in, 0, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce_scatter_block(&out, &in, 0, MPI_INT, MPI_SUM, WORLD);
    MPI_Exscan(&out, &in, 0, MPI_INT, MPI_SUM, WORLD);
    MPI_Gather(&out, 0, MPI_INT, &in, 0, MPI_INT, root, WORLD);
    MPI_Scatter(&out, 0, MPI_INT, &in, 0, MPI_INT, root, WORLD);
    MPI_Allgather(&out, 0, MPI_INT, &in, 0, MPI_INT, WORLD);
    MPI_Ialltoall(&out, 0, MPI_INT, &in, 0, MPI_INT, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Each rank starts them only when the one before has finished them. */
static void empty_collectives_wait_for_no_one(void)
{
    if (rank > 0)
        MPI_Recv(NULL, 0, MPI_INT, rank - 1, 0, WORLD, MPI_STATUS_IGNORE);
    run_empty_collectives();
    if (rank < ranks - 1)
        MPI_Send(NULL, 0, MPI_INT, rank + 1, 0, WORLD);
    int sum = 1;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK_EQUAL(sum, ranks);
}

TEST_MAIN(empty_collectives_wait_for_no_one, neighbours_in_a_grid, same_bits_everywhere, same_bits_by_messages,
          many_at_once, progress_while_computing)
