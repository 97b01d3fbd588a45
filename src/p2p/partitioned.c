/* Partitioned communication. The two requests are matched once, by a greeting that names a context of their own.
 * On that, each of the sender's partitions is an ordinary message, tagged with its number. */
#include "generated/partitioned.h"

#include "base/random.h"
#include "object/errhandler.h"
#include "object/status.h"
#include "p2p/calls.h"
#include "p2p/helper.h"
#include "p2p/progress.h"

struct greeting {
    uint64_t context;
    int64_t pieces, piece_bytes; /* the sender's partitions */
};

struct partitioned {
    struct request request;
    struct listener listener; /* counts the pieces that are not done, or else the greeting */
    struct task task;
    char *buffer;
    struct type *type;
    int64_t count; /* of each partition */
    int partitions, rank, tag;
    bool is_send;
    struct greeting greeting;
    struct transfer *hearing; /* the receive of the greeting, until it has been read */
    struct piece {
        enum { PIECE_WAITING, PIECE_MOVING, PIECE_DONE } state;
        struct transfer *transfer;
    } * pieces;
    char *staging; /* where the sender's partitions cut through the receiver's elements */
};

static int64_t partition_bytes(const struct partitioned *p)
{
    return p->count * p->type->size;
}

static struct cursor piece_data(const struct partitioned *p, int64_t piece)
{
    int64_t start = piece * p->greeting.piece_bytes, size = max64(p->type->size, 1);
    if (p->staging || p->type->is_dense)
        return cursor_over_bytes((p->staging ? p->staging : p->buffer + p->type->true_lb) + start);
    return cursor_over(p->buffer + start / size * p->type->extent, p->greeting.piece_bytes / size, p->type);
}

static void start_piece(struct partitioned *p, int number)
{
    struct piece *piece = &p->pieces[number];
    struct envelope envelope = {p->greeting.context, p->is_send ? p->request.comm->rank : p->rank, number};
    int64_t room = p->partitions * partition_bytes(p) - number * p->greeting.piece_bytes;
    piece->state = PIECE_MOVING;
    piece->transfer = transfer_must_allocate();
    transfer_init(piece->transfer, p->request.comm, envelope, piece_data(p, number),
                  clamp64(room, 0, p->greeting.piece_bytes));
    piece->transfer->request.listener = &p->listener;
    if (p->is_send)
        send_start(piece->transfer, comm_peer(p->request.comm, p->rank), false);
    else
        receive_start(piece->transfer);
}

/* Returns whether the piece is in the user's buffer, or has left it. */
static bool settle_piece(struct partitioned *p, int64_t number)
{
    struct piece *piece = &p->pieces[number];
    if (piece->state != PIECE_MOVING || piece->transfer->request.state == REQUEST_ACTIVE)
        return piece->state == PIECE_DONE;
    if (p->staging) {
        struct cursor to = {p->buffer, p->type, number * p->greeting.piece_bytes};
        cursor_unpack(&to, p->staging + to.position, piece->transfer->bytes);
    }
    p->request.error = p->request.error ? p->request.error : piece->transfer->request.error;
    transfer_free(piece->transfer);
    piece->state = PIECE_DONE;
    return true;
}

static void finish(struct partitioned *p)
{
    helper_drop();
    request_complete(&p->request);
}

static void begin_round(struct partitioned *p)
{
    p->listener.pending = (int)p->greeting.pieces;
    for (int number = 0; number < p->greeting.pieces; number++)
        p->pieces[number].state = PIECE_WAITING;
    for (int number = 0; !p->is_send && number < p->greeting.pieces; number++)
        start_piece(p, number);
    if (p->greeting.pieces == 0)
        finish(p);
}

static void read_greeting(struct partitioned *p)
{
    p->request.error = p->hearing->request.error;
    transfer_free(p->hearing);
    p->hearing = NULL;
    if (p->request.error)
        p->greeting = (struct greeting){0};
    p->pieces = must_allocate(p->greeting.pieces * sizeof *p->pieces);
    if (!p->type->is_dense && p->type->size > 0 && p->greeting.piece_bytes % p->type->size != 0)
        p->staging = must_allocate(p->partitions * partition_bytes(p));
}

static bool advance(struct task *task)
{
    struct partitioned *p = container_of(task, struct partitioned, task);
    if (p->hearing) {
        read_greeting(p);
        begin_round(p);
        return true;
    }
    for (int64_t number = 0; number < p->greeting.pieces; number++)
        settle_piece(p, number);
    finish(p);
    return true;
}

static void on_done(struct listener *listener)
{
    progress_add(&container_of(listener, struct partitioned, listener)->task);
}

static int start(struct request *request)
{
    struct partitioned *p = (struct partitioned *)request;
    request->state = REQUEST_ACTIVE;
    request->error = MPI_SUCCESS;
    helper_hold();
    if (!p->hearing)
        begin_round(p);
    else if (p->hearing->request.state == REQUEST_ACTIVE)
        request_listen(&p->hearing->request, &p->listener);
    else
        advance(&p->task);
    return MPI_SUCCESS;
}

static int report(struct request *request, MPI_Status *status)
{
    const struct partitioned *p = (struct partitioned *)request;
    int64_t sent = p->greeting.pieces * p->greeting.piece_bytes, room = p->partitions * partition_bytes(p);
    status_set(status, p->rank, p->rank == MPI_PROC_NULL ? MPI_ANY_TAG : p->tag, p->is_send ? 0 : min64(sent, room));
    if (request->error == MPI_ERR_TRUNCATE)
        return fail(request->error, "rank %d sent %" PRId64 " bytes, but the partitions hold %" PRId64, p->rank, sent,
                    room);
    return request->error ? failure_explain(request->error, request->comm, comm_peer(request->comm, p->rank))
                          : MPI_SUCCESS;
}

static int release(struct request *request)
{
    struct partitioned *p = (struct partitioned *)request;
    if (p->hearing) {
        transfer_cancel(&p->hearing->request);
        wait_for_request(&p->hearing->request);
        transfer_free(p->hearing);
    }
    object_release(p->type);
    free(p->pieces);
    free(p->staging);
    return plain_request_class.release(request);
}

static const struct request_class partitioned_class = {.report = report, .release = release, .start = start};

static int create(struct partitioned model, struct comm *comm, struct request **request)
{
    int64_t bytes;
    if (__builtin_mul_overflow(model.count, model.type->size, &bytes) || model.count < 0 ||
        __builtin_mul_overflow(bytes, model.partitions, &bytes))
        return fail(MPI_ERR_COUNT, "count is %" PRId64 ", which is negative or too large", model.count);
    if (!model.buffer && bytes > 0 && model.type->true_lb == 0)
        return fail(MPI_ERR_BUFFER, "buf is NULL, but must hold %" PRId64 " bytes", bytes);
    struct partitioned *p = memcpy(must_allocate(sizeof model), &model, sizeof model);
    request_init(&p->request, &partitioned_class, comm);
    p->request.state = REQUEST_INACTIVE;
    p->request.is_persistent = true;
    p->listener.on_done = on_done;
    p->task.run = advance;
    object_retain(p->type);
    *request = &p->request;
    return MPI_SUCCESS;
}

int ferry_psend_init(const void *buf, int partitions, int64_t count, struct type *datatype, int dest, int tag,
                     struct comm *comm, struct info *info, struct request **request)
{
    (void)info;
    int error = create((struct partitioned){.buffer = (char *)buf, datatype, count, partitions, dest, tag, true}, comm,
                       request);
    if (error || dest == MPI_PROC_NULL)
        return error;
    struct partitioned *p = (struct partitioned *)*request;
    p->greeting = (struct greeting){random_word() / CONTEXT_LANES * CONTEXT_LANES, partitions, partition_bytes(p)};
    p->pieces = must_allocate(partitions * sizeof *p->pieces);
    struct peer *peer = comm_peer(comm, dest);
    send_and_forget(peer, comm_envelope(comm, LANE_PARTITIONED, comm->rank, tag), &p->greeting, sizeof p->greeting);
    return MPI_SUCCESS;
}

int ferry_precv_init(void *buf, int partitions, int64_t count, struct type *datatype, int source, int tag,
                     struct comm *comm, struct info *info, struct request **request)
{
    (void)info;
    int error = create((struct partitioned){.buffer = buf, datatype, count, partitions, source, tag}, comm, request);
    if (error || source == MPI_PROC_NULL)
        return error;
    struct partitioned *p = (struct partitioned *)*request;
    p->hearing = transfer_must_allocate();
    transfer_init(p->hearing, comm, comm_envelope(comm, LANE_PARTITIONED, source, tag), cursor_over_bytes(&p->greeting),
                  sizeof p->greeting);
    receive_start(p->hearing);
    return MPI_SUCCESS;
}

static int check(struct request *request, bool is_send, int partition)
{
    const struct partitioned *p = (struct partitioned *)request;
    int error = MPI_SUCCESS;
    if (request->class != &partitioned_class || p->is_send != is_send)
        error = fail(MPI_ERR_REQUEST, "request was not made by MPI_P%s_init", is_send ? "send" : "recv");
    else if (partition < 0 || partition >= p->partitions)
        error = fail(MPI_ERR_ARG, "partition is %d, but the request has %d", partition, p->partitions);
    else if (is_send && request->state == REQUEST_INACTIVE)
        error = fail(MPI_ERR_REQUEST, "request has not been started");
    else if (is_send && p->pieces && p->pieces[partition].state != PIECE_WAITING)
        error = fail(MPI_ERR_ARG, "partition %d was marked ready before", partition);
    if (error && request->comm)
        error_blame(&request->comm->scope);
    return error;
}

int ferry_pready(int partition, struct request *request)
{
    struct partitioned *p = (struct partitioned *)request;
    int error = check(request, true, partition);
    if (!error && p->rank != MPI_PROC_NULL)
        start_piece(p, partition);
    return error;
}

int ferry_pready_range(int partition_low, int partition_high, struct request *request)
{
    int error = partition_low <= partition_high ? check(request, true, partition_high) : MPI_SUCCESS;
    for (int partition = partition_low; !error && partition <= partition_high; partition++)
        error = ferry_pready(partition, request);
    return error;
}

int ferry_pready_list(int length, const int array_of_partitions[], struct request *request)
{
    int error = MPI_SUCCESS;
    for (int i = 0; !error && i < length; i++)
        error = ferry_pready(array_of_partitions[i], request);
    return error;
}

static bool has_arrived(struct partitioned *p, int partition)
{
    if (p->request.state != REQUEST_ACTIVE)
        return true;
    int64_t size = p->hearing ? 0 : p->greeting.piece_bytes, end = (partition + 1) * partition_bytes(p);
    if (size == 0)
        return false;
    for (int64_t number = partition * partition_bytes(p) / size; number * size < end && number < p->greeting.pieces;
         number++)
        if (!settle_piece(p, number))
            return false;
    return true;
}

int ferry_parrived(struct request *request, int partition, int *flag)
{
    int error = request ? check(request, false, partition) : MPI_SUCCESS;
    if (!error && request && !has_arrived((struct partitioned *)request, partition))
        wait_poll_once();
    *flag = !error && (!request || has_arrived((struct partitioned *)request, partition));
    return error;
}
