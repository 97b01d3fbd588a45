// Builds schedules for many ranks, and counts what they would do. None is started.
// uses: internals
// run: 0
#include "base/settings.h"
#include "coll/schedule.h"
#include "generated/coll.h"
// Its globals would be shadowed in those.
#include "check.h"

struct usage {
    int64_t rounds, messages, sent, received, scratch, steps;
};

struct bound {
    enum coll_kind kind;
    const char *algorithm;
    int64_t count;
    int64_t rounds, messages, bytes, scratch; /* the most for any rank */
};

/* Addresses that nothing reads. */
#define OUT ((void *)((uintptr_t)1 << 44))
#define IN ((void *)((uintptr_t)1 << 45))

static struct request *build(enum coll_kind kind, int64_t count, int root, struct comm *comm)
{
    /* A predefined operation would look up the peers on its host, and there are none. */
    static struct op op = {.object.references = 1, .code = OP_USER, .commutes = true};
    struct type *type = type_from_handle(MPI_DOUBLE);
    struct request *request = NULL;
    enum coll_form form = COLL_PERSISTENT;
    if (kind == COLL_BARRIER)
        ferry_barrier(comm, form, &request);
    else if (kind == COLL_BCAST)
        ferry_bcast(IN, count, type, root, comm, form, &request);
    else if (kind == COLL_GATHER || kind == COLL_SCATTER)
        (kind == COLL_GATHER ? ferry_gather : ferry_scatter)(OUT, count, type, IN, count, type, root, comm, form,
                                                             &request);
    else if (kind == COLL_ALLGATHER || kind == COLL_ALLTOALL)
        (kind == COLL_ALLGATHER ? ferry_allgather : ferry_alltoall)(OUT, count, type, IN, count, type, comm, form,
                                                                    &request);
    else if (kind == COLL_REDUCE)
        ferry_reduce(OUT, IN, count, type, &op, root, comm, form, &request);
    else if (kind == COLL_ALLREDUCE || kind == COLL_REDUCE_SCATTER)
        (kind == COLL_ALLREDUCE ? ferry_allreduce : ferry_reduce_scatter_block)(OUT, IN, count, type, &op, comm, form,
                                                                                &request);
    else
        (kind == COLL_SCAN ? ferry_scan : ferry_exscan)(OUT, IN, count, type, &op, comm, form, &request);
    CHECK(request);
    return request;
}

/* With `per_host` above 1, only what leaves the host is counted. */
static struct usage measure(enum coll_kind kind, int64_t count, int size, int place, int per_host)
{
    struct group group = {.size = size, .rank = place, .stride = 1};
    struct comm comm = {.scope.object.references = 1, .rank = place, .local = &group, .remote = &group};
    if (per_host > 1) {
        int *hosts = malloc(size * sizeof(int));
        for (int i = 0; i < size; i++)
            hosts[i] = i / per_host;
        group_lay_out(&group, hosts, size);
        free(hosts);
    }
    struct request *request = build(kind, count, size / 3, &comm);
    const struct schedule *schedule = schedule_of(request);
    struct usage usage = {.scratch = schedule->scratch.used + schedule->scratch.overflow_bytes,
                          .steps = schedule->step_count};
    bool has_transfer = false;
    for (const struct step *step = schedule->steps; step < schedule->steps + schedule->step_count; step++) {
        if (step->kind == STEP_FENCE) {
            usage.rounds += has_transfer;
            has_transfer = false;
        } else if (step->kind <= STEP_COMBINE && step->rank / per_host != place / per_host) {
            CHECK(step->rank >= 0 && step->rank < size);
            has_transfer = true;
            usage.messages += step->kind == STEP_SEND;
            *(step->kind == STEP_SEND ? &usage.sent : &usage.received) += data_bytes(step->data);
        }
    }
    request->class->release(request);
    free(group.layout);
    return usage;
}

static void check_bound(struct bound bound, int size)
{
    enum { SLACK = 4096 }; /* for alignment, and for parts that differ by an element */
    const int places[] = {0, 1, size / 3, size / 2, size - 1};
    int64_t most_rounds = 0;
    settings.coll_algorithm = bound.algorithm;
    for (int i = 0; i < LENGTH(places); i++) {
        struct usage used = measure(bound.kind, bound.count, size, places[i], 1);
        most_rounds = max64(most_rounds, used.rounds);
        if (used.rounds <= bound.rounds && used.messages <= bound.messages &&
            max64(used.sent, used.received) <= bound.bytes && used.scratch <= bound.scratch + SLACK &&
            used.steps <= 8 * max64(bound.messages, bound.rounds) + 64 + (bound.kind == COLL_ALLTOALL ? 4 * size : 0))
            continue;
        fprintf(stderr,
                "kind %d, %s, count %lld, rank %d of %d: %lld rounds, %lld messages, %lld and %lld bytes, %lld of "
                "scratch, %lld steps\n",
                bound.kind, bound.algorithm, (long long)bound.count, places[i], size, (long long)used.rounds,
                (long long)used.messages, (long long)used.sent, (long long)used.received, (long long)used.scratch,
                (long long)used.steps);
        CHECK(false);
    }
    CHECK(most_rounds > 0);
}

static int64_t log_of(int size)
{
    return 32 - __builtin_clz(size - 1);
}

static void check_size(int size)
{
    int64_t n = size, log = log_of(size), large = 800000, bytes = 8 * large, block = 4096;
    const struct bound bounds[] = {
        /* Small data takes log rounds, with what Ferry chooses. */
        {COLL_BARRIER, "auto", 0, log, log, 0, 0},
        {COLL_BCAST, "auto", 1, 2, log, 8 * log, 0},
        {COLL_GATHER, "auto", 1, 2, 1, 8 * n, 8 * n},
        {COLL_SCATTER, "auto", 1, 2, log, 8 * n, 8 * n},
        {COLL_ALLGATHER, "auto", 1, log, 2 * log, 8 * (n - 1), 0},
        {COLL_ALLTOALL, "auto", 1, log, log, 8 * log * n / 2, 16 * n},
        {COLL_REDUCE, "auto", 1, log, 1, 8 * log, 0},
        {COLL_ALLREDUCE, "auto", 1, log + 1, log, 8 * log, 0},
        {COLL_REDUCE_SCATTER, "auto", 1, log, 2 * log, 8 * (n - 1), 16 * n},
        {COLL_SCAN, "auto", 1, log, log, 8 * log, 0},
        {COLL_EXSCAN, "auto", 1, log + 1, log + 1, 8 * (log + 1), 0},
        /* Large data moves no more than it must. */
        {COLL_BCAST, "auto", large, log + 2, 3 * log, 2 * bytes, 0},
        {COLL_REDUCE, "auto", large, log + 2, 2 * log + 1, 2 * bytes, 2 * bytes},
        {COLL_ALLREDUCE, "auto", large, 2 * log, 4 * log, 2 * bytes, bytes},
        {COLL_ALLGATHER, "auto", 512, log, 2 * log, block * (n - 1), 0},
        {COLL_ALLTOALL, "auto", 512, n / 64 + 1, n - 1, block * (n - 1), 0},
        {COLL_GATHER, "auto", large, 1, n - 1, bytes * (n - 1), 0},
        {COLL_REDUCE_SCATTER, "auto", 8, log, 2 * log, 64 * (n - 1), 128 * n},
        /* The rest are chosen for few ranks, or for other sizes. */
        {COLL_BARRIER, "tree", 0, 4, log + 1, 0, 0},
        {COLL_BCAST, "direct", 1, 1, n - 1, 8 * (n - 1), 0},
        {COLL_ALLREDUCE, "tree", 1, log + 2, log + 1, 8 * (log + 1), 0},
        {COLL_ALLREDUCE, "star", 1, 2, n - 1, 8 * (n - 1), 64 * n},
        {COLL_ALLREDUCE, "direct", 1, 1, n - 1, 8 * (n - 1), 64 * n},
        {COLL_REDUCE_SCATTER, "direct", 1, 1, n - 1, 8 * (n - 1), 64 * n},
        {COLL_REDUCE_SCATTER, "tree", 1, log + 2, log + 1, 8 * n * (log + 1), 32 * n},
        {COLL_REDUCE_SCATTER, "pairwise", 1, n, n - 1, 8 * (n - 1), 128},
        {COLL_SCAN, "chain", large, bytes / 65536 + 2, bytes / 65536 + 1, bytes, 65536},
    };
    for (int i = 0; i < LENGTH(bounds); i++)
        check_bound(bounds[i], size);
}

static void on_separate_hosts(void)
{
    check_size(1000);
    check_size(100000);
}

/* The network is crossed by one rank of each host, in as many rounds as the hosts need. */
static void in_two_levels(void)
{
    enum { SIZE = 100000, PER_HOST = 100 };
    int64_t log = log_of(SIZE / PER_HOST);
    settings.coll_algorithm = "auto";
    const enum coll_kind kinds[] = {COLL_BARRIER, COLL_BCAST, COLL_ALLGATHER, COLL_REDUCE, COLL_ALLREDUCE};
    for (int i = 0; i < LENGTH(kinds); i++) {
        struct usage leader = measure(kinds[i], 1, SIZE, 0, PER_HOST), other = measure(kinds[i], 1, SIZE, 7, PER_HOST);
        CHECK(leader.rounds > 0 && leader.rounds <= log + 1 && leader.messages <= 2 * log);
        CHECK_EQUAL(other.rounds, 0);
    }
}

TEST_MAIN(on_separate_hosts, in_two_levels)
