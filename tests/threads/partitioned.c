// run: 2
#include "check.h"

#include <pthread.h>

enum { SENT = 6, RECEIVED = 4 };

static MPI_Request request;

static void *mark_ready(void *partition)
{
    MPI_Pready((int)(intptr_t)partition, request);
    return NULL;
}

static void send_rounds(int *data, int total)
{
    MPI_Psend_init(data, SENT, total / SENT, MPI_INT, 1, 3, WORLD, MPI_INFO_NULL, &request);
    for (int round = 0; round < 3; round++) {
        pthread_t threads[2];
        for (int i = 0; i < total; i++)
            data[i] = i + round;
        MPI_Start(&request);
        MPI_Pready_range(4, 5, request);
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK_ERROR(MPI_Pready(4, request), MPI_ERR_ARG, "ready before");
        CHECK_ERROR(MPI_Pready(6, request), MPI_ERR_ARG, "partition is 6");
        MPI_Pready_list(2, (int[]){3, 2}, request);
        for (intptr_t i = 0; i < 2; i++)
            pthread_create(&threads[i], NULL, mark_ready, (void *)i);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int i = 0; i < 2; i++)
            pthread_join(threads[i], NULL);
    }
}

static void receive_rounds(int *data, int total)
{
    MPI_Precv_init(data, RECEIVED, total / RECEIVED, MPI_INT, 0, 3, WORLD, MPI_INFO_NULL, &request);
    for (int round = 0; round < 3; round++) {
        MPI_Status status;
        int has_arrived = false;
        MPI_Start(&request);
        while (!has_arrived)
            MPI_Parrived(request, 3, &has_arrived);
        CHECK_EQUAL(data[total - 1], total - 1 + round);
        MPI_Parrived(request, 2, &has_arrived);
        CHECK(!has_arrived);
        MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
        MPI_Wait(&request, &status);
        CHECK(status.MPI_TAG == 3 && count_of(&status, MPI_INT) == total);
        for (int i = 0; i < total; i++)
            CHECK_EQUAL(data[i], i + round);
    }
}

static void partitions_leave_when_ready(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int total = 12; total <= 120000; total *= 100) {
        int *data = calloc(total, sizeof *data);
        (rank == 0 ? send_rounds : receive_rounds)(data, total);
        MPI_Request_free(&request);
        free(data);
    }
}

TEST_MAIN_AT(MPI_THREAD_MULTIPLE, partitions_leave_when_ready)
