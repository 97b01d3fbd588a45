/* What only sets in after many messages: shuttles between two ranks, and huge pages under their buffers. */
// run: 2
// run: 2 FERRY_CROSS_MEMORY=off
// run: 2 mpich
#include "check.h"

#include <sys/mman.h>

enum { MIB = 1 << 20, LONGEST = 300000, WINDOW = 4 };

/* In each round either or both send a few messages, and any number of them arrive before their receives. */
static void test_turns_of_any_size_and_direction(void)
{
    uint64_t state = 7;
    unsigned char *out = patterned(LONGEST + WINDOW + 64, rank), *theirs = patterned(LONGEST + WINDOW + 64, !rank);
    unsigned char *in = malloc((size_t)WINDOW * (LONGEST + 64));
    for (int round = 0; round < 600; round++) {
        int bytes = (int)random_below(&state, (int[]){600, 9000, 70000, LONGEST}[round % 4]);
        int senders = 1 + (int)random_below(&state, 3), count = 1 + (int)random_below(&state, WINDOW);
        int offset = (int)random_below(&state, 64), early = (int)random_below(&state, count + 1);
        bool sends = senders >> rank & 1, receives = senders >> !rank & 1;
        MPI_Request requests[2 * WINDOW];
        int open = 0;
        for (int i = 0; receives && i < early; i++)
            MPI_Irecv(in + i * (LONGEST + 64L) + offset, bytes, MPI_BYTE, !rank, i, WORLD, &requests[open++]);
        for (int i = 0; sends && i < count; i++)
            MPI_Isend(out + round % 64 + i, bytes, MPI_BYTE, !rank, i, WORLD, &requests[open++]);
        for (int i = count - 1; receives && i >= early; i--)
            MPI_Recv(in + i * (LONGEST + 64L) + offset, bytes, MPI_BYTE, !rank, i, WORLD, MPI_STATUS_IGNORE);
        MPI_Waitall(open, requests, MPI_STATUSES_IGNORE);
        for (int i = 0; receives && i < count; i++)
            CHECK(memcmp(in + i * (LONGEST + 64L) + offset, theirs + round % 64 + i, bytes) == 0);
    }
    free(out), free(theirs), free(in);
}

/* A piece that arrives may make room for one of any other transfer. */
static void test_exchanges_of_unequal_sizes_beside_a_reduction(void)
{
    enum { TERMS = 40000 };
    uint64_t state = 11;
    unsigned char *out = patterned(MIB, rank), *in = malloc(MIB);
    int64_t *terms = malloc(TERMS * sizeof *terms), *sums = malloc(TERMS * sizeof *sums);
    for (int round = 0; round < 300; round++) {
        int sizes[] = {(int)random_below(&state, 500000), (int)random_below(&state, 500000)};
        int root = (int)random_below(&state, 2);
        MPI_Request requests[3];
        for (int i = 0; i < TERMS; i++)
            terms[i] = (int64_t)i * round + rank;
        memset(in, 0, sizes[!rank] + 1);
        MPI_Irecv(in, MIB, MPI_BYTE, !rank, 0, WORLD, &requests[0]);
        MPI_Ireduce(terms, sums, TERMS, MPI_INT64_T, MPI_SUM, root, WORLD, &requests[1]);
        MPI_Isend(out, sizes[rank], MPI_BYTE, !rank, 0, WORLD, &requests[2]);
        MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
        CHECK(has_pattern(in, sizes[!rank], !rank) && in[sizes[!rank]] == 0);
        for (int i = 0; rank == root && i < TERMS; i++)
            CHECK_EQUAL(sums[i], 2L * i * round + 1);
    }
    free(out), free(in), free(terms), free(sums);
}

static void test_a_message_too_long_for_the_caches_lands_at_any_address(void)
{
    enum { BYTES = 17 * MIB + 11 };
    unsigned char *memory = patterned(BYTES + 64, rank);
    if (rank == 0)
        MPI_Send(memory, BYTES, MPI_BYTE, 1, 0, WORLD);
    else
        MPI_Recv(memory + 13, BYTES, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK(rank == 0 || (has_pattern(memory + 13, BYTES, 0) && has_pattern(memory, 13, 1) &&
                        memory[BYTES + 13] == pattern_byte(BYTES + 13, 1)));
    free(memory);
}

static void swap_often(unsigned char *out, unsigned char *in, int bytes)
{
    unsigned char *own = patterned(bytes, rank);
    memcpy(out, own, bytes);
    for (int moved = 0; moved < 48 * MIB; moved += bytes < 2 * MIB ? bytes : 2 * MIB)
        MPI_Sendrecv(out, bytes, MPI_BYTE, !rank, 0, in, bytes, MPI_BYTE, !rank, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK(has_pattern(in, bytes, !rank) && has_pattern(out, bytes, rank));
    free(own);
}

static void test_busy_buffers_keep_their_neighbours_bytes(void)
{
    unsigned char *memory = patterned(8 * MIB, 5);
    swap_often(memory + MIB, memory + 4 * MIB, 3 * MIB);
    CHECK(has_pattern(memory, MIB, 5));
    for (size_t at = 7 * MIB; at < 8 * MIB; at++)
        CHECK(memory[at] == pattern_byte(at, 5));
    free(memory);
}

static int resident_pages(void *memory, size_t bytes)
{
    unsigned char pages[2048] = {0};
    int count = 0;
    CHECK(mincore(memory, bytes, pages) == 0);
    for (int i = 0; i < LENGTH(pages); i++)
        count += pages[i] & 1;
    return count;
}

static void test_sparse_memory_is_not_filled_in(void)
{
    enum { BYTES = 256 << 10 };
    unsigned char *memory = mmap(NULL, 8 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    memset(memory + 4 * MIB, 1, 2 * BYTES);
    int before = resident_pages(memory, 8 * MIB);
    swap_often(memory + 4 * MIB, memory + 4 * MIB + BYTES, BYTES);
    CHECK_EQUAL(resident_pages(memory, 8 * MIB), before);
    munmap(memory, 8 * MIB);
}

TEST_MAIN(test_turns_of_any_size_and_direction, test_exchanges_of_unequal_sizes_beside_a_reduction,
          test_a_message_too_long_for_the_caches_lands_at_any_address, test_busy_buffers_keep_their_neighbours_bytes,
          test_sparse_memory_is_not_filled_in)
