// run: 1
// run: 2 mpich
// run: 7
#include "check.h"

enum { MOST = 7 };

static void moving(void)
{
    int all[MOST], out[MOST], own;
    for (int root = 0; root < ranks; root++) {
        own = rank == root ? 99 : 0;
        MPI_Bcast(&own, 1, MPI_INT, root, WORLD);
        own += rank;
        MPI_Gather(&own, 1, MPI_INT, all, 1, MPI_INT, root, WORLD);
        MPI_Scatter(all, 1, MPI_INT, &own, 1, MPI_INT, root, WORLD);
        CHECK_EQUAL(own, 99 + rank);
    }
    MPI_Request request;
    MPI_Iallgather(&own, 1, MPI_INT, out, 1, MPI_INT, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, 1, MPI_INT, WORLD);
    for (int i = 0; i < ranks; i++)
        CHECK_EQUAL(out[i], 99 + rank);
}

/* Writes the right operand's digits after the left one's. */
static void concatenate(void *in, void *inout, int *count, MPI_Datatype *type)
{
    CHECK(*type == MPI_INT);
    for (int *left = in, *right = inout, i = 0; i < *count; i++) {
        int scale = 1;
        while (scale <= right[i])
            scale *= 10;
        right[i] += left[i] * scale;
    }
}

static void reducing(void)
{
    int digit = rank + 1, result, expected = 0, out[MOST];
    MPI_Op op;
    MPI_Op_create(concatenate, false, &op);
    for (int i = 0; i < ranks; i++) {
        expected = expected * 10 + i + 1;
        out[i] = i * digit;
    }
    MPI_Allreduce(&digit, &result, 1, MPI_INT, op, WORLD);
    CHECK_EQUAL(result, expected);
    MPI_Reduce(&digit, &result, 1, MPI_INT, MPI_MAX, ranks - 1, WORLD);
    CHECK(rank != ranks - 1 || result == ranks);
    MPI_Reduce_scatter_block(out, &result, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK_EQUAL(result, rank * ranks * (ranks + 1) / 2);
    MPI_Op_free(&op);
}

TEST_MAIN(moving, reducing)
