// run: 2
// run: 2 mpich
#include "check.h"

static bool was_cancelled(MPI_Request *request)
{
    MPI_Status status;
    int flag;
    MPI_Wait(request, &status);
    MPI_Test_cancelled(&status, &flag);
    return flag;
}

static void null_requests_and_ranks(void)
{
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status status;
    MPI_Message message;
    int index, flag, indices[2];
    MPI_Waitany(2, requests, &index, &status);
    CHECK(index == MPI_UNDEFINED && status.MPI_SOURCE == MPI_ANY_SOURCE && status.MPI_TAG == MPI_ANY_TAG);
    MPI_Testsome(2, requests, &index, indices, MPI_STATUSES_IGNORE);
    MPI_Request_get_status(MPI_REQUEST_NULL, &flag, &status);
    CHECK(index == MPI_UNDEFINED && flag);
    MPI_Send(&flag, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Mprobe(MPI_PROC_NULL, 3, WORLD, &message, &status);
    CHECK(message == MPI_MESSAGE_NO_PROC);
    MPI_Mrecv(&flag, 1, MPI_INT, &message, &status);
    CHECK(message == MPI_MESSAGE_NULL && status.MPI_SOURCE == MPI_PROC_NULL && count_of(&status, MPI_INT) == 0);
}

static void some_and_all(void)
{
    int values[4], count, indices[4], flag;
    MPI_Request requests[4];
    for (int i = 0; i < 4; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, 1 - rank, i, WORLD, &requests[i]);
    MPI_Send(&(int){22}, 1, MPI_INT, 1 - rank, 2, WORLD);
    do
        MPI_Request_get_status_any(4, requests, indices, &flag, MPI_STATUS_IGNORE);
    while (!flag);
    MPI_Testall(4, requests, &flag, MPI_STATUSES_IGNORE);
    CHECK(!flag && indices[0] == 2 && requests[2] != MPI_REQUEST_NULL);
    MPI_Waitsome(4, requests, &count, indices, MPI_STATUSES_IGNORE);
    CHECK(count == 1 && indices[0] == 2 && values[2] == 22 && requests[2] == MPI_REQUEST_NULL);
    CHECK(was_cancelled(&requests[2]) == false);
    for (int i = 0; i < 4; i++)
        CHECK(i == 2 || (MPI_Cancel(&requests[i]), was_cancelled(&requests[i])));
}

static void synchronous_sends_wait_and_cancel(void)
{
    static char data[200000];
    for (int bytes = 2; bytes <= (int)sizeof data; bytes *= 10) {
        MPI_Request request;
        int flag;
        MPI_Issend(data, bytes, MPI_BYTE, 1 - rank, 9, WORLD, &request);
        MPI_Barrier(WORLD);
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
        CHECK(!flag);
        MPI_Cancel(&request);
        CHECK(was_cancelled(&request));
        MPI_Barrier(WORLD);
        MPI_Iprobe(1 - rank, 9, WORLD, &flag, MPI_STATUS_IGNORE);
        CHECK(!flag);
        MPI_Barrier(WORLD);
    }
}

static void persistent(void)
{
    int out, in[3], size;
    char space[4 * MPI_BSEND_OVERHEAD];
    void *address;
    MPI_Request requests[6];
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_attach_buffer(comm, space, sizeof space);
    for (int i = 0; i < 3; i++) {
        MPI_Recv_init(&in[i], 1, MPI_INT, 1 - rank, i, comm, &requests[i]);
        (i == 0   ? MPI_Send_init
         : i == 1 ? MPI_Ssend_init
                  : MPI_Bsend_init)(&out, 1, MPI_INT, 1 - rank, i, comm, &requests[3 + i]);
    }
    for (out = 0; out < 100; out++) {
        MPI_Startall(6, requests);
        MPI_Waitall(6, requests, MPI_STATUSES_IGNORE);
        CHECK(in[0] == out && in[1] == out && in[2] == out);
    }
    MPI_Comm_detach_buffer(comm, &address, &size);
    CHECK(address == space && size == sizeof space);
    MPI_Comm_free(&comm);
    for (int i = 0; i < 6; i++)
        MPI_Request_free(&requests[i]);
}

static void full_buffer_and_flush(void)
{
    enum { BYTES = 100000 };
    static char data[BYTES], space[BYTES + MPI_BSEND_OVERHEAD];
    MPI_Request flush;
    void *address;
    int flag;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Bsend(data, 1, MPI_BYTE, rank, 0, WORLD), MPI_ERR_BUFFER, "no buffer");
    MPI_Buffer_attach(space, sizeof space);
    CHECK_EQUAL(MPI_Bsend(data, BYTES, MPI_BYTE, rank, 0, WORLD), MPI_SUCCESS);
    CHECK_ERROR(MPI_Bsend(data, MPI_BSEND_OVERHEAD, MPI_BYTE, rank, 0, WORLD), MPI_ERR_BUFFER, "are free");
    MPI_Buffer_iflush(&flush);
    MPI_Test(&flush, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);
    MPI_Recv(data, BYTES, MPI_BYTE, rank, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&flush, MPI_STATUS_IGNORE);
    MPI_Buffer_detach(&address, &flag);
}

static int query(void *calls, MPI_Status *status)
{
    *(int *)calls += 1;
    return MPI_Status_set_tag(status, 77);
}

static int release(void *calls)
{
    *(int *)calls += 10;
    return MPI_SUCCESS;
}

static int cancel(void *calls, int is_complete)
{
    *(int *)calls += is_complete ? 1000 : 100;
    return MPI_SUCCESS;
}

static void generalized(void)
{
    int calls = 0;
    MPI_Request request, copy;
    MPI_Status status;
    MPI_Grequest_start(query, release, cancel, &calls, &request);
    MPI_Cancel(&request);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, &status);
    CHECK(calls == 111 && status.MPI_TAG == 77);
    MPI_Grequest_start(query, release, cancel, &calls, &request);
    copy = request;
    MPI_Request_free(&request);
    CHECK_EQUAL(calls, 111);
    MPI_Grequest_complete(copy);
    CHECK_EQUAL(calls, 121);
}

static void errors_in_statuses(void)
{
    int data[2] = {0}, in[2];
    MPI_Request requests[2];
    MPI_Status statuses[2];
    for (int i = 0; i < 2; i++) {
        MPI_Irecv(&in[i], 1, MPI_INT, 1 - rank, i, WORLD, &requests[i]);
        MPI_Send(data, 1 + i, MPI_INT, 1 - rank, i, WORLD);
    }
    CHECK_ERROR(MPI_Waitall(2, requests, statuses), MPI_ERR_IN_STATUS, "has 8 bytes");
    CHECK(statuses[0].MPI_ERROR == MPI_SUCCESS && statuses[1].MPI_ERROR == MPI_ERR_TRUNCATE);
}

static void freed_send_still_arrives(void)
{
    static int data[100000];
    MPI_Request request;
    if (rank == 0) {
        data[99999] = 5;
        MPI_Isend(data, 100000, MPI_INT, 1, 0, WORLD, &request);
        MPI_Request_free(&request);
    } else {
        MPI_Recv(data, 100000, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK_EQUAL(data[99999], 5);
    }
}

static void complete_requests_starve_no_others(void)
{
    MPI_Request requests[2];
    int value = -1, indices[2];
    MPI_Irecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[0]);
    MPI_Irecv(&value, 1, MPI_INT, rank, 0, WORLD, &requests[1]);
    MPI_Send(&rank, 1, MPI_INT, rank, 0, WORLD);
    for (int count = 0; count < 2;)
        MPI_Request_get_status_some(2, requests, &count, indices, MPI_STATUSES_IGNORE);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    CHECK_EQUAL(value, rank);
}

TEST_MAIN(null_requests_and_ranks, some_and_all, complete_requests_starve_no_others, synchronous_sends_wait_and_cancel,
          persistent, full_buffer_and_flush, generalized, errors_in_statuses, freed_send_still_arrives)
