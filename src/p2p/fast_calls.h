/* The calls that are compiled into their entry points. */
#pragma once
#include "object/error.h"
#include "p2p/calls.h"

int send_and_wait(const void *buffer, int64_t count, struct type *type, int dest, int tag, struct comm *comm,
                  bool is_synchronous);
int send_in_background(const void *buffer, int64_t count, struct type *type, int dest, int tag, struct comm *comm,
                       bool is_synchronous, struct request **request);

ALWAYS_INLINE bool try_at_once(const void *buffer, int64_t count, struct type *type, int dest, int tag,
                               struct comm *comm)
{
    if (unlikely(dest == MPI_PROC_NULL || comm->is_revoked))
        return !comm->is_revoked;
    struct peer *peer = peer_if_known(group_process(comm->remote, dest));
    struct cursor data = cursor_over(buffer, count, type);
    return likely(peer) && send_without_request(peer, comm_envelope(comm, LANE_POINT_TO_POINT, comm->rank, tag),
                                                data.base, data.type, count * type->size);
}

ALWAYS_INLINE int ferry_send(const void *buf, int64_t count, struct type *datatype, int dest, int tag,
                             struct comm *comm)
{
    if (likely(try_at_once(buf, count, datatype, dest, tag, comm)))
        return MPI_SUCCESS;
    return send_and_wait(buf, count, datatype, dest, tag, comm, false);
}

ALWAYS_INLINE int ferry_isend(const void *buf, int64_t count, struct type *datatype, int dest, int tag,
                              struct comm *comm, struct request **request)
{
    if (unlikely(!try_at_once(buf, count, datatype, dest, tag, comm))) {
        struct request *started = NULL; /* Keeps `request` out of memory on the fast path. */
        int error = send_in_background(buf, count, datatype, dest, tag, comm, false, &started);
        *request = started;
        return error;
    }
    *request = &request_done;
    return MPI_SUCCESS;
}

ALWAYS_INLINE int ferry_irecv(void *buf, int64_t count, struct type *datatype, int source, int tag, struct comm *comm,
                              struct request **request)
{
    struct transfer *receive = transfer_allocate();
    if (unlikely(!receive))
        return fail_for_memory("a request");
    start_user_receive(receive, buf, count, datatype, source, tag, comm);
    receive_in_background(receive);
    *request = &receive->request;
    return MPI_SUCCESS;
}
