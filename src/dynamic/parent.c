/* The children's side of a spawn, and the end of a connection. */
#include "base/settings.h"
#include "boot/job.h"
#include "comm/world.h"
#include "dynamic/connect.h"
#include "generated/comm.h"
#include "generated/dynamic.h"
#include "p2p/failure.h"

static uint32_t parent_handle;
static uint64_t parent_context;

static int meet_parents(void)
{
    char name[PORT_NAME_SIZE];
    if (!job_take_parent_port(name, sizeof name))
        return MPI_SUCCESS;
    struct pairing pairing = {0};
    struct comm *parent;
    int error = job.rank == 0 ? port_call(name, (double)settings.peer_timeout, &pairing) : MPI_SUCCESS;
    error = connect_groups(comm_world, 0, error, &pairing, &parent);
    if (error)
        return error;
    parent->scope.name = "MPI_COMM_PARENT";
    parent_context = parent->context;
    world_parent_count = parent->remote->size;
    parent_handle = object_publish(&parent->scope.object, KIND_COMM);
    return MPI_SUCCESS;
}

AT_LOAD void meet_parents_at_init(void)
{
    world_on_init = meet_parents;
}

/* However often the handle is asked for, one free or disconnect ends it. */
int ferry_comm_get_parent(MPI_Comm *parent)
{
    const struct comm *comm = parent_handle ? handle_find(KIND_COMM, parent_handle) : NULL;
    *parent = comm && comm->context == parent_context ? AS_HANDLE(MPI_Comm, parent_handle) : MPI_COMM_NULL;
    return MPI_SUCCESS;
}

int ferry_comm_disconnect(struct comm *comm)
{
    int error = ferry_comm_free(comm);
    if (error)
        return error;
    error = comm_drain(comm, OCCASION_DISCONNECT);
    /* With a failed member there is no more to wait for. */
    return comm_failure(comm) ? MPI_SUCCESS : error;
}
