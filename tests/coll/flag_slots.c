/* Small collectives on MPI_COMM_WORLD, in which ranks are late by turns, so that others give up on their flag slots. */
// run: 3
// run: 7
// run: 32
// run: 4 FERRY_SPIN_TIME=0
#include "check.h"

static void test_any_ranks_may_be_late(void)
{
    uint64_t state = 11;
    for (int round = 0; round < 3000 / ranks; round++) {
        uint64_t late = round % 8 ? 0 : random_below(&state, (uint64_t)1 << ranks);
        int count = (int)random_below(&state, 8);
        long own[8], sums[8];
        if (late >> rank & 1)
            usleep(100 * (1 + (rank + round) % 3));
        for (int i = 0; i < count; i++)
            own[i] = (long)round * i + rank;
        MPI_Allreduce(own, sums, count, MPI_LONG, MPI_SUM, WORLD);
        for (int i = 0; i < count; i++)
            CHECK_EQUAL(sums[i], (long)round * i * ranks + ranks * (ranks - 1) / 2);
        if (round % 3 == 0)
            MPI_Barrier(WORLD);
        if (round % 5 == 0)
            MPI_Bcast(&count, 1, MPI_INT, round % ranks, WORLD);
    }
}

static void test_no_one_leaves_a_barrier_early(void)
{
    for (int late = 0; late < 3; late++) {
        usleep(rank == late ? 3000 : 0);
        double entered = MPI_Wtime(), last_entry;
        MPI_Barrier(WORLD);
        double left = MPI_Wtime();
        MPI_Allreduce(&entered, &last_entry, 1, MPI_DOUBLE, MPI_MAX, WORLD);
        CHECK(left >= last_entry);
    }
}

static void test_sizes_that_disagree_are_an_error_on_all_ranks(void)
{
    int own[2] = {1, 1}, sums[2] = {0, -1};
    if (getenv("FERRY_TRANSPORTS") || getenv("FERRY_RANKS_PER_HOST"))
        return; /* Other algorithms do not show each rank all the others' sizes. */
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK(MPI_Allreduce(own, sums, rank == 1 ? 2 : 1, MPI_INT, MPI_SUM, WORLD) != MPI_SUCCESS);
    CHECK(rank == 1 || sums[1] == -1);
    MPI_Allreduce(own, sums, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK_EQUAL(sums[0], ranks);
}

TEST_MAIN(test_any_ranks_may_be_late, test_no_one_leaves_a_barrier_early,
          test_sizes_that_disagree_are_an_error_on_all_ranks)
