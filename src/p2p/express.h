/* The commonest cases of the commonest calls (api/README.md). */
#pragma once
#include "p2p/calls.h"
#include "p2p/shortcut.h"
#include "type/plain.h"

/* Returns NULL unless the handle is valid, the rank is in range, and nothing has failed. */
ALWAYS_INLINE struct comm *comm_with_rank(MPI_Comm handle, int rank)
{
    struct comm *comm = handle_find(KIND_COMM, HANDLE_BITS(handle));
    return likely(comm) && likely((unsigned)rank < (unsigned)comm->remote->size) && likely(!failures.any) ? comm : NULL;
}

ALWAYS_INLINE bool express_send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm handle)
{
    int64_t bytes = (int64_t)count * plain_type_of(datatype).size;
    const struct comm *comm = comm_with_rank(handle, dest);
    if (unlikely(!comm) || !is_small_buffer(buf, bytes, EAGER_LIMIT) || unlikely(tag < 0))
        return false;
    static void *last_peers[64];
    struct peer *peer = predicted(peer_if_known(group_process(comm->remote, dest)),
                                  &last_peers[(unsigned)dest % ARRAY_LENGTH(last_peers)]);
    struct envelope envelope = comm_envelope(comm, LANE_POINT_TO_POINT, comm->rank, tag);
    return likely(peer) && (send_at_once(peer, envelope, cursor_over_bytes(buf), bytes) ||
                            send_without_request(peer, envelope, (char *)buf, NULL, bytes));
}

ALWAYS_INLINE bool express_isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm handle,
                                 MPI_Request *request)
{
    if (unlikely(!request) || !express_send(buf, count, datatype, dest, tag, handle))
        return false;
    *request = AS_HANDLE(MPI_Request, REQUEST_DONE_HANDLE);
    return true;
}

ALWAYS_INLINE bool express_irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm handle,
                                 MPI_Request *request)
{
    int64_t bytes = (int64_t)count * plain_type_of(datatype).size;
    struct comm *comm = comm_with_rank(handle, source);
    /* A transfer has a handle once it has been the user's. */
    if (unlikely(!comm) || !is_small_buffer(buf, bytes, EAGER_LIMIT) || unlikely(tag < 0) || unlikely(!request) ||
        unlikely(!spare_transfers) || unlikely(!spare_transfers->request.object.handle))
        return false;
    static void *last_comm;
    comm = predicted(comm, &last_comm);
    struct transfer *receive = transfer_take_spare();
    struct envelope pattern = comm_envelope(comm, LANE_POINT_TO_POINT, source, tag);
    transfer_init(receive, comm, pattern, cursor_over_bytes(buf), bytes);
    receive->request.object.holders = 1;
    *request = AS_HANDLE(MPI_Request, receive->request.object.handle);
    if (unlikely(!list_is_empty(&unexpected_arrivals)) &&
        (receive->message_bytes = unexpected_take_small(pattern, buf, bytes)) >= 0) {
        receive->stage = STAGE_FILLING;
        receive->request.state = REQUEST_COMPLETE;
    } else {
        receive_start_matching(receive, pattern);
    }
    return true;
}
