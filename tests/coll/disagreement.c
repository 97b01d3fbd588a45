// Ranks that disagree, and bad arguments.
// run: 2
// run: 2 FERRY_TRANSPORTS=tcp FERRY_INTERFACES=lo FERRY_RESEND_BUDGET=64K
#include "check.h"

static MPI_Comm comm;

static void set_up(void)
{
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
}

static void on_kind(void)
{
    int own = 1, sum;
    CHECK_ERROR(rank == 0 ? MPI_Barrier(comm) : MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, comm), MPI_ERR_NOT_SAME,
                rank == 0 ? "called MPI_Barrier, and rank 1 called MPI_Allreduce"
                          : "called MPI_Allreduce, and rank 0 called MPI_Barrier");
}

static void on_operation_while_testing(void)
{
    int own = 1, sum, is_done = false, error = MPI_SUCCESS;
    MPI_Request request;
    MPI_Iallreduce(&own, &sum, 1, MPI_INT, rank == 0 ? MPI_SUM : MPI_MAX, comm, &request);
    while (!is_done && !error)
        error = MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    CHECK_ERROR(error, MPI_ERR_NOT_SAME, rank == 0 ? "gave MPI_SUM" : "gave MPI_MAX");
}

/* Large, so that both senders wait. */
static void on_root(void)
{
    enum { BYTES = 1 << 20 };
    unsigned char *data = patterned(BYTES, rank);
    CHECK_ERROR(MPI_Bcast(data, BYTES, MPI_BYTE, rank, comm), MPI_ERR_NOT_SAME, "root of MPI_Bcast");
    CHECK(has_pattern(data, BYTES, rank));
    free(data);
}

static void on_size(void)
{
    int own[3] = {1, 2, 3}, sum[3] = {0, 0, -1};
    CHECK_ERROR(MPI_Allreduce(own, sum, 2 + rank, MPI_INT, MPI_SUM, comm),
                rank == 0 ? MPI_ERR_TRUNCATE : MPI_ERR_NOT_SAME, "size of MPI_Allreduce");
    CHECK_EQUAL(sum[2], -1);
}

static void on_large_size(void)
{
    enum { COUNT = 300000 };
    double *own = calloc(COUNT, sizeof *own), *sum = calloc(COUNT, sizeof *sum);
    own[COUNT / 2] = 1;
    int error = MPI_Reduce(own, sum, rank == 0 ? COUNT / 2 : COUNT, MPI_DOUBLE, MPI_SUM, 0, comm);
    CHECK_ERROR(error, rank == 0 ? MPI_ERR_TRUNCATE : MPI_SUCCESS, rank == 0 ? "rank 1 sent 2400000 bytes" : "");
    CHECK(sum[COUNT / 2] == 0);
    free(own);
    free(sum);
}

/* The first pieces are alike. */
static void on_number_of_pieces(void)
{
    enum { PIECE = 64 << 10 };
    unsigned char *data = patterned(2 * (size_t)PIECE, rank);
    CHECK_ERROR(MPI_Allreduce(MPI_IN_PLACE, data, PIECE << rank, MPI_BYTE, MPI_BOR, comm), MPI_ERR_NOT_SAME,
                "size of MPI_Allreduce");
    free(data);
}

/* Rank 0 tells the other of the fault while a message to it is half sent. */
static void beside_messages_under_way(void)
{
    enum { MESSAGES = 300, BYTES = 36000 };
    static MPI_Request requests[MESSAGES];
    unsigned char *data = patterned(BYTES, rank);
    int word = 0;
    MPI_Comm other;
    MPI_Comm_dup(comm, &other);
    if (rank == 0) {
        usleep(50000);
        for (int i = 0; i < MESSAGES; i++)
            MPI_Isend(data, BYTES, MPI_BYTE, 1, 0, WORLD, &requests[i]);
        CHECK_ERROR(MPI_Barrier(other), MPI_ERR_NOT_SAME, "rank 1 called MPI_Bcast");
        MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE);
    } else {
        MPI_Bcast(&word, 1, MPI_INT, 1, other);
        usleep(300000);
        for (double start = MPI_Wtime(); MPI_Wtime() < start + 0.1;)
            MPI_Iprobe(0, 1, WORLD, &word, MPI_STATUS_IGNORE);
        for (int i = 0; i < MESSAGES; i++) {
            memset(data, 0, BYTES);
            MPI_Recv(data, BYTES, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
            CHECK(has_pattern(data, BYTES, 0));
        }
    }
    MPI_Comm_free(&other);
    free(data);
}

static void bad_arguments(void)
{
    int values[2] = {0}, counts[2] = {1, -1};
    float real = 0, result;
    CHECK_ERROR(MPI_Bcast(values, 1, MPI_INT, 2, comm), MPI_ERR_ROOT, "root");
    CHECK_ERROR(MPI_Reduce_scatter(values, &result, counts, MPI_INT, MPI_SUM, comm), MPI_ERR_COUNT, "recvcounts");
    CHECK_ERROR(MPI_Scan(&real, &result, 1, MPI_FLOAT, MPI_BAND, comm), MPI_ERR_OP, "MPI_BAND");
    CHECK_ERROR(MPI_Allreduce(values, values, 1, MPI_INT, MPI_SUM, comm), MPI_ERR_BUFFER, "MPI_IN_PLACE");
    CHECK_ERROR(MPI_Neighbor_allgather(&real, 1, MPI_INT, values, 1, MPI_INT, comm), MPI_ERR_TOPOLOGY, "topology");
}

static void still_works(void)
{
    int sum = rank + 1;
    CHECK_EQUAL(MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm), MPI_SUCCESS);
    CHECK_EQUAL(sum, 3);
    MPI_Comm_free(&comm);
}

TEST_MAIN(set_up, beside_messages_under_way, on_kind, on_operation_while_testing, on_root, on_size, on_large_size,
          on_number_of_pieces, bad_arguments, still_works)
