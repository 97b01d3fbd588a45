/* Communicators over a group that the user made. */
#include "comm/create.h"
#include "comm/hints.h"
#include "comm/intercomm.h"
#include "comm/meeting.h"
#include "comm/split.h"
#include "generated/comm.h"
#include "object/errhandler.h"

static int check_subset(struct group *group, struct comm *comm)
{
    for (int rank = 0; group != comm->local && rank < group->size; rank++)
        if (group_rank_of(comm->local, group_process(group, rank)) == MPI_UNDEFINED)
            return fail(MPI_ERR_GROUP, "rank %d of group is no member of %s", rank, comm_label(comm));
    return MPI_SUCCESS;
}

int ferry_comm_create(struct comm *comm, struct group *group, struct comm **newcomm)
{
    int error = check_subset(group, comm);
    bool is_member = !error && group->rank != MPI_UNDEFINED;
    if (comm_is_inter(comm)) {
        int split_error = comm_split(comm, is_member ? 1 : NO_COLOR, group->rank, newcomm);
        return error ? error : split_error;
    }
    /* Ranks may pass different groups if those are disjoint, so the first member tells them apart. */
    uint64_t context = context_derive(comm, is_member ? process_hash(group_process(group, 0)) : 0);
    if (is_member)
        *newcomm = comm_create(group, group, context, comm);
    return error;
}

static int meet(struct group *group, uint64_t hash, struct comm *parent, struct comm **newcomm)
{
    uint64_t context;
    if (group->rank == MPI_UNDEFINED)
        return MPI_SUCCESS;
    object_retain(group);
    int error = meeting_mint_context(group, hash, &context);
    if (!error)
        *newcomm = comm_create(group, group, context, parent);
    object_release(group);
    return error;
}

int ferry_comm_create_group(struct comm *comm, struct group *group, int tag, struct comm **newcomm)
{
    int error = check_subset(group, comm);
    return error ? error : meet(group, scramble(comm->context) + tag, comm, newcomm);
}

int ferry_comm_create_from_group(struct group *group, const char *stringtag, struct info *info,
                                 struct errhandler *errhandler, struct comm **newcomm)
{
    if (strlen(stringtag) > MPI_MAX_STRINGTAG_LEN)
        return fail(MPI_ERR_ARG, "stringtag has %zu characters, but at most %d fit", strlen(stringtag),
                    MPI_MAX_STRINGTAG_LEN);
    int error = errhandler_check(errhandler, KIND_COMM);
    if (!error)
        error = meet(group, hash_text(stringtag), NULL, newcomm);
    if (*newcomm && errhandler)
        (*newcomm)->scope.errhandler = object_retain(errhandler);
    comm_take_hints(*newcomm, info);
    return error;
}

static int check_leader(const char *side, int leader, const struct group *group)
{
    if (!group)
        return fail(MPI_ERR_GROUP, "%s_group is MPI_GROUP_NULL", side);
    if (leader < 0 || leader >= group->size)
        return fail(MPI_ERR_RANK, "%s_leader is %d, but %s_group has %d ranks", side, leader, side, group->size);
    return MPI_SUCCESS;
}

/* Only the leader may look at the remote group, so the two leaders meet alone. */
static int bridge_groups(struct comm *local, int leader, struct group *remote_group, int remote_leader, uint64_t hash,
                         struct comm **newcomm)
{
    int error = local->rank == leader ? check_leader("remote", remote_leader, remote_group) : MPI_SUCCESS;
    if (local->rank != leader || error)
        return intercomm_bridge(local, leader, &(struct bridge){.error = error}, newcomm);
    struct group *own = group_select(local->local, &leader, 1), *other = group_select(remote_group, &remote_leader, 1);
    struct comm meeting = meeting_of(own, other, hash + process_hash(own->first) + process_hash(other->first));
    error = intercomm_bridge(local, leader, &(struct bridge){.line = &meeting}, newcomm);
    object_release(own);
    object_release(other);
    return error;
}

int ferry_intercomm_create_from_groups(struct group *local_group, int local_leader, struct group *remote_group,
                                       int remote_leader, const char *stringtag, struct info *info,
                                       struct errhandler *errhandler, struct comm **newintercomm)
{
    if (local_group == &group_empty || remote_group == &group_empty)
        return MPI_SUCCESS;
    struct comm *local = NULL;
    int error = check_leader("local", local_leader, local_group);
    if (!error)
        error = ferry_comm_create_from_group(local_group, stringtag, NULL, errhandler, &local);
    if (local)
        error = bridge_groups(local, local_leader, remote_group, remote_leader, hash_text(stringtag), newintercomm);
    comm_take_hints(*newintercomm, info);
    object_release(local);
    return error;
}
