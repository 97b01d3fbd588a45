/* MPI_Recv, the probes, and the receives of matched messages. */
#include "generated/p2p.h"
#include "object/errhandler.h"
#include "object/status.h"
#include "p2p/calls.h"
#include "p2p/completion.h"
#include "p2p/shortcut.h"

/* A longer message comes in pieces, so its receive is better posted while the first is on its way. */
#define LONGEST_LINGERED_FOR (16 * KIB)

static struct message no_proc;

AT_LOAD void predefine(void)
{
    object_predefine(&no_proc.object, KIND_MESSAGE, HANDLE_BITS(MPI_MESSAGE_NO_PROC));
}

ALWAYS_INLINE bool try_shortcut(void *buffer, int64_t count, struct type *type, int source, int tag, struct comm *comm,
                                MPI_Status *status)
{
    if (source < 0 || posted_has_any() || unlikely(failures.any) || wait_has_company())
        return false;
    struct peer *peer = peer_if_known(group_process(comm->remote, source));
    struct envelope pattern = comm_envelope(comm, LANE_POINT_TO_POINT, source, tag);
    const struct slot *slot =
        peer ? shortcut_find(peer, pattern, 0, count * type->size, count * type->size <= LONGEST_LINGERED_FOR) : NULL;
    if (!slot)
        return false;
    struct cursor data = cursor_over(buffer, count, type);
    cursor_unpack(&data, channel_payload(&peer->channel, slot), slot->bytes);
    status_set(status, source, slot->packet.envelope.tag, slot->bytes);
    shortcut_consume(peer, slot);
    shortcut_end_call();
    return true;
}

int ferry_recv(void *buf, int64_t count, struct type *datatype, int source, int tag, struct comm *comm,
               MPI_Status *status)
{
    if (try_shortcut(buf, count, datatype, source, tag, comm, status))
        return MPI_SUCCESS;
    struct transfer receive;
    start_user_receive(&receive, buf, count, datatype, source, tag, comm);
    return finish_on_stack(&receive, status);
}

static bool has_arrived(struct waiter *waiter)
{
    struct transfer *sought = (struct transfer *)waiter->request;
    return unexpected_find(&sought->envelope) || (unlikely(failures.any) && failure_of_probe(sought));
}

/* Finds NULL if there is no such message yet, and `no_proc` for MPI_PROC_NULL. */
static int probe(int source, int tag, struct comm *comm, bool waits, struct message **found, MPI_Status *status)
{
    *found = NULL;
    if (unlikely(comm->is_revoked))
        return failure_explain(MPIX_ERR_REVOKED, comm, NULL);
    if (source == MPI_PROC_NULL) {
        status_set(status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
        *found = &no_proc;
        return MPI_SUCCESS;
    }
    struct envelope pattern = comm_envelope(comm, LANE_POINT_TO_POINT, source, tag);
    struct message *message = unexpected_find(&pattern);
    if (!message) {
        /* Stands for the probe in reports. */
        struct transfer sought = {.request = {.class = &transfer_class, .comm = comm}, .envelope = pattern};
        if (waits)
            wait_for(&(struct waiter){WAITER_INIT, .condition = has_arrived, .request = &sought.request});
        else
            wait_poll_for(&sought.request);
        message = unexpected_find(&pattern);
        int error = !message && unlikely(failures.any) ? failure_of_probe(&sought) : MPI_SUCCESS;
        if (error)
            return failure_explain(error, comm, sought.peer);
    }
    if (message)
        status_set(status, message->envelope.source, message->envelope.tag, message->bytes);
    *found = message;
    return MPI_SUCCESS;
}

int ferry_probe(int source, int tag, struct comm *comm, MPI_Status *status)
{
    return probe(source, tag, comm, true, &(struct message *){NULL}, status);
}

int ferry_iprobe(int source, int tag, struct comm *comm, int *flag, MPI_Status *status)
{
    struct message *message;
    int error = probe(source, tag, comm, false, &message, status);
    *flag = message != NULL;
    return error;
}

static void destroy_handle(struct object *object)
{
    (void)object; /* The receive frees the message. */
}

/* Takes a probed message out of everyone else's reach. */
static void reserve(struct message *message, struct comm *comm)
{
    if (message && message != &no_proc) {
        unexpected_remove(message);
        object_init(&message->object, destroy_handle);
        message->comm = object_retain(comm);
    }
}

int ferry_mprobe(int source, int tag, struct comm *comm, struct message **message, MPI_Status *status)
{
    int error = probe(source, tag, comm, true, message, status);
    reserve(*message, comm);
    return error;
}

int ferry_improbe(int source, int tag, struct comm *comm, int *flag, struct message **message, MPI_Status *status)
{
    int error = probe(source, tag, comm, false, message, status);
    reserve(*message, comm);
    *flag = *message != NULL;
    return error;
}

int ferry_imrecv(void *buf, int64_t count, struct type *datatype, MPI_Message *message, struct request **request)
{
    struct message *found = handle_find(KIND_MESSAGE, HANDLE_BITS(*message));
    if (!found)
        return fail(MPI_ERR_REQUEST, "message is %#" PRIxPTR ", which no matched probe returned, or which was received",
                    (uintptr_t)HANDLE_BITS(*message));
    struct transfer *receive = transfer_allocate();
    if (!receive)
        return fail_for_memory("a request");
    transfer_init(receive, found->comm, found->envelope, cursor_over(buf, count, datatype), count * datatype->size);
    object_release(found->comm);
    object_close(&found->object);
    if (found == &no_proc)
        complete_from_nowhere(receive);
    else
        receive_claim(receive, found);
    receive_in_background(receive);
    *message = MPI_MESSAGE_NULL;
    *request = &receive->request;
    return MPI_SUCCESS;
}

int ferry_mrecv(void *buf, int64_t count, struct type *datatype, MPI_Message *message, MPI_Status *status)
{
    struct request *request = NULL;
    int error = ferry_imrecv(buf, count, datatype, message, &request);
    return request ? request_wait_and_release(request, status) : error;
}
