// Rank 1 is killed at a seeded moment while all take locks and accumulate. test_casualty.py runs it.
#include "rma/windows.h"

#include <sys/time.h>

enum { VICTIM = 1, ROUNDS = 20, VECTOR = 4096 };

/* A count for each rank under the lock, and then words that all accumulate to. */
static void work(const struct window *window)
{
    static int ones[VECTOR] = {1};
    MPI_Aint own = window->starts[0] + rank * (MPI_Aint)sizeof(int);
    int count;
    CHECK_EQUAL(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window->win), MPI_SUCCESS);
    MPI_Get(&count, 1, MPI_INT, 0, own, 1, MPI_INT, window->win);
    CHECK_EQUAL(MPI_Win_flush(0, window->win), MPI_SUCCESS);
    MPI_Put(&(int){count + 1}, 1, MPI_INT, 0, own, 1, MPI_INT, window->win);
    CHECK_EQUAL(MPI_Win_unlock(0, window->win), MPI_SUCCESS);

    CHECK_EQUAL(MPI_Win_lock_all(0, window->win), MPI_SUCCESS);
    MPI_Accumulate(ones, VECTOR, MPI_INT, 0, window->starts[0] + ranks * (MPI_Aint)sizeof(int), VECTOR, MPI_INT,
                   MPI_SUM, window->win);
    CHECK_EQUAL(MPI_Win_unlock_all(window->win), MPI_SUCCESS);
}

static bool victim_is_dead(const struct window *window)
{
    int error = MPI_Win_lock(MPI_LOCK_SHARED, VICTIM, 0, window->win);
    error = error ? error : MPI_Win_unlock(VICTIM, window->win);
    CHECK(error == MPI_SUCCESS || error == MPIX_ERR_PROC_FAILED);
    return error;
}

int main(int argc, char **argv)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    CHECK_EQUAL(argc, 2);
    uint64_t seed = strtoull(argv[1], NULL, 10);
    struct window window = window_open(seed % KIND_LIMIT, (ranks + VECTOR) * (MPI_Aint)sizeof(int));
    MPI_Win_set_errhandler(window.win, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    /* It must not die before all have left the barrier in window_open. */
    MPI_Barrier(WORLD);
    if (rank == VICTIM) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 1 + (long)random_below(&seed, 3000)}, NULL);
        for (;;)
            work(&window);
    }

    int rounds = 0, count;
    for (int left = ROUNDS; left > 0; left -= victim_is_dead(&window), rounds++)
        work(&window);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window.win);
    MPI_Get(&count, 1, MPI_INT, 0, window.starts[0] + rank * (MPI_Aint)sizeof(int), 1, MPI_INT, window.win);
    MPI_Win_unlock(0, window.win);
    CHECK_EQUAL(count, rounds);
    CHECK_ERROR(MPI_Win_fence(0, window.win), MPIX_ERR_PROC_FAILED, "rank 1");
    window_close(&window);
    puts("done");
    return MPI_Finalize();
}
