/* Scenes that only look stuck, and must be left to finish. */
#pragma once
#include "stuck/stage.h"

static void late_by(int late, void (*delay)(void))
{
    if (rank == late)
        delay();
    MPI_Barrier(WORLD);
}

static void nap(void)
{
    sleep(PAUSE);
}

static void poll_a_while(void)
{
    int is_found;
    for (double end = MPI_Wtime() + PAUSE; MPI_Wtime() < end; usleep(100))
        MPI_Iprobe(MPI_ANY_SOURCE, 9, WORLD, &is_found, MPI_STATUS_IGNORE);
}

static void slow_first(void)
{
    late_by(0, nap);
}

static void slow_last(void)
{
    late_by(ranks - 1, nap);
}

static void polling_rank(void)
{
    late_by(1, poll_a_while);
}

static void slow_before_finalize(void)
{
    if (rank == 1)
        nap();
}

static void slow_relay(void)
{
    for (int lap = 0; lap < 2; lap++) {
        if (rank > 0)
            receive(previous, 0);
        usleep(600000);
        send(next, 0, 1);
        if (rank == 0)
            receive(previous, 0);
    }
}

/* Rank 0 hears nothing for a long time, while the others are nearly always blocked. */
static void others_chatter(void)
{
    for (int i = 0; rank > 0 && i < PAUSE * 100; i++) {
        if (i % 2 == rank % 2)
            usleep(10000);
        MPI_Sendrecv_replace(data, 1, MPI_BYTE, 3 - rank, 0, 3 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    }
}

static void *send_late(void *unused)
{
    nap();
    send(next, 0, 1);
    return unused;
}

static void thread_sends_late(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, send_late, NULL);
    receive(previous, 0);
    pthread_join(thread, NULL);
}

static void stopped_rank(void)
{
    int pid = getpid();
    MPI_Bcast(&pid, 1, MPI_INT, 1, WORLD);
    if (rank == 0) {
        kill(pid, SIGSTOP);
        if (fork() == 0) {
            nap();
            kill(pid, SIGCONT);
            _exit(0);
        }
        MPI_Ssend(data, 1, MPI_BYTE, 1, 0, WORLD);
    } else if (rank == 1) {
        receive(0, 0);
    }
}

/* On a crowded host, it wakes to find the token, and its message behind a long one that it would rather not read yet.
 */
static void stopped_behind_long_message(void)
{
    int pid = getpid();
    MPI_Bcast(&pid, 1, MPI_INT, 1, WORLD);
    if (rank == 1) {
        receive(2, 2);
        receive(2, 1);
    } else if (rank == 2) {
        usleep(300000);
        kill(pid, SIGSTOP);
        usleep(50000);
        send(1, 1, 30000);
        send(1, 2, 1);
        if (fork() == 0) {
            nap();
            kill(pid, SIGCONT);
            _exit(0);
        }
    }
    MPI_Bcast(&pid, 1, MPI_INT, 1, WORLD);
}

static void slow_lock_holder(void)
{
    MPI_Win window;
    MPI_Win_create(data, 1, 1, MPI_INFO_NULL, WORLD, &window);
    if (rank == 0)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Barrier(WORLD);
    if (rank == 0)
        nap();
    else
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Win_unlock(0, window);
    MPI_Win_free(&window);
}

static int delete_slowly(MPI_Comm comm, int keyval, void *value, void *extra)
{
    (void)comm, (void)keyval, (void)value, (void)extra;
    nap();
    return MPI_SUCCESS;
}

/* Every rank is inside MPI_Finalize. */
static void slow_callback(void)
{
    int keyval;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, delete_slowly, &keyval, NULL);
    if (rank == 0)
        MPI_Comm_set_attr(MPI_COMM_SELF, keyval, NULL);
    MPI_Comm_free_keyval(&keyval);
}

static void slow_client(void)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm client;
    MPI_Open_port(MPI_INFO_NULL, port);
    puts(port);
    fflush(stdout);
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, WORLD, &client);
    MPI_Comm_disconnect(&client);
    MPI_Close_port(port);
}

static void late_call(void)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm server;
    CHECK(fgets(port, sizeof port, stdin));
    nap();
    MPI_Comm_connect(port, MPI_INFO_NULL, 0, WORLD, &server);
    MPI_Comm_disconnect(&server);
}

static void slow_sum(void *in, void *inout, int *count, MPI_Datatype *type)
{
    nap();
    MPI_Reduce_local(in, inout, *count, *type, MPI_SUM);
}

static void slow_operation(void)
{
    MPI_Op op;
    MPI_Op_create(slow_sum, true, &op);
    MPI_Allreduce(MPI_IN_PLACE, data, 1, MPI_INT, op, WORLD);
    MPI_Op_free(&op);
}

/* Three messages fit the budget, and a sender may keep two more for a receiver that is slow. */
static void over_budget(void)
{
    for (int i = 0; i < 6; i++)
        send(next, i, 50000);
    for (int i = 5; i >= 0; i--)
        receive(previous, i);
}

/* The fourth message goes while the budget is spent, and the receiver has room again before the job stands still. */
static void was_over_budget(void)
{
    static const int order[] = {0, 1, 2, 4, 3};
    if (rank == 1)
        MPI_Probe(0, 3, WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < LENGTH(order); i++) {
        if (rank == 0) {
            usleep(20000);
            MPI_Iprobe(1, 0, WORLD, &(int){0}, MPI_STATUS_IGNORE);
            send(1, i, 50000);
        } else {
            receive(0, order[i]);
        }
    }
}

static void slow_before_session(void)
{
    MPI_Session session;
    MPI_Finalize();
    if (rank == 1)
        nap();
    else
        usleep(200000);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    exit(MPI_Session_finalize(&session));
}
