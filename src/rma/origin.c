#include "rma/origin.h"

#include "object/errhandler.h"
#include "object/status.h"
#include "p2p/progress.h"
#include "rma/regions.h"
#include "rma/takeover.h"
#include "rma/waiting.h"
#include "rma/wire.h"
#include "shm/cross_memory.h"
#include "type/serialize.h"

enum { OPERATIONS_PER_ANSWER = 128, MOST_UNDER_WAY = 4096 };

struct access_request {
    struct request request;
    struct win *win; /* a reference */
};

static struct pool operations = {.block_size = sizeof(struct operation), .spare_cap = MOST_UNDER_WAY};
static struct list tended = LIST_INIT(tended);

static int report_request(struct request *request, MPI_Status *status)
{
    struct win *win = ((struct access_request *)request)->win;
    status_set(status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
    if (!request->error)
        return MPI_SUCCESS;
    error_blame(&win->scope);
    return win->error == request->error ? window_take_error(win)
                                        : fail(request->error, "an access to %s failed", window_label(win));
}

static int release_request(struct request *request)
{
    object_release(((struct access_request *)request)->win);
    return plain_request_class.release(request);
}

static const struct request_class access_class = {.report = report_request, .release = release_request};

static COLD int explain_failure(const struct conversation *conversation, const struct access *access, int error)
{
    const struct win *win = conversation->win;
    if (error == MPI_ERR_RMA_RANGE)
        return bad_range(win, conversation->rank, access);
    if (window_rank_failure(win, conversation->rank))
        return fail_for_dead_rank(win, conversation->rank);
    return fail(error, "%" PRId64 " bytes at offset %" PRId64 " of %s on rank %d could not be accessed: %s",
                access->bytes, access->offset, window_label(win), conversation->rank,
                error == MPI_ERR_NO_MEM ? "the target ran out of memory"
                                        : "they, or the origin's, are not valid memory");
}

void operation_finish(struct conversation *conversation, struct operation *operation, int error)
{
    const struct access *access = &operation->access;
    if (unlikely(error)) {
        window_keep_error(conversation->win, explain_failure(conversation, access, error));
        remote_take_back(conversation->peer, access->operand.base, operation->sent);
    }
    if (operation->request) {
        operation->request->error = error;
        request_complete(operation->request);
    }
    if (conversation->unsent == &operation->link)
        conversation->unsent = operation->link.next;
    list_unlink(&operation->link);
    conversation->borrower_count -= operation->borrows_buffers;
    if (--conversation->count == 0)
        list_remove(&conversation->in_window);
    object_release(access->type);
    object_release(access->operand.type);
    object_release(access->result.type);
    pool_give(&operations, operation);
}

/* Sends a packet with the next part of the operand. The operation's own cursor stays at the start, for a takeover. */
static bool transmit_operand(struct peer *peer, struct packet packet, struct operation *operation)
{
    struct cursor data = operation->access.operand;
    data.position = operation->sent;
    if (peer_lend(peer, packet, &data, access_operand_bytes(&operation->access) - operation->sent) < 0)
        return false;
    operation->sent = data.position;
    return true;
}

static bool transmit_request(struct conversation *conversation, struct operation *operation, uint32_t window_id)
{
    const struct access *access = &operation->access;
    union verb verb = verb_of(access->action, access->code, access->element);
    verb.wants_answer = operation->wants_answer;
    verb.has_type = access->type != NULL;
    struct packet packet = {
        .kind = PACKET_RMA_REQUEST, .ticket = window_id, .words = {access->offset, access->bytes}, .length = verb.bits};
    if (!access->type)
        return transmit_operand(conversation->peer, packet, operation);
    struct type_notice notice = {access->count, operation->description_bytes};
    return peer_transmit(conversation->peer, packet, &(struct cursor){.base = (char *)&notice}, sizeof notice) >= 0;
}

/* Returns whether anything went. Control packets go first, since an unlock may be among them. */
static bool transmit(struct conversation *conversation)
{
    struct peer *peer = conversation->peer;
    struct packet more = {.kind = PACKET_RMA_MORE, .ticket = conversation->win->targets[conversation->rank].window_id};
    bool has_moved = false;
    while (conversation->unsent != &conversation->operations && list_is_empty(&peer->controls)) {
        struct operation *operation = container_of(conversation->unsent, struct operation, link);
        int64_t undescribed = operation->description_bytes - operation->description.position;
        if (!operation->number) {
            if (!transmit_request(conversation, operation, more.ticket))
                break;
            operation->number = ++conversation->last_number;
        } else if (undescribed > 0 ? peer_transmit(peer, more, &operation->description, undescribed) < 0
                                   : !transmit_operand(peer, more, operation)) {
            break;
        }
        if (operation->description.position == operation->description_bytes &&
            operation->sent == access_operand_bytes(&operation->access))
            conversation->unsent = operation->link.next;
        has_moved = true;
    }
    return has_moved;
}

static bool needs_tending(const struct conversation *conversation)
{
    return conversation->unsent != &conversation->operations || (conversation->can_attach && conversation->count > 0);
}

static bool tend(struct task *task)
{
    bool has_moved = false;
    list_for_each (conversation, &tended, struct conversation, in_tended) {
        if (transmit(conversation)) {
            conversation->silent_rounds = 0;
            conversation->silent_since = 0;
            has_moved = true;
        } else if (conversation->can_attach && conversation->count > 0) {
            has_moved |= takeover_if_silent(conversation);
        }
        if (!needs_tending(conversation))
            list_remove(&conversation->in_tended);
    }
    if (!list_is_empty(&tended))
        progress_add(task);
    return has_moved;
}

static struct task tender = {.run = tend};

ALWAYS_INLINE struct operation *operation_make(const struct access *access)
{
    struct operation *operation = pool_take(&operations);
    int64_t operand_bytes = access_operand_bytes(access);
    operation->access = *access;
    operation->number = operation->sent = 0;
    operation->description = (struct cursor){0};
    operation->description_bytes = 0;
    operation->request = NULL;
    operation->is_left_to_target = false;
    operation->wants_answer = operation->borrows_buffers =
        action_fetches(access->action) || operand_bytes > OWN_OPERAND_SIZE;
    if (operand_bytes <= OWN_OPERAND_SIZE) {
        cursor_pack(&operation->access.operand, operation->own_operand, operand_bytes);
        operation->access.operand = cursor_over_bytes(operation->own_operand);
    } else if (access->operand.type) {
        object_retain(access->operand.type);
    }
    if (access->result.type)
        object_retain(access->result.type);
    if (access->type)
        object_retain(access->type);
    return operation;
}

/* The first of a burst asks for an answer in case it stays alone, so that its flush takes one round trip. */
static bool is_due_an_answer(const struct conversation *conversation)
{
    return conversation->count == 0 || conversation->last_order % OPERATIONS_PER_ANSWER == 0;
}

static void enqueue(struct conversation *conversation, struct operation *operation)
{
    operation->wants_answer |= is_due_an_answer(conversation);
    operation->order = ++conversation->last_order;
    list_append(&conversation->operations, &operation->link);
    if (!operation->number) {
        if (conversation->unsent == &conversation->operations)
            conversation->unsent = &operation->link;
        transmit(conversation);
    }
    conversation->borrower_count += operation->borrows_buffers;
    if (conversation->count++ == 0) {
        list_append(&conversation->win->busy, &conversation->in_window);
        conversation->silent_rounds = 0;
        conversation->silent_since = 0;
    }
    if (needs_tending(conversation) && !list_is_linked(&conversation->in_tended)) {
        list_append(&tended, &conversation->in_tended);
        progress_add(&tender);
    }
}

static struct conversation *conversation_make(struct win *win, int rank)
{
    struct conversation *conversation = must_allocate(sizeof *conversation);
    conversation->win = win;
    conversation->rank = rank;
    conversation->peer = comm_peer(win->comm, rank);
    struct channel *channel = &conversation->peer->channel;
    conversation->can_attach = win->targets[rank].control && channel_is_open(channel) && cross_memory_works(channel);
    list_init(&conversation->operations);
    conversation->unsent = &conversation->operations;
    return win->targets[rank].conversation = conversation;
}

void conversation_end(struct conversation *conversation, int error)
{
    if (!conversation)
        return;
    list_for_each (operation, &conversation->operations, struct operation, link)
        operation_finish(conversation, operation, error);
}

void conversation_free(struct conversation *conversation)
{
    if (!conversation)
        return;
    conversation_end(conversation, MPI_SUCCESS);
    if (list_is_linked(&conversation->in_tended))
        list_unlink(&conversation->in_tended);
    free(conversation);
}

static bool is_done_up_to_mark(const struct window_wait *wait)
{
    const struct conversation *conversation = wait->win->targets[wait->rank].conversation;
    return conversation->count == 0 ||
           list_first(&conversation->operations, struct operation, link)->order > wait->mark;
}

static int wait_up_to(struct conversation *conversation, uint64_t order)
{
    return window_wait((struct window_wait){conversation->win, conversation->rank, is_done_up_to_mark, order, false,
                                            "to complete one-sided operations"});
}

static void attach_request(struct win *win, struct operation *operation, struct request **request)
{
    struct access_request *made = must_allocate(sizeof *made);
    request_init(&made->request, &access_class, NULL);
    made->win = object_retain(win);
    *request = operation->request = &made->request;
}

int origin_issue(struct win *win, int rank, const struct access *access, bool is_in_bounds, struct request **request)
{
    struct conversation *conversation = win->targets[rank].conversation;
    conversation = likely(conversation) ? conversation : conversation_make(win, rank);
    int error = MPI_SUCCESS;
    if (conversation->can_attach && !window_rank_failure(win, rank) && is_in_bounds &&
        takeover_preempts(conversation, access, &error))
        return error ? explain_failure(conversation, access, error) : MPI_SUCCESS;
    if (unlikely(conversation->count >= MOST_UNDER_WAY))
        error = wait_up_to(conversation, conversation->last_order - MOST_UNDER_WAY / 2);
    if (unlikely(error || window_rank_failure(win, rank)))
        return error ? error : fail_for_dead_rank(win, rank);
    const void *description = NULL;
    int64_t description_bytes = 0;
    if (access->type && (error = type_serialize(access->type, &description, &description_bytes)))
        return error;
    struct operation *operation = operation_make(access);
    operation->description.base = (char *)description;
    operation->description_bytes = description_bytes;
    operation->is_left_to_target = !is_in_bounds;
    /* The target may refuse these, so a takeover cannot tell from the seat that they are done. */
    operation->wants_answer |= access->type || !is_in_bounds;
    if (request && operation->borrows_buffers)
        attach_request(win, operation, request);
    enqueue(conversation, operation);
    return MPI_SUCCESS;
}

/* The record is made while the packet is on its way. */
bool origin_issue_small(const struct target *target, union verb verb, int64_t offset, int64_t bytes,
                        const void *operand, void *result)
{
    struct conversation *conversation = target->conversation;
    if (unlikely(!conversation || bytes == 0 || bytes > OWN_OPERAND_SIZE || !target->control || failures.any) ||
        unlikely(conversation->unsent != &conversation->operations || conversation->count >= MOST_UNDER_WAY) ||
        unlikely(load_relaxed(&target->control->is_away) || !list_is_empty(&conversation->peer->controls)))
        return false;
    verb.wants_answer = is_due_an_answer(conversation);
    struct packet packet = {
        .kind = PACKET_RMA_REQUEST, .ticket = target->window_id, .words = {offset, bytes}, .length = verb.bits};
    if (!wire_send_at_once(&conversation->peer->channel, packet, operand, action_operand_bytes(verb.action, bytes)))
        return false;
    struct operation *operation = operation_make(&(struct access){.action = verb.action,
                                                                  .code = verb.code,
                                                                  .element = type_from_number(verb.element),
                                                                  .offset = offset,
                                                                  .bytes = bytes,
                                                                  .operand.base = (char *)operand,
                                                                  .result.base = result});
    operation->number = ++conversation->last_number;
    enqueue(conversation, operation);
    return true;
}

static bool must_wait(const struct conversation *conversation, enum completion completion)
{
    if (completion == COMPLETE_AT_TARGET)
        return conversation->count > 0;
    return conversation->borrower_count > 0 ||
           (completion == COMPLETE_IN_TRANSIT && conversation->unsent != &conversation->operations);
}

static void ask_for_answer(struct conversation *conversation)
{
    if (!container_of(conversation->operations.previous, struct operation, link)->wants_answer) {
        struct operation *question = operation_make(&(struct access){.action = ACTION_NOTHING, .element = type_byte});
        question->wants_answer = true;
        enqueue(conversation, question);
    }
}

int origin_flush(struct win *win, int rank, enum completion completion)
{
    struct conversation *conversation = win->targets[rank].conversation;
    if (unlikely(window_rank_failure(win, rank))) {
        window_take_error(win);
        return fail_for_dead_rank(win, rank);
    }
    if (!conversation || !must_wait(conversation, completion))
        return MPI_SUCCESS;
    ask_for_answer(conversation);
    return wait_up_to(conversation, conversation->last_order);
}

/* All the questions go out before the first wait. A wait lets other threads change the list, so it is copied. */
int origin_flush_all(struct win *win, enum completion completion)
{
    int few[16], *ranks = few, count = 0, error = MPI_SUCCESS;
    list_for_each (conversation, &win->busy, struct conversation, in_window) {
        if (!must_wait(conversation, completion))
            continue;
        ask_for_answer(conversation);
        if (count == ARRAY_LENGTH(few))
            ranks = memcpy(must_allocate(win->size * sizeof *ranks), few, sizeof few);
        ranks[count++] = conversation->rank;
    }
    for (int i = 0; i < count; i++) {
        int outcome = origin_flush(win, ranks[i], completion);
        error = outcome ? outcome : error;
    }
    if (ranks != few)
        free(ranks);
    return error;
}

/* An answer to an operation that was taken over, or found done, finds nothing here. */
static void on_answer(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes)
{
    int rank;
    struct win *win = wire_window(peer, packet, &rank);
    struct conversation *conversation = likely(win) ? win->targets[rank].conversation : NULL;
    if (unlikely(!conversation))
        return;
    conversation->silent_rounds = 0;
    conversation->silent_since = 0;
    list_for_each (operation, &conversation->operations, struct operation, link) {
        struct access *access = &operation->access;
        if (!operation->number || operation->number > packet->words[0])
            return;
        int error = operation->number == packet->words[0] ? packet->length : MPI_SUCCESS;
        if (action_fetches(access->action) && !error) {
            cursor_unpack(&access->result, payload, min64(bytes, access->bytes - access->result.position));
            if (access->result.position < access->bytes)
                return;
        }
        operation_finish(conversation, operation, error);
    }
    /* No answer follows, and a look at the next slot would cost the flush a cache miss. */
    progress_has_satisfied = true;
}

AT_LOAD void register_handler(void)
{
    packet_handlers[PACKET_RMA_ANSWER] = on_answer;
}
