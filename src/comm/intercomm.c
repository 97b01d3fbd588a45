#include "comm/intercomm.h"

#include "base/memory.h"
#include "boot/process.h"
#include "comm/contacts.h"
#include "comm/create.h"
#include "comm/meeting.h"
#include "generated/coll.h"
#include "generated/comm.h"
#include "generated/groups.h"
#include "generated/p2p.h"
#include "object/error.h"
#include "type/type.h"

/* What a leader tells the other, and then its own group of the other. The packed group follows. */
struct introduction {
    uint64_t context;
    int64_t group_bytes, error;
};

void *group_pack(const struct group *group, int64_t *bytes)
{
    *bytes = group->size * (int64_t)sizeof(struct process_name);
    struct process_name *names = must_allocate(*bytes);
    for (int rank = 0; rank < group->size; rank++)
        names[rank] = process_name(group_process(group, rank));
    return names;
}

struct group *group_unpack(const void *packed, int64_t bytes)
{
    const struct process_name *names = packed;
    int size = (int)(bytes / sizeof *names), *processes = must_allocate(size * sizeof(int));
    for (int rank = 0; rank < size; rank++)
        processes[rank] = process_number(names[rank]);
    struct group *group = group_from_list(processes, size);
    free(processes);
    return group;
}

int bridge_swap(const struct bridge *bridge, const void *own, int64_t own_bytes, void *other, int64_t other_bytes)
{
    return ferry_sendrecv(own, own_bytes, type_byte, bridge->remote_leader, bridge->tag, other, other_bytes, type_byte,
                          bridge->remote_leader, bridge->tag, bridge->line, MPI_STATUS_IGNORE);
}

static int introduce(const struct group *local, const struct bridge *bridge, struct introduction *other, void **packed)
{
    struct introduction own = {.context = context_mint()};
    void *own_packed = group_pack(local, &own.group_bytes);
    int error = bridge_swap(bridge, &own, sizeof own, other, sizeof *other);
    if (!error) {
        other->context += own.context;
        *packed = must_allocate(other->group_bytes);
        error = bridge_swap(bridge, own_packed, own.group_bytes, *packed, other->group_bytes);
    }
    free(own_packed);
    return error;
}

static int check_disjoint(struct group *local, const struct group *remote)
{
    for (int rank = 0; rank < remote->size; rank++)
        if (group_rank_of(local, group_process(remote, rank)) != MPI_UNDEFINED)
            return fail(MPI_ERR_COMM, "the groups overlap: remote rank %d is in the local group too", rank);
    return MPI_SUCCESS;
}

int intercomm_bridge(struct comm *local, int leader, const struct bridge *bridge, struct comm **intercomm)
{
    struct introduction other = {0};
    void *packed = NULL;
    bool leads = local->rank == leader;
    if (leads)
        other.error = bridge->error ? bridge->error : introduce(local->local, bridge, &other, &packed);
    int error = ferry_bcast(&other, sizeof other, type_byte, leader, local, COLL_BLOCKING, NULL);
    if (!error && other.error)
        error = leads ? (int)other.error : fail((int)other.error, "rank %d could not reach the remote leader", leader);
    if (!error) {
        packed = leads ? packed : must_allocate(other.group_bytes);
        error = ferry_bcast(packed, other.group_bytes, type_byte, leader, local, COLL_BLOCKING, NULL);
    }
    if (!error) {
        struct group *remote = group_unpack(packed, other.group_bytes);
        error = check_disjoint(local->local, remote);
        error = error ? error : contacts_swap(local, leader, bridge, remote);
        *intercomm = error ? NULL : comm_create(local->local, remote, other.context, local);
        object_release(remote);
    }
    free(packed);
    return error;
}

static int check_line(const struct comm *peer_comm, int remote_leader, int tag)
{
    if (!peer_comm)
        return fail(MPI_ERR_COMM, "peer_comm is no communicator, but the leader needs one");
    if (remote_leader < 0 || remote_leader >= peer_comm->remote->size)
        return fail(MPI_ERR_RANK, "remote_leader is %d, but peer_comm has ranks 0 to %d", remote_leader,
                    peer_comm->remote->size - 1);
    return tag < 0 ? fail(MPI_ERR_TAG, "tag is %d, which is negative", tag) : MPI_SUCCESS;
}

int ferry_intercomm_create(struct comm *local_comm, int local_leader, struct comm *peer_comm, int remote_leader,
                           int tag, struct comm **newintercomm)
{
    if (local_leader < 0 || local_leader >= local_comm->local->size)
        return fail(MPI_ERR_RANK, "local_leader is %d, but local_comm has ranks 0 to %d", local_leader,
                    local_comm->local->size - 1);
    struct comm meeting; /* keeps the leaders' messages from the user's receives on peer_comm */
    struct bridge bridge = {&meeting, remote_leader, tag, MPI_SUCCESS};
    if (local_comm->rank == local_leader && !(bridge.error = check_line(peer_comm, remote_leader, tag)))
        meeting = meeting_of(peer_comm->local, peer_comm->remote, ~peer_comm->context);
    return intercomm_bridge(local_comm, local_leader, &bridge, newintercomm);
}

int ferry_intercomm_merge(struct comm *intercomm, int high, struct comm **newintracomm)
{
    uint64_t context = context_derive(intercomm, 0);
    int is_high = high != 0, is_other_high;
    int error = ferry_allreduce(&is_high, &is_other_high, 1, type_from_handle(MPI_INT),
                                handle_find(KIND_OP, HANDLE_BITS(MPI_MAX)), intercomm, COLL_BLOCKING, NULL);
    if (error)
        return error;
    *newintracomm = comm_adopt_group(intercomm_members(intercomm, is_high - is_other_high), context, intercomm);
    return MPI_SUCCESS;
}

/* Both sides must come to the same order, and within a job the lower ranks should be first. */
static bool is_local_first(const struct comm *intercomm)
{
    struct process_name own = process_name(group_process(intercomm->local, 0));
    struct process_name other = process_name(group_process(intercomm->remote, 0));
    return own.job != other.job ? own.job < other.job : own.rank < other.rank;
}

struct group *intercomm_members(const struct comm *intercomm, int order)
{
    bool is_first = order ? order < 0 : is_local_first(intercomm);
    struct group *local = intercomm->local, *remote = intercomm->remote, *all;
    ferry_group_union(is_first ? local : remote, is_first ? remote : local, &all);
    return all;
}
