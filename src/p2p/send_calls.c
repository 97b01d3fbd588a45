/* The sends that do not finish at once. */
#include "generated/p2p.h"
#include "object/error.h"
#include "p2p/failure.h"
#include "p2p/fast_calls.h"
#include "p2p/progress.h"
#include "p2p/wait.h"

void start_user_send(struct transfer *send, const void *buffer, int64_t count, struct type *type, int dest, int tag,
                     struct comm *comm, bool is_synchronous)
{
    transfer_init(send, comm, comm_envelope(comm, LANE_POINT_TO_POINT, comm->rank, tag),
                  cursor_over(buffer, count, type), count * type->size);
    send->is_send = true;
    if (dest == MPI_PROC_NULL)
        complete_with_no_one(send);
    else
        send_start(send, comm_peer(comm, dest), is_synchronous);
}

int send_and_wait(const void *buffer, int64_t count, struct type *type, int dest, int tag, struct comm *comm,
                  bool is_synchronous)
{
    struct transfer send;
    start_user_send(&send, buffer, count, type, dest, tag, comm, is_synchronous);
    return finish_on_stack(&send, MPI_STATUS_IGNORE);
}

int send_in_background(const void *buffer, int64_t count, struct type *type, int dest, int tag, struct comm *comm,
                       bool is_synchronous, struct request **request)
{
    struct transfer *send = transfer_allocate();
    if (!send)
        return fail_for_memory("a request");
    start_user_send(send, buffer, count, type, dest, tag, comm, is_synchronous);
    transfer_hold_helper(send);
    *request = &send->request;
    /* A long run of sends would never read the acknowledgements that free its frames. */
    if (dest != MPI_PROC_NULL && unlikely(remote_keeps_much(send->peer)))
        progress();
    return MPI_SUCCESS;
}

int ferry_ssend(const void *buf, int64_t count, struct type *datatype, int dest, int tag, struct comm *comm)
{
    return send_and_wait(buf, count, datatype, dest, tag, comm, true);
}

int ferry_issend(const void *buf, int64_t count, struct type *datatype, int dest, int tag, struct comm *comm,
                 struct request **request)
{
    return send_in_background(buf, count, datatype, dest, tag, comm, true, request);
}
