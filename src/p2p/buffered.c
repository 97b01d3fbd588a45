#include "p2p/buffered.h"

#include "generated/p2p.h"
#include "object/error.h"
#include "object/session.h"
#include "p2p/calls.h"
#include "p2p/completion.h"
#include "p2p/progress.h"

/* Messages are kept elsewhere, so any charge would do. The standard ABI's would refuse buffers sized for MPICH. */
enum { ENTRY_CHARGE = 96 };
_Static_assert(ENTRY_CHARGE <= MPI_BSEND_OVERHEAD, "a buffer that the standard calls large enough must be");

struct send_buffer {
    void *address;
    int64_t size, used;
    struct list entries; /* pending sends and flushes, in order */
};

struct entry {
    struct request request; /* of a flush, which completes when it is the oldest entry */
    struct list link;
    struct send_buffer *buffer;
    struct transfer *send; /* NULL for a flush */
    struct listener listener;
    struct task task;
};

static struct send_buffer *process_buffer;

static void complete_flushes(struct send_buffer *buffer)
{
    list_for_each (entry, &buffer->entries, struct entry, link) {
        if (entry->send)
            return;
        list_unlink(&entry->link);
        request_complete(&entry->request);
    }
}

static bool retire(struct task *task)
{
    struct entry *entry = container_of(task, struct entry, task);
    entry->buffer->used -= entry->send->bytes + ENTRY_CHARGE;
    list_unlink(&entry->link);
    complete_flushes(entry->buffer);
    send_free_copy(entry->send);
    free(entry);
    return true;
}

static void on_sent(struct listener *listener)
{
    progress_add(&container_of(listener, struct entry, listener)->task);
}

static bool has_room(const struct send_buffer *buffer, int64_t bytes)
{
    return buffer->address == MPI_BUFFER_AUTOMATIC || bytes + ENTRY_CHARGE <= buffer->size - buffer->used;
}

static struct send_buffer *buffer_for(const struct comm *comm)
{
    if (comm->send_buffer)
        return comm->send_buffer;
    return comm->session && comm->session->send_buffer ? comm->session->send_buffer : process_buffer;
}

int ferry_bsend(const void *buf, int64_t count, struct type *datatype, int dest, int tag, struct comm *comm)
{
    struct send_buffer *buffer = buffer_for(comm);
    int64_t bytes = count * datatype->size;
    if (comm->is_revoked)
        return failure_explain(MPIX_ERR_REVOKED, comm, NULL);
    if (dest == MPI_PROC_NULL)
        return MPI_SUCCESS;
    if (!buffer)
        return fail(MPI_ERR_BUFFER, "no buffer is attached; call MPI_Buffer_attach first");
    while (!has_room(buffer, bytes) && progress())
        continue;
    if (!has_room(buffer, bytes))
        return fail(MPI_ERR_BUFFER,
                    "the message needs %" PRId64 " bytes of the attached buffer, and %" PRId64 " of its %" PRId64
                    " are free",
                    bytes + ENTRY_CHARGE, buffer->size - buffer->used, buffer->size);
    struct peer *peer = comm_peer(comm, dest);
    if (peer->error)
        return failure_explain(peer->error, comm, peer);
    struct envelope envelope = comm_envelope(comm, LANE_POINT_TO_POINT, comm->rank, tag);
    if (send_in_ring(peer, envelope, cursor_over(buf, count, datatype), bytes))
        return MPI_SUCCESS;
    struct transfer *send = send_copy(peer, envelope, cursor_over(buf, count, datatype), bytes);
    if (!send)
        return fail_for_memory("a copy of the message");
    struct entry *entry = must_allocate(sizeof *entry);
    *entry = (struct entry){.buffer = buffer, .send = send, .listener.on_done = on_sent, .task.run = retire};
    buffer->used += bytes + ENTRY_CHARGE;
    list_append(&buffer->entries, &entry->link);
    request_listen(&send->request, &entry->listener);
    send_start(send, peer, false);
    transfer_hold_helper(send);
    return MPI_SUCCESS;
}

int ferry_ibsend(const void *buf, int64_t count, struct type *datatype, int dest, int tag, struct comm *comm,
                 struct request **request)
{
    int error = ferry_bsend(buf, count, datatype, dest, tag, comm);
    *request = error ? NULL : &request_done;
    return error;
}

static int find_oldest_receiver(const struct request *flush)
{
    const struct entry *oldest = list_first(&((const struct entry *)flush)->buffer->entries, struct entry, link);
    return oldest->send ? oldest->send->peer->process : -1;
}

static const struct request_class flush_class = {.report = request_report_nothing,
                                                 .release = request_free_block,
                                                 .purpose = "its buffered sends to be received",
                                                 .find_blocker = find_oldest_receiver};

static int start_flush(struct send_buffer *buffer, struct request **request)
{
    *request = &request_done;
    if (!buffer || list_is_empty(&buffer->entries))
        return MPI_SUCCESS;
    struct entry *entry = must_allocate(sizeof *entry);
    request_init(&entry->request, &flush_class, NULL);
    entry->buffer = buffer;
    list_append(&buffer->entries, &entry->link);
    *request = &entry->request;
    return MPI_SUCCESS;
}

static int flush(struct send_buffer *buffer)
{
    struct request *request;
    start_flush(buffer, &request);
    return request_wait_and_release(request, MPI_STATUS_IGNORE);
}

static int attach(struct send_buffer **place, void *address, int64_t size)
{
    if (*place)
        return fail(MPI_ERR_BUFFER, "a buffer of %" PRId64 " bytes is attached already", (*place)->size);
    if (address == MPI_BUFFER_AUTOMATIC)
        size = 0;
    if (size < 0 || (size > 0 && !address))
        return fail(size < 0 ? MPI_ERR_ARG : MPI_ERR_BUFFER, "buffer is %p, and size is %" PRId64, address, size);
    *place = must_allocate(sizeof **place);
    **place = (struct send_buffer){address, size, 0, LIST_INIT((*place)->entries)};
    return MPI_SUCCESS;
}

void send_buffer_close(struct send_buffer **place)
{
    struct send_buffer *buffer = *place;
    *place = NULL;
    flush(buffer);
    free(buffer);
}

void process_send_buffer_close(void)
{
    send_buffer_close(&process_buffer);
}

static int detach(struct send_buffer **place, void **address, int64_t *size)
{
    *address = *place ? (*place)->address : NULL;
    *size = *place ? (*place)->size : 0;
    send_buffer_close(place);
    return MPI_SUCCESS;
}

int ferry_buffer_attach(void *buffer, int64_t size)
{
    return attach(&process_buffer, buffer, size);
}

int ferry_buffer_detach(void **buffer_addr, int64_t *size)
{
    return detach(&process_buffer, buffer_addr, size);
}

int ferry_buffer_flush(void)
{
    return flush(process_buffer);
}

int ferry_buffer_iflush(struct request **request)
{
    return start_flush(process_buffer, request);
}

#define BUFFER_FUNCTIONS(family)                                                                \
    int ferry_##family##_attach_buffer(struct family *owner, void *buffer, int64_t size)        \
    {                                                                                           \
        return attach(&owner->send_buffer, buffer, size);                                       \
    }                                                                                           \
    int ferry_##family##_detach_buffer(struct family *owner, void **buffer_addr, int64_t *size) \
    {                                                                                           \
        return detach(&owner->send_buffer, buffer_addr, size);                                  \
    }                                                                                           \
    int ferry_##family##_flush_buffer(struct family *owner)                                     \
    {                                                                                           \
        return flush(owner->send_buffer);                                                       \
    }                                                                                           \
    int ferry_##family##_iflush_buffer(struct family *owner, struct request **request)          \
    {                                                                                           \
        return start_flush(owner->send_buffer, request);                                        \
    }

BUFFER_FUNCTIONS(comm)
BUFFER_FUNCTIONS(session)
