// run: 2
/* Of 64 threads that are blocked in receives, a message wakes its own and the poller. */
#include "check.h"

#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 64 };

static _Atomic int thread_ids[THREADS], received;

static void *receive(void *index)
{
    thread_ids[(intptr_t)index] = gettid();
    MPI_Recv(NULL, 0, MPI_INT, 0, (int)(intptr_t)index, WORLD, MPI_STATUS_IGNORE);
    received++;
    MPI_Recv(NULL, 0, MPI_INT, 0, THREADS, WORLD, MPI_STATUS_IGNORE);
    return NULL;
}

/* Returns 0 for a thread that is not asleep, since on a loaded machine it may wait long for its turn. */
static long switches_of(int thread_id)
{
    char path[64], line[128];
    long total = 0;
    bool is_asleep = false;
    snprintf(path, sizeof path, "/proc/self/task/%d/status", thread_id);
    FILE *status = fopen(path, "r");
    while (status && fgets(line, sizeof line, status)) {
        is_asleep |= strstr(line, "State:\tS") != NULL;
        if (strstr(line, "ctxt_switches:"))
            total += strtol(strchr(line, ':') + 1, NULL, 10);
    }
    if (status)
        fclose(status);
    return is_asleep ? total : 0;
}

/* Returns how many threads have run since the last call. */
static int threads_that_ran(void)
{
    static long before[THREADS];
    int count = 0;
    for (int i = 0; i < THREADS; i++) {
        long now = switches_of(thread_ids[i]);
        count += now != before[i] || now == 0;
        before[i] = now;
    }
    return count;
}

static void one_message_wakes_two(void)
{
    pthread_t threads[THREADS];
    if (rank == 0) {
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Send(NULL, 0, MPI_INT, 1, THREADS / 2, WORLD);
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
        for (int tag = 0; tag < 2 * THREADS; tag++)
            if (tag != THREADS / 2)
                MPI_Send(NULL, 0, MPI_INT, 1, tag < THREADS ? tag : THREADS, WORLD);
        return;
    }
    for (intptr_t i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, receive, (void *)i) == 0);
    for (int calm = 0; calm < 3; usleep(50000))
        calm = threads_that_ran() <= 1 ? calm + 1 : 0;
    MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    while (received == 0)
        usleep(1000);
    usleep(20000);
    CHECK(threads_that_ran() <= 2);
    MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

TEST_MAIN_AT(MPI_THREAD_MULTIPLE, one_message_wakes_two)
