/* What the standard does not promise, but other libraries allow and programs rely on. */
// run: 2
// run: 2 mpich
#include "check.h"

static void no_data_needs_no_datatype(void)
{
    MPI_Status status;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK_EQUAL(
        MPI_Sendrecv(NULL, 0, MPI_DATATYPE_NULL, !rank, 7, NULL, 0, MPI_DATATYPE_NULL, !rank, 7, WORLD, &status),
        MPI_SUCCESS);
    CHECK(status.MPI_SOURCE == !rank && count_of(&status, MPI_INT) == 0);
    CHECK_EQUAL(MPI_Bcast(NULL, 0, MPI_DATATYPE_NULL, 0, WORLD), MPI_SUCCESS);
    int none[2] = {0};
    CHECK_EQUAL(MPI_Allgatherv(NULL, 0, MPI_DATATYPE_NULL, NULL, none, none, MPI_DATATYPE_NULL, WORLD), MPI_SUCCESS);
    CHECK_ERROR(MPI_Send(&rank, 1, MPI_DATATYPE_NULL, !rank, 0, WORLD), MPI_ERR_TYPE, "MPI_DATATYPE_NULL");
}

static int free_own_keyval(MPI_Comm comm, int keyval, void *value, void *deletions)
{
    (void)comm, (void)value;
    ++*(int *)deletions;
    return MPI_Comm_free_keyval(&keyval);
}

static void each_delete_callback_may_free_the_keyval(void)
{
    MPI_Comm comms[3];
    int keyval, deletions = 0;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_own_keyval, &keyval, &deletions);
    for (int i = 0; i < LENGTH(comms); i++) {
        MPI_Comm_dup(WORLD, &comms[i]);
        MPI_Comm_set_attr(comms[i], keyval, NULL);
    }
    for (int i = 0; i < LENGTH(comms); i++)
        CHECK_EQUAL(MPI_Comm_free(&comms[i]), MPI_SUCCESS);
    CHECK_EQUAL(deletions, LENGTH(comms));
    CHECK_ERROR(MPI_Comm_set_attr(WORLD, keyval, NULL), MPI_ERR_KEYVAL, "has freed");
}

static void statuses_of_several_requests_say_success(void)
{
    MPI_Request requests[2];
    MPI_Status statuses[2] = {{.MPI_ERROR = -1}, {.MPI_ERROR = -1}};
    int got;
    MPI_Irecv(&got, 1, MPI_INT, !rank, 0, WORLD, &requests[0]);
    MPI_Isend(&rank, 1, MPI_INT, !rank, 0, WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
    CHECK(statuses[0].MPI_ERROR == MPI_SUCCESS && statuses[1].MPI_ERROR == MPI_SUCCESS);
    statuses[0].MPI_ERROR = -1;
    MPI_Sendrecv(&rank, 1, MPI_INT, !rank, 0, &got, 1, MPI_INT, !rank, 0, WORLD, statuses);
    CHECK_EQUAL(statuses[0].MPI_ERROR, -1);
}

static void mpich_programs_get_the_types_that_they_know(void)
{
#ifdef MPIX_C_FLOAT16
    MPI_Datatype pair;
    uint16_t one = 0x3c00, two;
    MPI_Allreduce(&one, &two, 1, MPIX_C_FLOAT16, MPI_SUM, WORLD);
    CHECK_EQUAL(two, 0x4000);
    MPI_Type_get_value_index(MPI_DOUBLE, MPI_SHORT, &pair);
    CHECK(pair == MPI_DATATYPE_NULL);
#endif
}

static void nonblocking_collectives_keep_their_own_order(void)
{
    MPI_Request request;
    int own = rank + 1, sum = 0, product = 0;
    if (rank == 0)
        MPI_Iallreduce(&own, &sum, 1, MPI_INT, MPI_SUM, WORLD, &request);
    CHECK_EQUAL(MPI_Allreduce(&own, &product, 1, MPI_INT, MPI_PROD, WORLD), MPI_SUCCESS);
    if (rank == 1)
        MPI_Iallreduce(&own, &sum, 1, MPI_INT, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(sum == 3 && product == 2);
}

static void a_buffer_that_was_sized_for_mpich_will_do(void)
{
    enum { BYTES = 40, MPICH_OVERHEAD = 96 };
    char space[BYTES + MPICH_OVERHEAD];
    unsigned char *data = patterned(BYTES, rank);
    MPI_Buffer_attach(space, sizeof space);
    CHECK_EQUAL(MPI_Bsend(data, BYTES, MPI_BYTE, !rank, 0, WORLD), MPI_SUCCESS);
    MPI_Recv(data, BYTES, MPI_BYTE, !rank, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK(has_pattern(data, BYTES, !rank));
    MPI_Buffer_detach(&(void *){0}, &(int){0});
    free(data);
}

/* It must run before MPI_COMM_WORLD has a handler to pass on. */
static void mpich_programs_catch_errors_with_the_handler_of_the_world(void)
{
#ifdef FERRY_MPICH_ABI
    MPI_Comm comm;
    MPI_Win window;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Win_create(NULL, 0, 1, MPI_INFO_NULL, WORLD, &window);
    CHECK_ERROR(MPI_Comm_split(comm, 0, 0, NULL), MPI_ERR_ARG, "newcomm");
    CHECK_ERROR(MPI_Win_set_attr(window, MPI_KEYVAL_INVALID, NULL), MPI_ERR_KEYVAL, "keyval");
    MPI_Win_free(&window);
    MPI_Comm_free(&comm);
#endif
}

TEST_MAIN(mpich_programs_catch_errors_with_the_handler_of_the_world, nonblocking_collectives_keep_their_own_order,
          mpich_programs_get_the_types_that_they_know, no_data_needs_no_datatype,
          each_delete_callback_may_free_the_keyval, statuses_of_several_requests_say_success,
          a_buffer_that_was_sized_for_mpich_will_do)
