// run: 2
// run: 2 mpich
#include "check.h"

static void arguments(void)
{
    int x = 0;
    MPI_Request request, stale;
    MPI_Comm comm, freed;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Send(&x, 1, MPI_INT, 7, 0, WORLD), MPI_ERR_RANK,
                "MPI_Send: dest is 7, but MPI_COMM_WORLD has ranks 0 to 1");
    CHECK_ERROR(MPI_Send(&x, 1, MPI_INT, 0, -5, WORLD), MPI_ERR_TAG, "tag is -5");
    CHECK_ERROR(MPI_Irecv(&x, -3, MPI_INT, 0, 0, WORLD, &request), MPI_ERR_COUNT, "MPI_Irecv: count is -3");
    CHECK_ERROR(MPI_Send(NULL, 2, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER, "buf is NULL");
    CHECK_ERROR(MPI_Send(MPI_IN_PLACE, 2, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER, "MPI_IN_PLACE");
    CHECK_ERROR(MPI_Send_c(&x, INT64_MAX, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT, "overflows");
    CHECK_ERROR(MPI_Send(&x, 1, MPI_DATATYPE_NULL, 0, 0, WORLD), MPI_ERR_TYPE, "datatype is MPI_DATATYPE_NULL");
    CHECK_ERROR(MPI_Send(&x, 1, MPI_Type_fromint(0x12345), 0, 0, WORLD), MPI_ERR_TYPE, "0x12345");
    CHECK_ERROR(MPI_Isend(&x, 1, MPI_INT, 0, 0, WORLD, NULL), MPI_ERR_ARG, "request is NULL");
    CHECK_ERROR(MPI_Bcast(&x, 1, MPI_INT, 2, WORLD), MPI_ERR_ROOT, "root is 2");
    CHECK_ERROR(MPI_Allreduce(MPI_IN_PLACE, &x, 1, MPI_FLOAT, MPI_BAND, WORLD), MPI_ERR_OP, "MPI_BAND");
    MPI_Comm_dup(WORLD, &comm);
    freed = comm;
    MPI_Comm_free(&comm);
    CHECK_ERROR(MPI_Barrier(freed), MPI_ERR_COMM, "freed");
    MPI_Irecv(&x, 1, MPI_INT, 1 - rank, 0, WORLD, &request);
    stale = request;
    MPI_Send(&(int){42}, 1, MPI_INT, 1 - rank, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_ERROR(MPI_Wait(&stale, MPI_STATUS_IGNORE), MPI_ERR_REQUEST, "has ended");
    CHECK_EQUAL(x, 42);
}

static int handled;

static void handler(MPI_Comm *comm, int *code, ...)
{
    int size;
    MPI_Comm_size(*comm, &size);
    handled = *code * size;
}

static void handlers(void)
{
    MPI_Errhandler errhandler;
    MPI_Comm parent, child;
    MPI_Request request;
    MPI_Comm_create_errhandler(handler, &errhandler);
    MPI_Comm_dup(MPI_COMM_SELF, &parent);
    MPI_Comm_set_errhandler(parent, errhandler);
    MPI_Errhandler_free(&errhandler);
    MPI_Comm_split(parent, 0, 0, &child);
    MPI_Comm_free(&parent);
    MPI_Irecv(NULL, 0, MPI_INT, 0, 0, child, &request);
    MPI_Send(&handled, 1, MPI_INT, 0, 0, child);
    MPI_Comm_free(&child);
    CHECK_EQUAL(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
    CHECK_EQUAL(handled, MPI_ERR_TRUNCATE);
}

static void user_errors(void)
{
    int error_class, code;
    MPI_Add_error_class(&error_class);
    MPI_Add_error_code(error_class, &code);
    MPI_Add_error_string(code, "out of cheese");
    CHECK_ERROR(MPI_Comm_call_errhandler(WORLD, code) + code, error_class, "out of cheese");
    CHECK_ERROR(MPI_Remove_error_class(error_class), MPI_ERR_ARG, "still has");
    CHECK_ERROR(MPI_Remove_error_code(code), MPI_ERR_ARG, "still has a string");
    MPI_Remove_error_string(code);
    CHECK(MPI_Remove_error_code(code) == MPI_SUCCESS && MPI_Remove_error_class(error_class) == MPI_SUCCESS);
}

TEST_MAIN(arguments, handlers, user_errors)
