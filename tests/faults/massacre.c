/* massacre SEED: timers kill some ranks at random moments in a loop of collectives. The survivors agree on whether each
 * step held, and shrink when it did not. Each prints its rank, and a digest of all that was agreed. */
#include "check.h"

#include <signal.h>
#include <time.h>

enum { MOST_RANKS = 16, MOST_COUNT = 1 << 16, LAST_STEPS = 20 };

static MPI_Comm comm;
static int size, members[MOST_RANKS];
static int64_t out[MOST_COUNT], in[MOST_COUNT];

static void die_in(int64_t microseconds)
{
    timer_t timer;
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL}, &timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000 * microseconds + 1}, NULL);
}

static void learn_members(void)
{
    MPI_Group group, world;
    int places[MOST_RANKS];
    MPI_Comm_size(comm, &size);
    for (int i = 0; i < size; i++)
        places[i] = i;
    MPI_Comm_group(comm, &group);
    MPI_Comm_group(WORLD, &world);
    MPI_Group_translate_ranks(group, size, places, world, members);
    MPI_Group_free(&group);
    MPI_Group_free(&world);
}

static int64_t value(int member, int step, int index)
{
    return (int64_t)(member + 1) * 1000003 + (int64_t)step * 7919 + index;
}

static int64_t sum_of(int step, int index)
{
    int64_t sum = 0;
    for (int i = 0; i < size; i++)
        sum += value(members[i], step, index);
    return sum;
}

/* A collective may fail, but if it succeeds its result must be right. */
static int run_collective(int step, uint64_t seed)
{
    int kind = (int)random_below(&seed, 6), root = (int)random_below(&seed, size), place, error;
    int count = 1 << random_below(&seed, random_below(&seed, 3) ? 4 : 17),
        share = (count + MOST_RANKS - 1) / MOST_RANKS;
    MPI_Request request;
    MPI_Comm_rank(comm, &place);
    for (int i = 0; i < count || i < size * share; i++)
        out[i] = value(rank, step, i);
    switch (kind) {
    case 0:
        return MPI_Barrier(comm);
    case 1:
        error = MPI_Bcast(out, count, MPI_INT64_T, root, comm);
        for (int i = 0; !error && i < count; i++)
            CHECK_EQUAL(out[i], value(members[root], step, i));
        return error;
    case 2:
        error = MPI_Alltoall(out, share, MPI_INT64_T, in, share, MPI_INT64_T, comm);
        for (int i = 0; !error && i < size * share; i++)
            CHECK_EQUAL(in[i], value(members[i / share], step, place * share + i % share));
        return error;
    case 3:
        error = MPI_Iallreduce(out, in, count, MPI_INT64_T, MPI_SUM, comm, &request);
        error = error ? error : MPI_Wait(&request, MPI_STATUS_IGNORE);
        break;
    default:
        error = MPI_Allreduce(out, in, count, MPI_INT64_T, MPI_SUM, comm);
    }
    for (int i = 0; !error && i < count; i++)
        CHECK_EQUAL(in[i], sum_of(step, i));
    return error;
}

static void shrink(void)
{
    MPI_Comm shrunk;
    CHECK_EQUAL(MPIX_Comm_shrink(comm, &shrunk), MPI_SUCCESS);
    MPI_Comm_free(&comm);
    comm = shrunk;
    learn_members();
}

/* Runs a few collectives. In half of the rounds no one revokes, and the failure alone must end every wait. */
static bool run_round(int round, uint64_t seed)
{
    int error = MPI_SUCCESS, class = MPI_SUCCESS;
    for (int step = 4 * round; step < 4 * round + round % 5 && !error; step++)
        error = run_collective(step, seed + step);
    MPI_Error_class(error, &class);
    CHECK(class == MPI_SUCCESS || class == MPIX_ERR_PROC_FAILED || class == MPIX_ERR_REVOKED);
    if (error && round % 2)
        MPIX_Comm_revoke(comm);
    return !error;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_dup(WORLD, &comm);
    learn_members();

    /* Deaths come close together, so that some fall within the recovery from others. */
    uint64_t seed = strtoull(argv[1], NULL, 10) << 32, digest = 0;
    int spared = (int)random_below(&seed, ranks), survivors = ranks, first = (int)random_below(&seed, 10000);
    MPI_Barrier(WORLD);
    for (int other = 0; other < ranks; other++) {
        bool dies = other != spared && (random_below(&seed, 2) || other == (spared + 1) % ranks);
        int64_t moment = first + (int64_t)random_below(&seed, 3000);
        survivors -= dies;
        if (dies && other == rank)
            die_in(moment);
    }
    for (int round = 0, last_steps = 0; last_steps < LAST_STEPS; round++) {
        int flag = run_round(round, seed) | ~(2 << rank | 1);
        bool has_held = MPIX_Comm_agree(comm, &flag) == MPI_SUCCESS && flag & 1;
        digest = digest * 1000003 + (uint32_t)flag + has_held;
        if (!has_held)
            shrink();
        CHECK(size >= survivors);
        last_steps += size == survivors;
    }
    int sum;
    CHECK_EQUAL(MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm), MPI_SUCCESS);
    MPI_Comm_free(&comm);
    CHECK_EQUAL(MPI_Finalize(), MPI_SUCCESS);
    printf("%d %d %d %llx\n", rank, survivors, sum, (unsigned long long)digest);
    return 0;
}
