// run: 1 mpich
/* MPICH's extensions either work or say that they do not. */
#include "check.h"

#ifdef FERRY_MPICH_ABI
static void multiply_add(void *in, void *inout, MPI_Count count, MPI_Datatype type, void *factor)
{
    CHECK(count == 1 && type == MPI_INT);
    *(int *)inout += *(int *)in * *(int *)factor;
}

static void note_error(MPI_Comm comm, int error, void *last)
{
    CHECK(comm == MPI_COMM_WORLD);
    *(int *)last = error;
}

static void clear(void *state)
{
    *(int *)state = 0;
}

static void try_extensions(void)
{
    int factor = 3, sum = 1, last_error = 0;
    MPI_Op op;
    MPIX_Op_create_x(multiply_add, clear, 1, &factor, &op);
    MPI_Reduce_local(&(int){2}, &sum, 1, MPI_INT, op);
    MPI_Op_free(&op);
    CHECK(sum == 7 && factor == 0);

    MPI_Errhandler handler;
    MPIX_Comm_create_errhandler_x(note_error, NULL, &last_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Errhandler_free(&handler);
    CHECK(MPIX_Threadcomm_init(MPI_COMM_WORLD, 2, &(MPI_Comm){0}) == MPI_ERR_UNSUPPORTED_OPERATION);
    CHECK(last_error == MPI_ERR_UNSUPPORTED_OPERATION);
    CHECK(!MPIX_Query_cuda_support());
}
#endif

int main(void)
{
    MPI_Init(NULL, NULL);
#ifdef FERRY_MPICH_ABI
    try_extensions();
#endif
    return MPI_Finalize();
}
