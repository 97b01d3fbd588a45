#include "comm/recovery.h"

#include "comm/agreement.h"
#include "comm/create.h"
#include "generated/faults.h"
#include "object/error.h"
#include "object/status.h"
#include "p2p/completion.h"
#include "p2p/failure.h"
#include "p2p/wait.h"

/* The first `size` members that failed, in the order in which this process heard of it. */
static struct group *failed_group(struct comm *comm, int size)
{
    int *processes = must_allocate((size + 1) * sizeof(int));
    for (int i = 0, found = 0; found < size; i++)
        if (comm_has_member(comm, failures.peers[i]->process))
            processes[found++] = failures.peers[i]->process;
    struct group *group = group_from_list(processes, size);
    free(processes);
    return group;
}

int ferry_comm_get_failed(struct comm *comm, struct group **failedgrp)
{
    wait_poll_once();
    *failedgrp = failed_group(comm, comm_count_failed(comm));
    return MPI_SUCCESS;
}

int ferry_comm_ack_failed(struct comm *comm, int num_to_ack, int *num_acked)
{
    int *acknowledged = &comm->failures.acknowledged;
    *num_acked = *acknowledged = (int)clamp64(num_to_ack, *acknowledged, comm_count_failed(comm));
    return MPI_SUCCESS;
}

int ferry_comm_failure_ack(struct comm *comm)
{
    wait_poll_once();
    comm->failures.acknowledged = comm_count_failed(comm);
    return MPI_SUCCESS;
}

int ferry_comm_failure_get_acked(struct comm *comm, struct group **failedgrp)
{
    *failedgrp = failed_group(comm, comm->failures.acknowledged);
    return MPI_SUCCESS;
}

/* The request of an agreement or a shrinking. */
struct recovery {
    struct request request;
    int *flag;
    struct comm *shrunk; /* a reference */
};

static int report(struct request *request, MPI_Status *status)
{
    status_set(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    return request->error ? failure_explain(request->error, request->comm, NULL) : MPI_SUCCESS;
}

static int release(struct request *request)
{
    object_release(((struct recovery *)request)->shrunk);
    return plain_request_class.release(request);
}

static const struct request_class recovery_class = {.report = report, .release = release};

static struct request *start(struct comm *comm, uint64_t id, struct recovery model, verdict_handler *handler)
{
    struct recovery *recovery = memcpy(must_allocate(sizeof model), &model, sizeof model);
    request_init(&recovery->request, &recovery_class, comm);
    agreement_start(&recovery->request, id, model.flag ? *model.flag : 0, handler);
    return &recovery->request;
}

/* After a failure, members differ in how many collectives and constructors they have begun, but not in this count. */
static uint64_t next_id(struct comm *comm)
{
    return scramble(~comm->context) + ++comm->agreement_count;
}

static void finish_agreeing(struct request *request, const struct verdict *verdict)
{
    *((struct recovery *)request)->flag = verdict->flag;
    request->error = verdict->is_news ? MPIX_ERR_PROC_FAILED : MPI_SUCCESS;
    request_complete(request);
}

int ferry_comm_iagree(struct comm *comm, int *flag, struct request **request)
{
    *request = start(comm, next_id(comm), (struct recovery){.flag = flag}, finish_agreeing);
    return MPI_SUCCESS;
}

int ferry_comm_agree(struct comm *comm, int *flag)
{
    struct request *request;
    ferry_comm_iagree(comm, flag, &request);
    return request_wait_and_release(request, MPI_STATUS_IGNORE);
}

static void finish_barrier(struct request *request, const struct verdict *verdict)
{
    (void)verdict;
    request_complete(request);
}

void recovery_barrier(struct comm *comm, int round)
{
    uint64_t id = scramble(~comm->context) - round;
    request_wait_and_release(start(comm, id, (struct recovery){0}, finish_barrier), MPI_STATUS_IGNORE);
}

static struct group *survivors_of(struct group *group, const struct verdict *verdict)
{
    int *ranks = must_allocate((group->size + 1) * sizeof(int)), size = 0;
    for (int rank = 0; rank < group->size; rank++)
        if (!verdict_has_failed(verdict, group_process(group, rank)))
            ranks[size++] = rank;
    struct group *survivors = group_select(group, ranks, size);
    free(ranks);
    return survivors;
}

static void replace_groups(struct comm *comm, struct group *local, struct group *remote)
{
    object_release(comm->local);
    object_release(comm->remote);
    comm->local = object_retain(local);
    comm->remote = object_retain(remote);
    comm->rank = local->rank;
    memset(&comm->failures, 0, sizeof comm->failures);
    if (comm->local_comm)
        replace_groups(comm->local_comm, local, local);
}

static void finish_shrinking(struct request *request, const struct verdict *verdict)
{
    struct comm *comm = ((struct recovery *)request)->shrunk;
    struct group *local = survivors_of(comm->local, verdict);
    struct group *remote = comm_is_inter(comm) ? survivors_of(comm->remote, verdict) : object_retain(local);
    /* A rank that the others could not reach has been given up for dead. */
    if (local->rank == MPI_UNDEFINED)
        request->error = MPIX_ERR_PROC_FAILED;
    else
        replace_groups(comm, local, remote);
    object_release(local);
    object_release(remote);
    request_complete(request);
}

/* The caller gets its handle at once, so the communicator starts with all the old members. */
int ferry_comm_ishrink(struct comm *comm, struct comm **newcomm, struct request **request)
{
    uint64_t id = next_id(comm);
    *newcomm = comm_create(comm->local, comm->remote, context_from_hash(scramble(~id)), comm);
    *request = start(comm, id, (struct recovery){.shrunk = object_retain(*newcomm)}, finish_shrinking);
    return MPI_SUCCESS;
}

int ferry_comm_shrink(struct comm *comm, struct comm **newcomm)
{
    struct comm *shrunk;
    struct request *request;
    ferry_comm_ishrink(comm, &shrunk, &request);
    int error = request_wait_and_release(request, MPI_STATUS_IGNORE);
    if (error)
        object_release(shrunk);
    else
        *newcomm = shrunk;
    return error;
}
