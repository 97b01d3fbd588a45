// run: 2
// run: 2 mpich
// run: 2 FERRY_UNEXPECTED_BUDGET=64K
/* Random receives, with wildcards, against a model that scans in order. */
#include "check.h"

enum { MESSAGES = 400, ROUNDS = 40, TAGS = 12 };

struct envelope {
    int comm, tag, any_source;
};

static MPI_Comm comms[2];

static bool matches(struct envelope pattern, struct envelope message)
{
    return pattern.comm == message.comm && (pattern.tag == MPI_ANY_TAG || pattern.tag == message.tag);
}

/* Returns the first entry not yet used that fits, or -1. */
static int take(const struct envelope *list, bool *is_used, struct envelope other, bool list_has_patterns)
{
    for (int i = 0; i < MESSAGES; i++) {
        if (!is_used[i] && (list_has_patterns ? matches(list[i], other) : matches(other, list[i]))) {
            is_used[i] = true;
            return i;
        }
    }
    return -1;
}

static void receive_all(const struct envelope *sent, const struct envelope *patterns, bool receives_first)
{
    int got[MESSAGES], expected[MESSAGES], unmatched = MESSAGES;
    bool is_used[MESSAGES] = {0};
    MPI_Request requests[MESSAGES];
    memset(expected, -1, sizeof expected);
    for (int i = 0; i < MESSAGES; i++) {
        int other = receives_first ? take(patterns, is_used, sent[i], true) : take(sent, is_used, patterns[i], false);
        if (other >= 0)
            expected[receives_first ? other : i] = receives_first ? i : other;
        unmatched -= other >= 0;
    }
    if (!receives_first)
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < MESSAGES; i++)
        MPI_Irecv(&got[i], 1, MPI_INT, patterns[i].any_source ? MPI_ANY_SOURCE : 0, patterns[i].tag,
                  comms[patterns[i].comm], &requests[i]);
    if (receives_first)
        MPI_Sendrecv(NULL, 0, MPI_INT, 0, 0, NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < MESSAGES; i++) {
        MPI_Status status;
        int is_cancelled;
        MPI_Cancel(&requests[i]);
        MPI_Wait(&requests[i], &status);
        MPI_Test_cancelled(&status, &is_cancelled);
        CHECK_EQUAL(is_cancelled ? -1 : got[i], expected[i]);
    }
    for (int i = 0, is_found; i < 2; i++) {
        MPI_Message message;
        for (; MPI_Improbe(0, MPI_ANY_TAG, comms[i], &is_found, &message, MPI_STATUS_IGNORE), is_found; unmatched--)
            MPI_Mrecv(got, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    }
    CHECK_EQUAL(unmatched, 0);
}

static void send_all(const struct envelope *sent, bool receives_first)
{
    int numbers[MESSAGES];
    MPI_Request requests[MESSAGES];
    if (receives_first)
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < MESSAGES; i++) {
        numbers[i] = i;
        MPI_Isend(&numbers[i], 1, MPI_INT, 1, sent[i].tag, comms[sent[i].comm], &requests[i]);
    }
    MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
    MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE);
}

static void against_the_model(void)
{
    uint64_t seed = 1;
    MPI_Comm_dup(WORLD, &comms[0]);
    MPI_Comm_dup(WORLD, &comms[1]);
    for (int round = 0; round < ROUNDS; round++) {
        struct envelope sent[MESSAGES], patterns[MESSAGES];
        for (int i = 0; i < MESSAGES; i++) {
            sent[i] = (struct envelope){(int)random_below(&seed, 2), (int)random_below(&seed, TAGS)};
            patterns[i].comm = (int)random_below(&seed, 2);
            patterns[i].tag = random_below(&seed, 8) ? (int)random_below(&seed, TAGS) : MPI_ANY_TAG;
            patterns[i].any_source = random_below(&seed, 3) == 0;
        }
        if (rank == 0)
            send_all(sent, round % 2);
        else
            receive_all(sent, patterns, round % 2);
        MPI_Barrier(WORLD);
    }
    MPI_Comm_free(&comms[0]);
    MPI_Comm_free(&comms[1]);
}

TEST_MAIN(against_the_model)
