/* MPI_Init and MPI_Finalize, and the communicators that exist between them. */
#include "comm/world.h"

#include "base/cpus.h"
#include "base/meter.h"
#include "base/thread.h"
#include "boot/job.h"
#include "comm/create.h"
#include "comm/membership.h"
#include "comm/obituaries.h"
#include "comm/process_info.h"
#include "comm/recovery.h"
#include "generated/attributes.h"
#include "generated/environment.h"
#include "object/attribute.h"
#include "object/error.h"
#include "p2p/buffered.h"
#include "p2p/failure.h"
#include "p2p/lifetime.h"

#include <limits.h>

int (*world_on_init)(void);
int world_parent_count;

static enum { BEFORE_INIT, RUNNING, FINALIZED } phase;
static int thread_level = MPI_THREAD_MULTIPLE;
static pthread_t main_thread;

static struct comm *predefine(struct comm *comm, MPI_Comm handle, const char *name, struct group *group, uint64_t salt)
{
    *comm = (struct comm){.scope = {.kind = KIND_COMM, .name = name},
                          .context = scramble(job.id + salt) * CONTEXT_LANES,
                          .rank = group->rank,
                          .local = group,
                          .remote = group};
    object_predefine(&comm->scope.object, KIND_COMM, HANDLE_BITS(handle));
    comm_enlist(comm);
    return comm;
}

int ferry_init_thread(int *argc, char ***argv, int required, int *provided)
{
    static struct comm world, self;
    (void)argc, (void)argv;
    if (phase != BEFORE_INIT)
        return fail(MPI_ERR_OTHER, "MPI was initialized before, and can be only once");
    if (!thread_level_name(required))
        return fail(MPI_ERR_ARG, "required is %d, which is no level of thread support", required);
    int error = membership_begin(required);
    if (error)
        return error;
    comm_world = predefine(&world, MPI_COMM_WORLD, "MPI_COMM_WORLD", group_from_range(0, 1, job.size), 0);
    comm_self = predefine(&self, MPI_COMM_SELF, "MPI_COMM_SELF", group_from_range(job.rank, 1, 1), 1 + job.rank);
    *provided = thread_level = required;
    main_thread = pthread_self();
    phase = RUNNING;
    error = world_on_init();
    return error ? error : meter.on_init();
}

int ferry_init(int *argc, char ***argv)
{
    return ferry_init_thread(argc, argv, MPI_THREAD_SINGLE, &(int){0});
}

/* After the first barrier no rank starts anything new. A receive that was freed while active may still be taking in
 * its data, so its sender stays for the second. */
int comm_drain(struct comm *comm, enum occasion occasion)
{
    int error = MPI_SUCCESS;
    for (int round = 0; round < 2 && !error; round++) {
        p2p_flush();
        error = barrier_for(comm, occasion);
    }
    return error;
}

/* A failure or a revocation breaks those barriers for every survivor that hears of it, and they meet again in ones
 * that hold. */
static int drain_job(void)
{
    failures.include_finalized = true;
    int error = comm_drain(comm_world, OCCASION_FINALIZE);
    if (!error || !comm_failure(comm_world))
        return error;
    obituaries_spread();
    for (int round = 0; round < 2; round++) {
        p2p_flush();
        recovery_barrier(comm_world, round);
    }
    return MPI_SUCCESS;
}

int ferry_finalize(void)
{
    if (phase != RUNNING)
        return fail(MPI_ERR_OTHER, phase == FINALIZED ? "MPI was finalized before" : "MPI_Init was never called");
    int error = attributes_delete_all(&comm_self->scope);
    if (!error)
        error = attributes_delete_all(&comm_world->scope);
    if (error)
        return error;
    send_buffer_close(&comm_self->send_buffer);
    send_buffer_close(&comm_world->send_buffer);
    process_send_buffer_close();
    error = meter.on_finalize();
    if (!error)
        error = drain_job();
    if (error)
        return error;
    /* The other ranks have gone on, so this one finalizes all the same. */
    error = check_collective_leftovers(comm_world);
    membership_end();
    membership_leave_unless_restartable();
    comm_world->scope.object.holders = comm_self->scope.object.holders = 0;
    comm_world = comm_self = NULL;
    phase = FINALIZED;
    return error;
}

int ferry_initialized(int *flag)
{
    *flag = phase != BEFORE_INIT;
    return MPI_SUCCESS;
}

int ferry_finalized(int *flag)
{
    *flag = phase == FINALIZED;
    return MPI_SUCCESS;
}

int ferry_query_thread(int *provided)
{
    *provided = thread_level;
    return MPI_SUCCESS;
}

int ferry_is_thread_main(int *flag)
{
    *flag = pthread_equal(main_thread, pthread_self()) != 0;
    return MPI_SUCCESS;
}

/* Returns NULL for a keyval that is not predefined. */
static int *predefined_attribute(int keyval)
{
    static int tag_ub = INT_MAX, host = MPI_PROC_NULL, io = MPI_ANY_SOURCE, wtime_is_global, app_number, universe_size;
    switch (keyval) {
    case MPI_TAG_UB:
        return &tag_ub;
    case MPI_HOST:
        return &host;
    case MPI_IO:
        return &io;
    case MPI_LASTUSEDCODE:
        return &last_used_error_code;
    case MPI_WTIME_IS_GLOBAL:
        wtime_is_global = job.host_count == 1;
        return &wtime_is_global;
    case MPI_APPNUM:
        app_number = job.launcher ? (int)max64(job.launcher->app_number(), 0) : 0;
        return &app_number;
    case MPI_UNIVERSE_SIZE:
        universe_size = job.launcher ? job.launcher->universe_size() : -1;
        universe_size = (int)max64(job.size + world_parent_count,
                                   universe_size > 0 ? universe_size : cpus_for_job(job.launcher_pid));
        return &universe_size;
    default:
        return NULL;
    }
}

int ferry_comm_get_attr(struct comm *comm, int comm_keyval, void **attribute_val, int *flag)
{
    int *value = predefined_attribute(comm_keyval);
    if (!value)
        return attribute_get(&comm->scope, comm_keyval, attribute_val, flag);
    *attribute_val = value;
    *flag = true;
    return MPI_SUCCESS;
}
