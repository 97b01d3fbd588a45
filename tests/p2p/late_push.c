// run: 2
/* A sender that has been off its CPU pushes data that the receiver pulled long ago. It must land in no other buffer. */
#include "check.h"

#include <signal.h>

/* The sender's first round of progress ends on the acceptance of one message, and a whole cycle of tickets later comes
 * the last. */
enum { BYTES = 70000, LAST = 127 + 255, PID_TAG = LAST + 1 };

static int sender;

static void resume_sender(int signal)
{
    (void)signal;
    kill(sender, SIGCONT);
}

static void send_all(const unsigned char *data)
{
    MPI_Request requests[LAST + 1];
    for (int i = 0; i <= LAST; i++)
        MPI_Isend(data + i, BYTES, MPI_BYTE, 1, i, WORLD, &requests[i]);
    MPI_Send(&(int){getpid()}, 1, MPI_INT, 1, PID_TAG, WORLD);
    MPI_Waitall(LAST + 1, requests, MPI_STATUSES_IGNORE);
    MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, WORLD, MPI_STATUS_IGNORE);
}

static void receive_all(const unsigned char *expected)
{
    static unsigned char buffer[2 * BYTES];
    MPI_Datatype sparse; /* which cannot be pulled */
    MPI_Request request;
    MPI_Type_vector(BYTES, 1, 2, MPI_BYTE, &sparse);
    MPI_Type_commit(&sparse);
    MPI_Recv(&sender, 1, MPI_INT, 0, PID_TAG, WORLD, MPI_STATUS_IGNORE);
    kill(sender, SIGSTOP);
    /* Where nothing can be pulled, the receives need the sender. */
    signal(SIGALRM, resume_sender);
    alarm(1);
    usleep(20000);
    MPI_Send(NULL, 0, MPI_BYTE, 0, 0, WORLD);
    for (int i = 0; i < LAST; i++)
        MPI_Recv(buffer, BYTES, MPI_BYTE, 0, i, WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(buffer, 1, sparse, 0, LAST, WORLD, &request);
    alarm(0);
    resume_sender(0);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (size_t at = 0; at < BYTES; at++)
        CHECK_EQUAL(buffer[2 * at], expected[LAST + at]);
    MPI_Type_free(&sparse);
}

static void late_data_is_dropped(void)
{
    unsigned char *data = patterned(BYTES + LAST, 1);
    (rank == 0 ? send_all : receive_all)(data);
    free(data);
}

TEST_MAIN(late_data_is_dropped)
