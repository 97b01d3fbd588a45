// run: 2
// run: 3 FERRY_UNEXPECTED_BUDGET=256K
// run: 4 FERRY_SPIN_TIME=0
// run: 24
/* Random traffic between all ranks, with pauses outside MPI. Each message must come once, whole and in order. */
#include "check.h"

enum { MESSAGES = 6000, BATCH = 200 };

static void random_traffic(void)
{
    uint64_t seed = 7, own_seed = rank;
    for (int batch = 0; batch < MESSAGES / BATCH; batch++) {
        MPI_Request requests[2 * BATCH];
        struct {
            unsigned char *data;
            int bytes, seed;
        } buffers[2 * BATCH];
        int count = 0;
        for (int i = 0; i < BATCH; i++) {
            int from = (int)random_below(&seed, ranks), to = (int)random_below(&seed, ranks);
            int bytes = (int)random_below(&seed, 2 << random_below(&seed, 18));
            for (int receives = 0; receives < 2; receives++) {
                if (rank != (receives ? to : from))
                    continue;
                unsigned char *data = patterned(bytes, receives ? -1 : i);
                buffers[count].data = data, buffers[count].bytes = bytes, buffers[count].seed = i;
                if (receives)
                    MPI_Irecv(data, bytes, MPI_BYTE, from, MPI_ANY_TAG, WORLD, &requests[count++]);
                else
                    (i % 9 ? MPI_Isend : MPI_Issend)(data, bytes, MPI_BYTE, to, i, WORLD, &requests[count++]);
            }
            if (random_below(&own_seed, 500) == 0)
                usleep(3000);
        }
        for (int left = count, index; left > 0; left--) {
            MPI_Waitany(count, requests, &index, MPI_STATUS_IGNORE);
            CHECK(has_pattern(buffers[index].data, buffers[index].bytes, buffers[index].seed));
            memset(buffers[index].data, 0, buffers[index].bytes);
            free(buffers[index].data);
        }
    }
}

/* Payload that looks like the marks of later laps must never be taken for a record. */
static void payload_like_marks(void)
{
    uint32_t out[256], in[256];
    for (uint32_t i = 0; i < 3000; i++) {
        int count = 1 + (int)(i * 37 % 256);
        for (int j = 0; j < count; j++)
            out[j] = i * 9 + 1024 + j / 16;
        MPI_Sendrecv(out, count, MPI_UINT32_T, (rank + 1) % ranks, 0, in, 256, MPI_UINT32_T, (rank + ranks - 1) % ranks,
                     0, WORLD, MPI_STATUS_IGNORE);
        CHECK(memcmp(in, out, count * sizeof *in) == 0);
    }
}

TEST_MAIN(payload_like_marks, random_traffic)
