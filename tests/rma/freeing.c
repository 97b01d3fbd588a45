// Nothing of a window outlives it, though the next one gets its shared state at once. More ranks than CPUs let the
// target get that far while the origin is still in MPI_Win_free.
// run: 2
// run: 3
// run: 4
#include "rma/windows.h"

enum { ROUNDS = 100, BURST = 3 };

/* MPI_Win_complete does not wait for these to be answered. */
static void accumulates_apply_once(void)
{
    static int counters[ROUNDS];
    MPI_Group partner = group_of(rank == 0);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Win win;
        MPI_Win_create(counters, sizeof counters, sizeof(int), MPI_INFO_NULL, WORLD, &win);
        if (rank == 0) {
            MPI_Win_start(partner, 0, win);
            for (int i = 0; i < BURST; i++)
                MPI_Accumulate(&(int){1}, 1, MPI_INT, 1, round, 1, MPI_INT, MPI_SUM, win);
            MPI_Win_complete(win);
        } else if (rank == 1) {
            MPI_Win_post(partner, 0, win);
            MPI_Win_wait(win);
        }
        MPI_Win_free(&win);
    }
    MPI_Barrier(WORLD);
    for (int round = 0; rank == 1 && round < ROUNDS; round++)
        CHECK_EQUAL(counters[round], BURST);
    MPI_Group_free(&partner);
}

TEST_MAIN(accumulates_apply_once)
