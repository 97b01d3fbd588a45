// run: 6 FERRY_TRANSPORTS=shm,tcp FERRY_RANKS_PER_HOST=0
/* On a crowded host, a receiver has the sender write long messages. It must finish them when the sender is stopped,
 * and the sender must write nothing afterwards. */
#include "check.h"

#include <signal.h>
#include <sys/uio.h>

enum { BYTES = 1 << 20, MESSAGES = 3 };

static struct {
    pid_t pid;
    unsigned char *data;
} sender;

static void send_all(void)
{
    MPI_Request requests[MESSAGES];
    sender.pid = getpid();
    sender.data = patterned(BYTES + MESSAGES, 1);
    for (int i = 0; i < MESSAGES; i++)
        MPI_Isend(sender.data + i, BYTES, MPI_BYTE, 1, i, WORLD, &requests[i]);
    MPI_Send(&sender, sizeof sender, MPI_BYTE, 1, MESSAGES, WORLD);
    MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE);
    MPI_Send(NULL, 0, MPI_BYTE, 1, MESSAGES, WORLD);
    free(sender.data);
}

static bool can_read_sender(void)
{
    char byte;
    return process_vm_readv(sender.pid, &(struct iovec){&byte, 1}, 1, &(struct iovec){sender.data, 1}, 1, 0) == 1;
}

static void receive_meanwhile(void)
{
    static unsigned char buffers[MESSAGES][BYTES];
    unsigned char *expected = patterned(BYTES + MESSAGES, 1);
    MPI_Request requests[MESSAGES];
    MPI_Recv(&sender, sizeof sender, MPI_BYTE, 0, MESSAGES, WORLD, MPI_STATUS_IGNORE);
    if (can_read_sender())
        kill(sender.pid, SIGSTOP);
    usleep(20000);
    for (int i = 0; i < MESSAGES; i++)
        MPI_Irecv(buffers[i], BYTES, MPI_BYTE, 0, i, WORLD, &requests[i]);
    MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < MESSAGES; i++)
        CHECK(memcmp(buffers[i], expected + i, BYTES) == 0);

    memset(buffers, 0, sizeof buffers);
    kill(sender.pid, SIGCONT);
    MPI_Recv(NULL, 0, MPI_BYTE, 0, MESSAGES, WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < MESSAGES * BYTES; i++)
        CHECK_EQUAL(buffers[i / BYTES][i % BYTES], 0);
    free(expected);
}

static void receiver_takes_over(void)
{
    if (rank < 2)
        (rank == 0 ? send_all : receive_meanwhile)();
}

TEST_MAIN(receiver_takes_over)
