#include "p2p/transfer.h"

#include "base/memory.h"
#include "object/error.h"
#include "object/status.h"
#include "p2p/failure.h"
#include "p2p/helper.h"
#include "p2p/receive.h"
#include "p2p/send.h"
#include "shm/distance.h"

/* No cache would keep the start of such a message until its end has come, so the old bytes need not be read in. */
#define SHORTEST_UNCACHED (16 * MIB)

enum { POOL_GROWTH = 32 };

struct transfer *spare_transfers;
int64_t unanswered_sends;

static struct registry tickets;

static void add_spares(void)
{
    /* With pointers only into its middle, valgrind would report a batch as possibly lost. */
    static struct batch {
        struct batch *older;
        struct transfer transfers[POOL_GROWTH];
    } * newest;
    struct batch *batch = must_allocate(sizeof *batch);
    batch->older = newest;
    newest = batch;
    for (int i = POOL_GROWTH - 1; i >= 0; i--) {
        request_init(&batch->transfers[i].request, &transfer_class, NULL);
        transfer_free(&batch->transfers[i]);
    }
}

bool transfer_grow_pool(void)
{
    if (object_make_room(KIND_REQUEST, POOL_GROWTH))
        return false;
    add_spares();
    return true;
}

struct transfer *transfer_must_allocate(void)
{
    if (!spare_transfers)
        add_spares();
    return transfer_take_spare();
}

static void combine(struct transfer *receive, const void *payload, int64_t bytes)
{
    const struct combination *how = &receive->combination;
    const void *operand = how->operand + receive->data.position;
    op_apply(how->op, how->operand_is_left ? operand : payload, how->operand_is_left ? payload : operand,
             cursor_address(&receive->data), bytes / how->type->size, how->type);
    receive->data.position += bytes;
}

void transfer_store_slowly(struct transfer *receive, const struct peer *from, const void *payload, int64_t bytes)
{
    struct cursor *data = &receive->data;
    int64_t whole = min64(receive->message_bytes, receive->bytes);
    if (receive->combines) {
        combine(receive, payload, bytes);
    } else if (whole >= SHORTEST_UNCACHED && !data->type) {
        copy_past_caches(cursor_address(data), payload, bytes);
        data->position += bytes;
    } else {
        channel_unpack(&from->channel, data, payload, bytes, data->position + bytes < whole);
    }
}

void transfer_hold_helper(struct transfer *transfer)
{
    if (!transfer->holds_helper && transfer->request.state == REQUEST_ACTIVE) {
        transfer->holds_helper = true;
        helper_hold();
    }
}

void transfer_take_ticket(struct transfer *transfer)
{
    /* The generation is never 0, and tells a late packet from one for the next holder of the index. */
    static uint32_t generation;
    generation = generation % 255 + 1;
    transfer->ticket = generation << REGISTRY_INDEX_BITS | registry_add(&tickets, transfer);
    unanswered_sends += transfer->is_send;
}

struct transfer *transfer_by_ticket(const struct peer *peer, uint32_t ticket)
{
    struct transfer *transfer = registry_find(&tickets, ticket % REGISTRY_LIMIT);
    return transfer && transfer->ticket == ticket && transfer->peer == peer ? transfer : NULL;
}

void transfer_visit_unanswered_sends(void (*visit)(struct transfer *send, void *argument), void *argument)
{
    for (uint32_t index = 0; index < tickets.size; index++) {
        struct transfer *transfer = tickets.items[index];
        if (transfer && transfer->is_send && transfer->stage == STAGE_AWAITING)
            visit(transfer, argument);
    }
}

void transfer_visit_ticketed(void (*visit)(struct transfer *transfer, void *argument), void *argument)
{
    for (uint32_t index = 0; index < tickets.size; index++)
        if (tickets.items[index])
            visit(tickets.items[index], argument);
}

void transfer_pass_ticket(struct transfer *from, struct transfer *to)
{
    if (from->ticket)
        tickets.items[from->ticket % REGISTRY_LIMIT] = to;
    to->ticket = from->ticket;
    from->ticket = 0;
}

void transfer_settle(struct transfer *transfer)
{
    if (transfer->ticket)
        registry_remove(&tickets, transfer->ticket % REGISTRY_LIMIT);
    unanswered_sends -= transfer->ticket && transfer->is_send;
    if (transfer->holds_helper)
        helper_drop();
    transfer->ticket = 0;
    transfer->holds_helper = false;
}

int transfer_report(struct request *request, MPI_Status *status)
{
    const struct transfer *transfer = (struct transfer *)request;
    const struct envelope *envelope = &transfer->envelope;
    if (transfer->is_send || transfer->is_cancelled) {
        status_set(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
        if (status_is_wanted(status))
            status_set_hidden(status, 0, transfer->is_cancelled);
    } else {
        status_set(status, envelope->source, envelope->tag, min64(transfer->message_bytes, transfer->bytes));
    }
    if (likely(!request->error))
        return MPI_SUCCESS;
    if (request->error != MPI_ERR_TRUNCATE)
        return failure_explain(request->error, request->comm, transfer->peer);
    return fail(request->error,
                "the message from rank %d with tag %d has %" PRId64 " bytes, but count and datatype allow %" PRId64,
                envelope->source, envelope->tag, transfer->message_bytes, transfer->bytes);
}

int transfer_cancel(struct request *request)
{
    struct transfer *transfer = (struct transfer *)request;
    if (request->state == REQUEST_ACTIVE)
        (transfer->is_send ? send_cancel : receive_cancel)(transfer);
    return MPI_SUCCESS;
}

static int release(struct request *request)
{
    transfer_free((struct transfer *)request);
    return MPI_SUCCESS;
}

const struct request_class transfer_class = {.report = transfer_report, .release = release, .cancel = transfer_cancel};
