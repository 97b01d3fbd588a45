/* What the point-to-point calls share: transfers described by a user's arguments, MPI_PROC_NULL included. */
#pragma once
#include "p2p/receive.h"
#include "p2p/send.h"
#include "p2p/wait.h"

void start_user_send(struct transfer *send, const void *buffer, int64_t count, struct type *type, int dest, int tag,
                     struct comm *comm, bool is_synchronous);

/* Even MPI_PROC_NULL cannot be reached on a revoked communicator. */
static inline void complete_with_no_one(struct transfer *transfer)
{
    const struct comm *comm = transfer->request.comm;
    transfer->request.error = comm && comm->is_revoked ? MPIX_ERR_REVOKED : MPI_SUCCESS;
    transfer_complete(transfer);
}

static inline void complete_from_nowhere(struct transfer *receive)
{
    receive->envelope = (struct envelope){.source = MPI_PROC_NULL, .tag = MPI_ANY_TAG};
    receive->message_bytes = 0;
    complete_with_no_one(receive);
}

ALWAYS_INLINE void start_user_receive(struct transfer *receive, void *buffer, int64_t count, struct type *type,
                                      int source, int tag, struct comm *comm)
{
    transfer_init(receive, comm, comm_envelope(comm, LANE_POINT_TO_POINT, source, tag),
                  cursor_over(buffer, count, type), count * type->size);
    if (unlikely(source == MPI_PROC_NULL))
        complete_from_nowhere(receive);
    else
        receive_start(receive);
}

/* Smaller messages are delivered with no help from the receiver. */
static inline void receive_in_background(struct transfer *receive)
{
    if (unlikely(receive->bytes > EAGER_LIMIT))
        transfer_hold_helper(receive);
}

/* Ends a blocking call's transfer. */
static inline int finish_on_stack(struct transfer *transfer, MPI_Status *status)
{
    transfer->request.class = &transfer_class;
    wait_for_request(&transfer->request);
    int error = transfer_report(&transfer->request, status);
    transfer_clear(transfer);
    return error;
}
