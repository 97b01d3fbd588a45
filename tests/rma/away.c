// Accesses complete while the target makes no MPI call: it only watches its memory.
// run: 2
// run: 2 FERRY_CROSS_MEMORY=0
// run: 2 FERRY_TRANSPORTS=tcp FERRY_INTERFACES=lo
#include "rma/windows.h"

#include <sys/mman.h>

enum { WORDS = 1 << 16, STAGES = 3 };

static void access_in_every_way(const struct window *window, int stage)
{
    static int values[WORDS], seen[WORDS];
    MPI_Aint data = window->starts[1] + (MPI_Aint)sizeof(int);
    MPI_Datatype scattered;
    for (int i = 0; i < WORDS; i++)
        values[i] = i + stage;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window->win);
    for (int count = 1; count <= WORDS / 2; count *= 8) {
        MPI_Type_vector(count, 1, 2, MPI_INT, &scattered);
        MPI_Type_commit(&scattered);
        MPI_Put(values, 2 * count, MPI_INT, 1, data, 2 * count, MPI_INT, window->win);
        MPI_Win_flush(1, window->win);
        MPI_Accumulate(values, count, MPI_INT, 1, data, 1, scattered, MPI_SUM, window->win);
        MPI_Get_accumulate(values, count, MPI_INT, seen, count, MPI_INT, 1, data, 1, scattered, MPI_SUM, window->win);
        MPI_Win_flush(1, window->win);
        for (int i = 0; i < count; i++)
            CHECK_EQUAL(seen[i], 3 * i + 2 * stage);
        MPI_Request request;
        MPI_Rget(seen, 2 * count, MPI_INT, 1, data, 2 * count, MPI_INT, window->win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int i = 0; i < 2 * count; i++)
            CHECK_EQUAL(seen[i], i % 2 ? i + stage : 2 * i + 3 * stage);
        MPI_Type_free(&scattered);
    }
    MPI_Compare_and_swap(&stage, &(int){stage - 1}, seen, MPI_INT, 1, window->starts[1], window->win);
    MPI_Win_unlock(1, window->win);
    CHECK_EQUAL(seen[0], stage - 1);
}

/* Between the stages the target returns, and finds packets that must not be applied again. */
static void watch_or_access(const struct window *window)
{
    for (int stage = 1; stage <= STAGES; stage++) {
        if (rank == 0)
            access_in_every_way(window, stage);
        while (rank == 1 && __atomic_load_n((int *)window->memory, __ATOMIC_ACQUIRE) != stage)
            usleep(200);
        MPI_Barrier(WORLD);
        CHECK(rank == 0 || ((int *)window->memory)[1] == 3 * stage);
        MPI_Barrier(WORLD);
    }
}

/* The first page is read-only, so that even writing the old value back fails. */
static void test_looking_writes_nothing(void)
{
    MPI_Win win;
    long page = sysconf(_SC_PAGESIZE);
    int *memory = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int one = 1, seen[2] = {0};
    CHECK(memory != MAP_FAILED);
    memory[0] = 7;
    MPI_Win_create(memory, 2 * page, 1, MPI_INFO_NULL, WORLD, &win);
    CHECK(mprotect(memory, page, PROT_READ) == 0);
    MPI_Barrier(WORLD);
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
        for (int i = 0; i < 20; i++) {
            MPI_Compare_and_swap(&one, &one, &seen[0], MPI_INT, 1, 0, win);
            MPI_Fetch_and_op(NULL, &seen[1], MPI_INT, 1, 0, MPI_NO_OP, win);
            MPI_Win_flush(1, win);
            CHECK(seen[0] == 7 && seen[1] == 7);
        }
        MPI_Put(&one, 1, MPI_INT, 1, page, 1, MPI_INT, win);
        MPI_Win_unlock(1, win);
    }
    while (rank == 1 && !__atomic_load_n(memory + page / sizeof(int), __ATOMIC_ACQUIRE))
        usleep(200);
    MPI_Win_free(&win);
    munmap(memory, 2 * page);
}

static void all(void)
{
    on_every_kind(watch_or_access, (WORDS + 1) * sizeof(int));
}

TEST_MAIN(all, test_looking_writes_nothing)
