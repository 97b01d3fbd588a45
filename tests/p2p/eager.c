// run: 3
// run: 3 FERRY_CROSS_MEMORY=off
/* What finishes without the other side's help. A file tells a rank that stays outside MPI when to come back. */
#include "check.h"

enum { BYTES = 65536, MESSAGES = 900, LARGE = 5000000 };

static char signal_path[64];

static void agree_on_signal(void)
{
    static int count;
    int pid = getpid();
    MPI_Bcast(&pid, 1, MPI_INT, 0, WORLD);
    snprintf(signal_path, sizeof signal_path, "/tmp/ferry-eager-%d-%d", pid, count++);
    MPI_Barrier(WORLD);
}

static void give_signal(void)
{
    CHECK(symlink("/", signal_path) == 0);
}

static void stay_outside_until_signal(void)
{
    while (unlink(signal_path) != 0)
        usleep(1000);
}

static void send_many(int to)
{
    unsigned char *data = patterned(BYTES, 0);
    for (int i = 0; i < MESSAGES; i++) {
        memcpy(data + BYTES - sizeof i, &i, sizeof i);
        MPI_Send(data, BYTES, MPI_BYTE, to, i, WORLD);
    }
    free(data);
}

static void receive_many(int from)
{
    unsigned char *data = patterned(BYTES, 1);
    for (int i = MESSAGES - 1; i >= 0; i--) {
        MPI_Recv(data, BYTES, MPI_BYTE, from, i, WORLD, MPI_STATUS_IGNORE);
        CHECK(has_pattern(data, 1000, 0) && memcmp(data + BYTES - sizeof i, &i, sizeof i) == 0);
    }
    free(data);
}

static void both_send_first(void)
{
    if (rank < 2) {
        send_many(1 - rank);
        receive_many(1 - rank);
    }
}

static void absent_receiver_stalls_no_one(void)
{
    agree_on_signal();
    if (rank == 0) {
        send_many(1);
        send_many(2);
    } else if (rank == 1) {
        stay_outside_until_signal();
        receive_many(0);
    } else {
        receive_many(0);
        give_signal();
    }
}

static void large_transfer_without(int absent)
{
    agree_on_signal();
    unsigned char *data = patterned(LARGE, rank);
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0)
        MPI_Isend(data, LARGE, MPI_BYTE, 1, 0, WORLD, &request);
    else if (rank == 1)
        MPI_Irecv(data, LARGE, MPI_BYTE, 0, 0, WORLD, &request);
    if (rank == absent)
        stay_outside_until_signal();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 1 - absent)
        give_signal();
    CHECK(rank == 2 || has_pattern(data, LARGE, 0));
    free(data);
}

static void absent_sender(void)
{
    large_transfer_without(0);
}

static void absent_receiver(void)
{
    large_transfer_without(1);
}

TEST_MAIN(both_send_first, absent_receiver_stalls_no_one, absent_sender, absent_receiver)
