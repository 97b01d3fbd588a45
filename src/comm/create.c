#include "comm/create.h"

#include "base/memory.h"
#include "base/random.h"
#include "boot/process.h"
#include "comm/hints.h"
#include "comm/revoke.h"
#include "generated/comm.h"
#include "object/attribute.h"
#include "object/error.h"
#include "p2p/buffered.h"
#include "p2p/receive.h"

static struct pool records = {.block_size = sizeof(struct comm), .spare_cap = 16};

uint64_t context_mint(void)
{
    return context_from_hash(random_word());
}

uint64_t context_derive(struct comm *parent, uint64_t salt)
{
    return context_from_hash(scramble(scramble(parent->context ^ scramble(++parent->child_count)) + salt));
}

uint64_t process_hash(int process)
{
    struct process_name name = process_name(process);
    return scramble(name.job + name.rank);
}

static void destroy(struct object *object)
{
    struct comm *comm = (struct comm *)object;
    comm_delist(comm);
    receive_retire_context(comm->context);
    scope_clear(&comm->scope);
    object_release(comm->local);
    object_release(comm->remote);
    object_release(comm->local_comm);
    object_release(comm->topology);
    object_release(comm->hints);
    object_release(comm->session);
    pool_give(&records, comm);
}

struct comm *comm_create(struct group *local, struct group *remote, uint64_t context, const struct comm *parent)
{
    struct comm *comm = memset(pool_take(&records), 0, sizeof *comm);
    struct session *session = parent ? parent->session : local->session;
    scope_init(&comm->scope, KIND_COMM, parent ? parent->scope.errhandler : NULL, destroy);
    comm->context = context;
    comm->rank = local->rank;
    comm->local = object_retain(local);
    comm->remote = object_retain(remote);
    comm->session = session ? object_retain(session) : NULL;
    comm_enlist(comm);
    revoke_if_overtaken(comm);
    if (remote != local) {
        uint64_t side = process_hash(group_process(local, 0));
        comm->local_comm = comm_create(local, local, context_from_hash(scramble(context ^ side)), parent);
        comm->local_comm->whole = comm;
    }
    return comm;
}

struct comm *comm_adopt_group(struct group *group, uint64_t context, const struct comm *parent)
{
    struct comm *comm = group->rank == MPI_UNDEFINED ? NULL : comm_create(group, group, context, parent);
    object_release(group);
    return comm;
}

int ferry_comm_free(struct comm *comm)
{
    if (object_is_predefined(comm))
        return fail(MPI_ERR_COMM, "comm is %s, which cannot be freed",
                    comm == comm_world ? "MPI_COMM_WORLD" : "MPI_COMM_SELF");
    send_buffer_close(&comm->send_buffer);
    return attributes_delete_all(&comm->scope);
}

int ferry_comm_dup_with_info(struct comm *comm, struct info *info, struct comm **newcomm)
{
    if (comm->is_revoked)
        return failure_explain(MPIX_ERR_REVOKED, comm, NULL);
    struct comm *copy = comm_create(comm->local, comm->remote, context_derive(comm, 0), comm);
    copy->topology = comm->topology ? object_retain(comm->topology) : NULL;
    copy->indegree = comm->indegree;
    copy->outdegree = comm->outdegree;
    comm_take_hints(copy, info);
    int error = attributes_copy(&comm->scope, &copy->scope);
    if (error) {
        attributes_delete_all(&copy->scope);
        object_release(copy);
        return error;
    }
    *newcomm = copy;
    return MPI_SUCCESS;
}

int ferry_comm_dup(struct comm *comm, struct comm **newcomm)
{
    return ferry_comm_dup_with_info(comm, NULL, newcomm);
}

/* Duplicating sends nothing, so there is nothing to wait for. */
int ferry_comm_idup_with_info(struct comm *comm, struct info *info, struct comm **newcomm, struct request **request)
{
    int error = ferry_comm_dup_with_info(comm, info, newcomm);
    *request = error ? NULL : &request_done;
    return error;
}

int ferry_comm_idup(struct comm *comm, struct comm **newcomm, struct request **request)
{
    return ferry_comm_idup_with_info(comm, NULL, newcomm, request);
}
