/* MPI_PROC_NULL names the lowest rank with memory, even where that memory cannot be shared. */
// run: 2 FERRY_TRANSPORTS=tcp FERRY_INTERFACES=lo
#include "check.h"

static void no_rank_means_the_lowest(void)
{
    MPI_Win win;
    MPI_Aint size;
    void *base;
    MPI_Win_allocate(10 + rank, 1, MPI_INFO_NULL, WORLD, &base, &win);
    MPI_Win_shared_query(win, MPI_PROC_NULL, &size, &(int){0}, &base);
    CHECK_EQUAL(size, rank == 0 ? 10 : 0);
    MPI_Win_free(&win);
}

TEST_MAIN(no_rank_means_the_lowest)
