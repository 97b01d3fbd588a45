// run: 1
// run: 2
// run: 2 mpich
// run: 2 FERRY_CROSS_MEMORY=off
// run: 2 FERRY_SPIN_TIME=0
// run: 5
// run: 20
/* Every send mode, at the sizes where one protocol hands over to the next, received early and late. */
#include "check.h"

static const int sizes[] = {0,    1,    7,    17,    32,    33,    96,     97,     256,    1024,   1025,   4096,
                            4097, 8192, 8193, 65535, 65536, 65537, 131073, 163841, 262145, 327681, 524289, 1500001};

static void ring(int (*isend)(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *), bool is_early)
{
    int next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
    for (int i = 0; i < LENGTH(sizes); i++) {
        unsigned char *out = patterned(sizes[i], rank + i), *in = patterned(sizes[i] + 1, -1);
        MPI_Request requests[2];
        MPI_Status statuses[2];
        if (is_early) {
            MPI_Irecv(in, sizes[i] + 1, MPI_BYTE, previous, i, WORLD, &requests[0]);
            MPI_Barrier(WORLD);
        }
        isend(out, sizes[i], MPI_BYTE, next, i, WORLD, &requests[1]);
        if (!is_early) {
            MPI_Probe(previous, i, WORLD, statuses);
            CHECK_EQUAL(count_of(statuses, MPI_BYTE), sizes[i]);
            MPI_Irecv(in, sizes[i] + 1, MPI_BYTE, MPI_ANY_SOURCE, i, WORLD, &requests[0]);
        }
        MPI_Waitall(2, requests, statuses);
        CHECK(statuses[0].MPI_SOURCE == previous && statuses[0].MPI_TAG == i);
        CHECK_EQUAL(count_of(statuses, MPI_BYTE), sizes[i]);
        CHECK(has_pattern(in, sizes[i], previous + i) && in[sizes[i]] == pattern_byte(sizes[i], -1));
        free(out);
        free(in);
    }
}

static void every_mode(void)
{
    void *address;
    int size;
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    for (int is_early = 0; is_early < 2; is_early++) {
        ring(MPI_Isend, is_early);
        ring(MPI_Issend, is_early);
        ring(MPI_Ibsend, is_early);
    }
    ring(MPI_Irsend, true);
    MPI_Buffer_detach(&address, &size);
    CHECK(address == MPI_BUFFER_AUTOMATIC);
}

static void replacing(void)
{
    for (int i = 0; i < LENGTH(sizes); i++) {
        unsigned char *data = patterned(sizes[i], rank), *back = patterned(sizes[i], -1);
        int next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
        MPI_Request request;
        MPI_Sendrecv_replace(data, sizes[i], MPI_BYTE, next, 0, previous, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK(has_pattern(data, sizes[i], previous));
        MPI_Isendrecv(data, sizes[i], MPI_BYTE, previous, 1, back, sizes[i], MPI_BYTE, next, 1, WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(has_pattern(back, sizes[i], rank));
        free(data);
        free(back);
    }
}

static void truncated(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int i = 1; i < LENGTH(sizes); i++) {
        int room = sizes[i] / 2;
        unsigned char *out = patterned(sizes[i], i), *in = patterned(sizes[i], -1);
        CHECK_ERROR(MPI_Sendrecv(out, sizes[i], MPI_BYTE, (rank + 1) % ranks, 5, in, room, MPI_BYTE,
                                 (rank + ranks - 1) % ranks, 5, WORLD, MPI_STATUS_IGNORE),
                    MPI_ERR_TRUNCATE, "with tag 5 has");
        CHECK(has_pattern(in, room, i));
        for (int at = room; at < sizes[i]; at++)
            CHECK(in[at] == pattern_byte(at, -1));
        free(out);
        free(in);
    }
}

/* Enough large messages for every route to be tried. */
static void long_stream(void)
{
    enum { BYTES = 1000003 };
    unsigned char *out = patterned(BYTES, 1), *in = malloc(BYTES);
    for (int i = 0; i < 60 && ranks == 2; i++) {
        memset(in, i, BYTES);
        MPI_Sendrecv(out, BYTES, MPI_BYTE, 1 - rank, 0, in, BYTES, MPI_BYTE, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK(memcmp(in, out, BYTES) == 0);
    }
    free(out);
    free(in);
}

static void padded_pairs(void)
{
    enum { COUNT = 20001 };
    static struct {
        short value;
        int index;
    } out[COUNT], in[COUNT];
    for (int i = 0; i < COUNT; i++)
        out[i].value = (short)(i % 1000), out[i].index = -i;
    MPI_Sendrecv(out, COUNT, MPI_SHORT_INT, (rank + 1) % ranks, 0, in, COUNT, MPI_SHORT_INT, MPI_ANY_SOURCE, 0, WORLD,
                 MPI_STATUS_IGNORE);
    for (int i = 0; i < COUNT; i++)
        CHECK(in[i].value == i % 1000 && in[i].index == -i);
}

TEST_MAIN(every_mode, replacing, truncated, long_stream, padded_pairs)
