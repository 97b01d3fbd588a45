/* scenes NAME: deadlocks, and jobs that only look like one. */
#include "stuck/look_alikes.h"

static void all_receive(void)
{
    receive(previous, 4711);
}

static void all_send(void)
{
    send(next, 1, LARGE);
}

static void synchronous_to_self(void)
{
    MPI_Ssend(data, 1, MPI_BYTE, 0, 2, MPI_COMM_SELF);
}

static void wrong_tag(void)
{
    if (rank == 0)
        send(1, 7, 1);
    receive(previous, 8);
}

static void wrong_comm(void)
{
    MPI_Comm other;
    MPI_Comm_dup(WORLD, &other);
    MPI_Send(data, 1, MPI_BYTE, next, 3, other);
    receive(previous, 3);
}

static void early_finalize(void)
{
    if (rank == 1)
        receive(MPI_ANY_SOURCE, MPI_ANY_TAG);
}

static void skipped_barrier(void)
{
    if (rank == 0)
        receive(1, 0);
    MPI_Barrier(WORLD);
}

static void finalize_meets_allreduce(void)
{
    if (rank > 0)
        MPI_Allreduce(MPI_IN_PLACE, data, 1, MPI_INT, MPI_SUM, WORLD);
}

static void finalize_meets_bcast(void)
{
    if (rank > 0)
        MPI_Bcast(data, 1, MPI_INT, 0, WORLD);
}

static void split_meets_allgather(void)
{
    if (rank == 0)
        MPI_Comm_split(WORLD, 0, 0, &(MPI_Comm){MPI_COMM_NULL});
    else
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, data, 16, MPI_BYTE, WORLD);
}

static void finalize_meets_barrier(void)
{
    if (rank > 0)
        MPI_Barrier(WORLD);
}

static void disconnect_meets_barrier(void)
{
    MPI_Comm other;
    MPI_Comm_dup(WORLD, &other);
    if (rank > 0)
        MPI_Barrier(other);
    MPI_Comm_disconnect(&other);
}

static void crossed_collectives(void)
{
    MPI_Comm other;
    MPI_Comm_dup(WORLD, &other);
    MPI_Comm_set_name(other, "solver\033[2J");
    if (rank == 0)
        MPI_Barrier(other);
    MPI_Allreduce(MPI_IN_PLACE, data, 1, MPI_INT, MPI_SUM, WORLD);
}

static void half_of_waitall(void)
{
    MPI_Request requests[2];
    for (int tag = 0; tag < 2; tag++)
        MPI_Irecv(data + tag, 1, MPI_BYTE, previous, tag, WORLD, &requests[tag]);
    send(next, 0, 0);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void probe(void)
{
    MPI_Probe(next, 55, WORLD, MPI_STATUS_IGNORE);
}

static void crossed_locks(void)
{
    MPI_Win window;
    MPI_Win_create(data, 1, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window);
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, window);
    MPI_Put(data, 1, MPI_BYTE, next, 0, 1, MPI_BYTE, window);
    MPI_Win_unlock(next, window);
}

/* The window's owner is not in the cycle. */
static void lock_holder_receives(void)
{
    MPI_Win window;
    MPI_Win_create(data, 1, 1, MPI_INFO_NULL, WORLD, &window);
    if (rank == 1)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Barrier(WORLD);
    if (rank == 2) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
        MPI_Put(data, 1, MPI_BYTE, 0, 0, 1, MPI_BYTE, window);
        MPI_Win_unlock(0, window);
    }
    MPI_Recv(data, 1, MPI_BYTE, 2, 0, WORLD, MPI_STATUS_IGNORE);
}

static void unreceived_buffer(void)
{
    static char buffer[LARGE + MPI_BSEND_OVERHEAD];
    MPI_Buffer_attach(buffer, sizeof buffer);
    MPI_Bsend(data, LARGE, MPI_BYTE, next, 3, WORLD);
    MPI_Buffer_detach(&(void *){NULL}, &(int){0});
}

static void lone_file_access(void)
{
    MPI_File file;
    MPI_Request request;
    MPI_File_open(WORLD, "/dev/null", MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    if (rank == 0)
        receive(1, 0);
    MPI_File_iwrite_all(file, data, 1, MPI_BYTE, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void all_are_root(void)
{
    MPI_Bcast(data, 1, MPI_INT, rank, WORLD);
}

static void none_is_root(void)
{
    MPI_Reduce(data, data + 8, 1, MPI_INT, MPI_SUM, next, WORLD);
}

static void poll_for_ever(void)
{
    MPI_Request request;
    MPI_Irecv(data, 1, MPI_BYTE, previous, 66, WORLD, &request);
    for (int is_done = false; !is_done; usleep(1000))
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
}

static void first_sleeps_for_ever(void)
{
    if (rank == 0)
        pause();
    receive(0, 77);
}

/* With a session the job has no last barrier, so a rank can leave while others still need it. Rank 0 does so at once,
 * and rank 2 takes the token with it. */
static void some_have_left(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm all;
    MPI_Info one_thread;
    MPI_Info_create(&one_thread);
    MPI_Info_set(one_thread, "thread_level", "MPI_THREAD_SINGLE");
    MPI_Session_init(one_thread, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Info_free(&one_thread);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &all);
    MPI_Group_free(&group);
    /* Over the network, only those that a rank has talked to hear that it has left. */
    for (int step = 1; step < ranks; step++)
        MPI_Sendrecv_replace(data, 1, MPI_BYTE, rank ^ step, 0, rank ^ step, 0, all, MPI_STATUS_IGNORE);
    MPI_Finalize();
    if (rank == 2)
        nap();
    if (rank % 2 == 1)
        MPI_Recv(data, 1, MPI_BYTE, 4 - rank, 5, all, MPI_STATUS_IGNORE);
    MPI_Comm_free(&all);
    exit(MPI_Session_finalize(&session));
}

static void first_has_died(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Barrier(WORLD);
    if (rank == 0)
        raise(SIGKILL);
    receive(3 - rank, 6);
}

#define SCENE(name) \
    {               \
#name, name \
    }
static const struct {
    const char *name;
    void (*play)(void);
} scenes[] = {
    SCENE(all_receive),
    SCENE(all_send),
    SCENE(synchronous_to_self),
    SCENE(wrong_tag),
    SCENE(wrong_comm),
    SCENE(early_finalize),
    SCENE(skipped_barrier),
    SCENE(crossed_collectives),
    SCENE(half_of_waitall),
    SCENE(probe),
    SCENE(some_have_left),
    SCENE(first_has_died),
    SCENE(poll_for_ever),
    SCENE(slow_first),
    SCENE(slow_last),
    SCENE(polling_rank),
    SCENE(slow_before_finalize),
    SCENE(slow_relay),
    SCENE(others_chatter),
    SCENE(thread_sends_late),
    SCENE(stopped_rank),
    SCENE(stopped_behind_long_message),
    SCENE(slow_operation),
    SCENE(over_budget),
    SCENE(was_over_budget),
    SCENE(slow_before_session),
    SCENE(finalize_meets_allreduce),
    SCENE(finalize_meets_bcast),
    SCENE(split_meets_allgather),
    SCENE(finalize_meets_barrier),
    SCENE(disconnect_meets_barrier),
    SCENE(first_sleeps_for_ever),
    SCENE(crossed_locks),
    SCENE(lock_holder_receives),
    SCENE(unreceived_buffer),
    SCENE(lone_file_access),
    SCENE(all_are_root),
    SCENE(none_is_root),
    SCENE(slow_lock_holder),
    SCENE(slow_callback),
    SCENE(slow_client),
    SCENE(late_call),
};

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, argc > 2 ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    next = (rank + 1) % ranks;
    previous = (rank + ranks - 1) % ranks;
    for (int i = 0; i < LENGTH(scenes); i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return MPI_Finalize();
        }
    }
    CHECK(!"a scene of that name");
}
