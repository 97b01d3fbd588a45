/* MPI_Sendrecv and its relatives. */
#include "generated/p2p.h"
#include "object/error.h"
#include "p2p/completion.h"
#include "p2p/fast_calls.h"

struct exchange {
    struct request request;
    struct listener listener;
    struct transfer send, receive;
    void *packed; /* what a replacing call sends */
};

int ferry_sendrecv(const void *sendbuf, int64_t sendcount, struct type *sendtype, int dest, int sendtag, void *recvbuf,
                   int64_t recvcount, struct type *recvtype, int source, int recvtag, struct comm *comm,
                   MPI_Status *status)
{
    struct transfer receive;
    start_user_receive(&receive, recvbuf, recvcount, recvtype, source, recvtag, comm);
    int send_error = ferry_send(sendbuf, sendcount, sendtype, dest, sendtag, comm);
    if (send_error)
        transfer_cancel(&receive.request);
    int receive_error = finish_on_stack(&receive, status);
    return receive_error ? receive_error : send_error;
}

static int report(struct request *request, MPI_Status *status)
{
    struct exchange *exchange = (struct exchange *)request;
    int error = transfer_report(&exchange->receive.request, status);
    return error ? error : transfer_report(&exchange->send.request, MPI_STATUS_IGNORE);
}

static int release(struct request *request)
{
    struct exchange *exchange = (struct exchange *)request;
    transfer_clear(&exchange->send);
    transfer_clear(&exchange->receive);
    request_clear(request);
    free(exchange->packed);
    free(exchange);
    return MPI_SUCCESS;
}

static int cancel(struct request *request)
{
    struct exchange *exchange = (struct exchange *)request;
    transfer_cancel(&exchange->send.request);
    return transfer_cancel(&exchange->receive.request);
}

static const struct request_class exchange_class = {.report = report, .release = release, .cancel = cancel};

static void on_done(struct listener *listener)
{
    request_complete(&container_of(listener, struct exchange, listener)->request);
}

int ferry_isendrecv(const void *sendbuf, int64_t sendcount, struct type *sendtype, int dest, int sendtag, void *recvbuf,
                    int64_t recvcount, struct type *recvtype, int source, int recvtag, struct comm *comm,
                    struct request **request)
{
    struct exchange *exchange = calloc(1, sizeof *exchange);
    if (!exchange)
        return fail_for_memory("a request");
    request_init(&exchange->request, &exchange_class, comm);
    exchange->listener.on_done = on_done;
    start_user_receive(&exchange->receive, recvbuf, recvcount, recvtype, source, recvtag, comm);
    start_user_send(&exchange->send, sendbuf, sendcount, sendtype, dest, sendtag, comm, false);
    receive_in_background(&exchange->receive);
    transfer_hold_helper(&exchange->send);
    if (exchange->receive.request.state == REQUEST_ACTIVE)
        request_listen(&exchange->receive.request, &exchange->listener);
    if (exchange->send.request.state == REQUEST_ACTIVE)
        request_listen(&exchange->send.request, &exchange->listener);
    if (exchange->listener.pending == 0)
        request_complete(&exchange->request);
    *request = &exchange->request;
    return MPI_SUCCESS;
}

int ferry_isendrecv_replace(void *buf, int64_t count, struct type *datatype, int dest, int sendtag, int source,
                            int recvtag, struct comm *comm, struct request **request)
{
    int64_t bytes = dest == MPI_PROC_NULL ? 0 : count * datatype->size;
    char *packed = malloc(max64(bytes, 1));
    if (!packed)
        return fail_for_memory("a copy of buf");
    struct cursor data = cursor_over(buf, count, datatype);
    cursor_pack(&data, packed, bytes);
    int error =
        ferry_isendrecv(packed, bytes, type_byte, dest, sendtag, buf, count, datatype, source, recvtag, comm, request);
    if (*request)
        ((struct exchange *)*request)->packed = packed;
    else
        free(packed);
    return error;
}

int ferry_sendrecv_replace(void *buf, int64_t count, struct type *datatype, int dest, int sendtag, int source,
                           int recvtag, struct comm *comm, MPI_Status *status)
{
    struct request *request = NULL;
    int error = ferry_isendrecv_replace(buf, count, datatype, dest, sendtag, source, recvtag, comm, &request);
    return request ? request_wait_and_release(request, status) : error;
}
