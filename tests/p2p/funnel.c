/* Many long messages for one rank, on a crowded host. By their size they go eagerly, are pulled, or are written. */
// run: 6
// run: 6 FERRY_CROSS_MEMORY=off
#include "check.h"

enum { LONGEST = 1500000, MOST_RANKS = 6 };

static void gather_once(int root, const int sizes[], int cut, int round)
{
    MPI_Request requests[MOST_RANKS];
    MPI_Status statuses[MOST_RANKS];
    unsigned char *in[MOST_RANKS];
    const int count = ranks;
    for (int from = 0; from < count; from++) {
        in[from] = calloc(sizes[from] + 1, 1);
        MPI_Irecv(in[from], sizes[from] - cut, MPI_BYTE, from == root ? MPI_PROC_NULL : from, round, WORLD,
                  &requests[from]);
    }
    CHECK_EQUAL(MPI_Waitall(count, requests, statuses), cut ? MPI_ERR_IN_STATUS : MPI_SUCCESS);
    for (int from = 0; from < count; from++) {
        CHECK(from == root || has_pattern(in[from], sizes[from] - cut, from + round));
        CHECK_EQUAL(in[from][sizes[from] - cut], 0);
        free(in[from]);
    }
}

static void test_each_rank_gathers_from_the_others(void)
{
    uint64_t state = 5;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int round = 0; round < 12; round++) {
        int sizes[MOST_RANKS] = {0}, root = round / 2 % ranks;
        for (int from = 0; from < ranks; from++)
            sizes[from] = 70000 + (int)random_below(&state, LONGEST);
        if (rank == root) {
            gather_once(root, sizes, round % 3 == 2 ? 1001 : 0, round);
            continue;
        }
        unsigned char *out = patterned(sizes[rank], rank + round);
        MPI_Send(out, sizes[rank], MPI_BYTE, root, round, WORLD);
        free(out);
    }
}

TEST_MAIN(test_each_rank_gathers_from_the_others)
