/* Mistakes that the standard lets a library overlook, but that test suites expect it to report. */
// run: 2
#include "check.h"

static void a_local_reduction_needs_two_buffers(void)
{
    int value = 3;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Reduce_local(&value, &value, 1, MPI_INT, MPI_SUM), MPI_ERR_BUFFER, "same memory");
    CHECK_EQUAL(MPI_Reduce_local(&value, &value, 0, MPI_INT, MPI_SUM), MPI_SUCCESS);
    CHECK_EQUAL(value, 3);
}

static void only_the_null_communicator_has_its_name(void)
{
    MPI_Comm comm;
    char name[MPI_MAX_OBJECT_NAME];
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm stale = comm;
    MPI_Comm_free(&comm);
    CHECK_ERROR(MPI_Comm_get_name(stale, name, &(int){0}), MPI_ERR_COMM, "freed");
}

/* Rank 0 receives nothing, but must not go ahead alone. */
static void every_rank_refuses_an_aliased_exscan(void)
{
    int value = 3;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Exscan(&value, &value, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER, "same memory");
}

TEST_MAIN(every_rank_refuses_an_aliased_exscan, a_local_reduction_needs_two_buffers,
          only_the_null_communicator_has_its_name)
