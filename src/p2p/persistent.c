/* Persistent sends and receives. */
#include "generated/p2p.h"
#include "object/error.h"
#include "p2p/calls.h"

enum mode { RECEIVE, STANDARD, SYNCHRONOUS, BUFFERED };

struct persistent {
    struct transfer transfer;
    enum mode mode;
    void *buffer;
    int64_t count;
    struct type *type;
    int rank, tag;
    struct comm *comm;
};

static int start(struct request *request)
{
    struct persistent *p = (struct persistent *)request;
    struct transfer *transfer = &p->transfer;
    int error = p->mode == BUFFERED ? ferry_bsend(p->buffer, p->count, p->type, p->rank, p->tag, p->comm) : MPI_SUCCESS;
    if (error)
        return error;
    transfer_clear(transfer);
    if (p->mode == RECEIVE) {
        start_user_receive(transfer, p->buffer, p->count, p->type, p->rank, p->tag, p->comm);
        receive_in_background(transfer);
    } else {
        int dest = p->mode == BUFFERED ? MPI_PROC_NULL : p->rank;
        start_user_send(transfer, p->buffer, p->count, p->type, dest, p->tag, p->comm, p->mode == SYNCHRONOUS);
        transfer_hold_helper(transfer);
    }
    request->is_persistent = true;
    return MPI_SUCCESS;
}

static int release(struct request *request)
{
    struct persistent *persistent = (struct persistent *)request;
    object_release(persistent->transfer.data.type);
    object_release(persistent->type);
    object_release(persistent->comm);
    request_clear(request);
    free(persistent);
    return MPI_SUCCESS;
}

static const struct request_class persistent_class = {
    .report = transfer_report, .release = release, .start = start, .cancel = transfer_cancel};

static int create(enum mode mode, const void *buffer, int64_t count, struct type *type, int rank, int tag,
                  struct comm *comm, struct request **request)
{
    struct persistent *persistent = malloc(sizeof *persistent);
    if (!persistent)
        return fail_for_memory("a request");
    *persistent =
        (struct persistent){.mode = mode, (void *)buffer, count, object_retain(type), rank, tag, object_retain(comm)};
    *request = &persistent->transfer.request;
    request_init(*request, &persistent_class, comm);
    (*request)->state = REQUEST_INACTIVE;
    (*request)->is_persistent = true;
    return MPI_SUCCESS;
}

#define INIT_FUNCTION(name, buffer_type, mode)                                                        \
    int ferry_##name##_init(buffer_type *buffer, int64_t count, struct type *type, int rank, int tag, \
                            struct comm *comm, struct request **request)                              \
    {                                                                                                 \
        return create(mode, buffer, count, type, rank, tag, comm, request);                           \
    }

INIT_FUNCTION(recv, void, RECEIVE)
INIT_FUNCTION(send, const void, STANDARD)
INIT_FUNCTION(ssend, const void, SYNCHRONOUS)
INIT_FUNCTION(bsend, const void, BUFFERED)
