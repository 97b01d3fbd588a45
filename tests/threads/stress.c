// run: 2
// run: 2 FERRY_SPIN_TIME=0
// run: 3 FERRY_SPIN_TIME=0 PIN=1
// run: 2 FERRY_CROSS_MEMORY=off PIN=1
/* Threads that wait in every way at once. With no spinning each wait sleeps, so a lost wake-up hangs the test. */
#include "check.h"

#include <pthread.h>
#include <sched.h>

enum { THREADS = 6, ROUNDS = 300 };

static MPI_Comm comms[THREADS];

static void in_threads(void *(*run)(void *))
{
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, run, (void *)i) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void pin_if_asked(void)
{
    cpu_set_t allowed, first = {0};
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int cpu = 0; CPU_COUNT(&first) == 0; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            CPU_SET(cpu, &first);
    CHECK(!getenv("PIN") || sched_setaffinity(0, sizeof first, &first) == 0);
}

static void finish(MPI_Request requests[2], int way)
{
    int flag = false, count, indices[2];
    if (way == 0)
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; way == 1 && i < 2; i++)
        MPI_Waitany(2, requests, indices, MPI_STATUS_IGNORE);
    for (int i = 0; way == 2 && i < 2; i++)
        MPI_Waitsome(2, requests, &count, indices, MPI_STATUSES_IGNORE);
    while (way == 3 && !flag)
        MPI_Testall(2, requests, &flag, MPI_STATUSES_IGNORE);
}

static void *exchange(void *index)
{
    int tag = (int)(intptr_t)index, next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
    uint64_t shared_seed = tag, own_seed = tag * 100 + rank;
    for (int round = 0; round < ROUNDS; round++) {
        int bytes = (int)random_below(&shared_seed, round % 40 ? 64 : 200000), sum = round;
        unsigned char *out = patterned(bytes, round + tag), *in = patterned(bytes, -1);
        MPI_Request requests[2];
        MPI_Message message;
        (round % 7 ? MPI_Isend : MPI_Issend)(out, bytes, MPI_BYTE, next, tag, WORLD, &requests[0]);
        if (random_below(&own_seed, 4)) {
            MPI_Irecv(in, bytes, MPI_BYTE, previous, tag, WORLD, &requests[1]);
        } else {
            MPI_Mprobe(MPI_ANY_SOURCE, tag, WORLD, &message, MPI_STATUS_IGNORE);
            MPI_Imrecv(in, bytes, MPI_BYTE, &message, &requests[1]);
        }
        finish(requests, (int)random_below(&own_seed, 13) / 4);
        CHECK(has_pattern(in, bytes, round + tag));
        if (round % 16 == 0) {
            MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comms[tag]);
            CHECK_EQUAL(sum, round * ranks);
        }
        free(out);
        free(in);
    }
    return NULL;
}

static void every_way_of_waiting(void)
{
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(WORLD, &comms[i]);
    in_threads(exchange);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&comms[i]);
}

static MPI_Request handed_over[THREADS], copies[THREADS];
static int values[THREADS];

/* Even threads wait for what the odd ones cancel, complete or send. */
static void *end_for_another(void *index)
{
    int i = (int)(intptr_t)index;
    if (i % 2 == 0)
        CHECK_EQUAL(MPI_Wait(&handed_over[i], MPI_STATUS_IGNORE), MPI_SUCCESS);
    else if (usleep(5000), i == 1)
        MPI_Cancel(&copies[0]);
    else if (i == 3)
        MPI_Grequest_complete(copies[2]);
    else
        MPI_Send(&i, 1, MPI_INT, rank, 4, WORLD);
    return NULL;
}

static void requests_of_other_threads(void)
{
    MPI_Irecv(&values[0], 1, MPI_INT, rank, 0, WORLD, &handed_over[0]);
    MPI_Grequest_start(NULL, NULL, NULL, NULL, &handed_over[2]);
    MPI_Irecv(&values[4], 1, MPI_INT, rank, 4, WORLD, &handed_over[4]);
    memcpy(copies, handed_over, sizeof copies);
    in_threads(end_for_another);
    CHECK(values[0] == 0 && values[4] == 5);
}

TEST_MAIN_AT(MPI_THREAD_MULTIPLE, pin_if_asked, every_way_of_waiting, requests_of_other_threads)
