// Threads share one epoch, and their accumulates add up.
// run: 2
// run: 2 FERRY_TRANSPORTS=tcp FERRY_INTERFACES=lo
#include "rma/windows.h"

#include <pthread.h>

enum { THREADS = 3, ROUNDS = 100, VECTOR = 2000 };

static void *add(void *argument)
{
    const struct window *window = argument;
    int to = next_rank(), ones[VECTOR], last = -1, old;
    for (int i = 0; i < VECTOR; i++)
        ones[i] = 1;
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Request request;
        MPI_Raccumulate(ones, VECTOR, MPI_INT, to, window->starts[to], VECTOR, MPI_INT, MPI_SUM, window->win, &request);
        MPI_Fetch_and_op(ones, &old, MPI_INT, to, window->starts[to], MPI_SUM, window->win);
        i % 2 ? MPI_Win_flush(to, window->win) : MPI_Win_flush_local_all(window->win);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(old > last);
        last = old;
    }
    return NULL;
}

static void add_from_threads(const struct window *window)
{
    pthread_t threads[THREADS];
    MPI_Win_lock_all(0, window->win);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, add, (void *)window);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    MPI_Win_unlock_all(window->win);
    MPI_Barrier(WORLD);
    for (int i = 0; i < VECTOR; i++)
        CHECK_EQUAL(((int *)window->memory)[i], (i == 0 ? 2LL : 1LL) * THREADS * ROUNDS);
}

static void all(void)
{
    on_every_kind(add_from_threads, VECTOR * sizeof(int));
}

TEST_MAIN_AT(MPI_THREAD_MULTIPLE, all)
