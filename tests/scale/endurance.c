// run: 2
/* endurance [SECONDS [PAUSE_MICROSECONDS]]: mixed traffic from several threads, with every byte checked. Rank 0
 * prints both ranks' largest resident memory now and then, which must level off. */
#include "check.h"

#include <pthread.h>
#include <sys/resource.h>

enum { THREADS = 3, WINDOW = 8, REPORTS = 10 };

static MPI_Comm comms[THREADS];
static MPI_Win window;
static double seconds = 0.3;
static int pause_length;
static long long rounds[THREADS];

static void exchange(MPI_Comm comm, uint64_t *seed)
{
    MPI_Request requests[2 * WINDOW];
    unsigned char *out[WINDOW], *in[WINDOW];
    int bytes[WINDOW], stamp = (int)random_below(seed, 1000);
    for (int i = 0; i < WINDOW; i++) {
        bytes[i] = (int)random_below(seed, 2 << random_below(seed, i ? 14 : 20));
        out[i] = patterned(bytes[i], stamp + i + rank);
        in[i] = calloc(bytes[i] + 1, 1);
        (i % 3 ? MPI_Isend : MPI_Issend)(out[i], bytes[i], MPI_BYTE, 1 - rank, i, comm, &requests[i]);
    }
    for (int i = WINDOW - 1; i >= 0; i--)
        MPI_Irecv(in[i], bytes[i], MPI_BYTE, MPI_ANY_SOURCE, i, comm, &requests[WINDOW + i]);
    MPI_Waitall(2 * WINDOW, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < WINDOW; i++) {
        CHECK(has_pattern(in[i], bytes[i], stamp + i + 1 - rank));
        free(out[i]);
        free(in[i]);
    }
}

static void *run(void *index)
{
    int thread = (int)(intptr_t)index;
    uint64_t seed = thread;
    double start = MPI_Wtime();
    for (long report = 0; report < REPORTS; rounds[thread]++) {
        long long before;
        struct rusage usage;
        exchange(comms[thread], &seed);
        MPI_Fetch_and_op(&(long long){1}, &before, MPI_LONG_LONG, 1 - rank, thread, MPI_SUM, window);
        MPI_Win_flush(1 - rank, window);
        CHECK_EQUAL(before, rounds[thread]);
        getrusage(RUSAGE_SELF, &usage);
        long figures[] = {(long)((MPI_Wtime() - start) / seconds * REPORTS), usage.ru_maxrss};
        MPI_Allreduce(MPI_IN_PLACE, figures, 2, MPI_LONG, MPI_MAX, comms[thread]);
        if (figures[0] > report && thread == 0 && rank == 0)
            printf("%6.1f s: %lld rounds, %ld KiB\n", MPI_Wtime() - start, rounds[0], figures[1]);
        report = figures[0];
        usleep(pause_length);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    int provided;
    long long counters[THREADS] = {0};
    pthread_t threads[THREADS];
    seconds = argc > 1 ? strtod(argv[1], NULL) : seconds;
    pause_length = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Win_create(counters, sizeof counters, sizeof *counters, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_lock_all(0, window);
    for (intptr_t i = 0; i < THREADS; i++) {
        MPI_Comm_dup(WORLD, &comms[i]);
        CHECK(pthread_create(&threads[i], NULL, run, (void *)i) == 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        MPI_Comm_free(&comms[i]);
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    CHECK(memcmp(counters, rounds, sizeof rounds) == 0);
    return MPI_Finalize();
}
