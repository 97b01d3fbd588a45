/* Takes each origin's packets in order, and sends its answers in order, without ever blocking. */
#include "rma/service.h"

#include "p2p/progress.h"
#include "rma/guard.h"
#include "rma/lock_queue.h"
#include "rma/waiting.h"
#include "rma/wire.h"
#include "rma/word.h"

struct answer {
    struct list link;
    struct packet packet;
    struct cursor data; /* holds a reference to its type */
    int64_t bytes;
    void *block;
    bool is_from_window;
    char few[LARGEST_ELEMENT];
};

struct deferred_packet {
    struct list link;
    struct packet packet;
    int64_t bytes;
    char payload[];
};

static struct list backlog = LIST_INIT(backlog);

static void serve(struct client *client, const struct packet *packet, const void *payload, int64_t bytes)
{
    struct win *win = client->win;
    if (likely(packet->kind == PACKET_RMA_REQUEST)) {
        client_read_request(client, packet, payload, bytes);
    } else if (packet->kind == PACKET_RMA_MORE) {
        client_read_more(client, payload, bytes);
    } else if (packet->kind == PACKET_RMA_LOCK) {
        if (window_rank_failure(win, client->rank))
            return;
        enum lock_outcome outcome = lock_queue_enter(win, win->rank, client->rank, packet->words[0], packet->words[1]);
        if (outcome != LOCK_QUEUED)
            lock_queue_announce(win, win->rank, client->rank, packet->words[1], outcome);
    } else if (packet->kind == PACKET_RMA_UNLOCK) {
        lock_queue_leave(win, win->rank, client->rank);
    } else {
        win->awaited_completions--;
    }
}

static bool serve_deferred(struct client *client)
{
    if (list_is_empty(&client->deferred) || !guard_try(client->win, client->win->rank))
        return false;
    list_for_each (deferred, &client->deferred, struct deferred_packet, link) {
        serve(client, &deferred->packet, deferred->payload, deferred->bytes);
        free(deferred);
    }
    list_init(&client->deferred);
    guard_release(own_control(client->win));
    return true;
}

/* Returns whether all of it has gone. The window's own memory is lent, unless it can be detached at any moment. */
static bool transmit(const struct client *client, struct packet packet, struct cursor *data, int64_t bytes,
                     bool is_from_window)
{
    bool lends = is_from_window && !window_is_dynamic(client->win);
    do {
        int64_t left = bytes - data->position;
        if ((lends ? peer_lend(client->peer, packet, data, left) : peer_transmit(client->peer, packet, data, left)) < 0)
            return false;
    } while (data->position < bytes);
    return true;
}

static void answer_free(struct answer *answer)
{
    list_unlink(&answer->link);
    object_release(answer->data.type);
    free(answer->block);
    free(answer);
}

static bool send_answers(struct client *client)
{
    bool has_moved = false;
    list_for_each (answer, &client->answers, struct answer, link) {
        int64_t position = answer->data.position;
        bool is_abandoned =
            answer->is_from_window && answer->packet.words[0] <= load_relaxed(&client_seat(client)->abandoned);
        if (!is_abandoned && !window_rank_failure(client->win, client->rank) &&
            !transmit(client, answer->packet, &answer->data, answer->bytes, answer->is_from_window))
            return has_moved || answer->data.position > position;
        answer_free(answer);
        has_moved = true;
    }
    return has_moved;
}

static bool catch_up(struct task *task)
{
    bool has_moved = false;
    list_for_each (client, &backlog, struct client, in_backlog) {
        has_moved |= send_answers(client);
        has_moved |= serve_deferred(client);
        if (list_is_empty(&client->answers) && list_is_empty(&client->deferred))
            list_remove(&client->in_backlog);
    }
    if (!list_is_empty(&backlog))
        progress_add(task);
    return has_moved;
}

static void fall_behind(struct client *client)
{
    static struct task task = {.run = catch_up};
    if (!list_is_linked(&client->in_backlog))
        list_append(&backlog, &client->in_backlog);
    progress_add(&task);
}

ALWAYS_INLINE struct packet answer_packet(const struct client *client, int error)
{
    uint32_t window_id = client->win->targets[client->rank].window_id;
    return (struct packet){.kind = PACKET_RMA_ANSWER, .ticket = window_id, .words = {client->number}, .length = error};
}

void client_answer(struct client *client, int error, struct cursor data, int64_t bytes, void *block)
{
    struct packet packet = answer_packet(client, error);
    bool is_from_window = bytes > LARGEST_ELEMENT && !block;
    if (likely(list_is_empty(&client->answers)) && transmit(client, packet, &data, bytes, is_from_window)) {
        free(block);
        return;
    }
    struct answer *answer = must_allocate(sizeof *answer);
    *answer = (struct answer){
        .packet = packet, .data = data, .bytes = bytes, .block = block, .is_from_window = is_from_window};
    if (bytes <= LARGEST_ELEMENT) {
        cursor_pack(&data, answer->few, bytes);
        answer->data = cursor_over_bytes(answer->few);
    } else if (data.type) {
        object_retain(data.type);
    }
    list_append(&client->answers, &answer->link);
    fall_behind(client);
}

static bool note_return(struct task *task)
{
    (void)task;
    list_for_each (win, &windows, struct win, in_windows)
        if (win->is_served && load_relaxed(&own_control(win)->is_away))
            store_relaxed(&own_control(win)->is_away, false);
    return false;
}

void service_await_application(void)
{
    static struct task task = {.run = note_return, .needs_application = true};
    progress_add(&task);
}

static struct client *client_make(struct win *win, struct peer *peer, int rank)
{
    struct client *client = must_allocate(sizeof *client);
    client->win = win;
    client->peer = peer;
    client->rank = rank;
    list_init(&client->answers);
    list_init(&client->deferred);
    return win->targets[rank].client = client;
}

void client_free(struct client *client)
{
    if (!client)
        return;
    remote_take_back(client->peer, client->win->base, client->win->attributes.size);
    list_for_each (answer, &client->answers, struct answer, link)
        answer_free(answer);
    list_for_each (deferred, &client->deferred, struct deferred_packet, link)
        free(deferred);
    if (list_is_linked(&client->in_backlog))
        list_unlink(&client->in_backlog);
    object_release(client->known_type);
    free(client->known_description);
    free(client->description.base);
    free(client->fetched);
    free(client);
}

/* Carries out a whole small request that needs no kernel. Returns what to answer with, or NULL for any other. */
ALWAYS_INLINE const void *apply_small(union verb verb, char *place, const char *operand, int64_t bytes, uint64_t *old)
{
    if (verb.action == ACTION_PUT)
        copy_bytes(place, operand, bytes);
    if (verb.action == ACTION_PUT || verb.action == ACTION_GET || verb.action == ACTION_ATOMIC_GET)
        return place;
    const struct type *type = type_from_number(verb.element);
    if (!type || !is_word(type) || type->size != bytes || !is_word_op(verb.code) || verb.action == ACTION_NOTHING)
        return NULL;
    store_word(old,
               verb.action == ACTION_COMPARE_AND_SWAP ? word_swap_if(place, operand, operand + bytes, bytes)
                                                      : word_update(place, verb.code, operand, bytes),
               bytes);
    return old;
}

/* The short way. Returns false, having done nothing, where the general one is needed. */
ALWAYS_INLINE bool serve_small(struct client *client, const struct packet *packet, const char *payload,
                               int64_t payload_bytes)
{
    const struct target *own = &client->win->targets[client->win->rank];
    struct seat *seat = &own->control->seats[client->rank];
    union verb verb = {.bits = packet->length};
    int64_t offset = (int64_t)packet->words[0], bytes = (int64_t)packet->words[1];
    uint64_t old;
    if (packet->kind != PACKET_RMA_REQUEST || verb.has_type || bytes <= 0 || bytes > LARGEST_ELEMENT || offset < 0 ||
        offset > own->size - bytes || payload_bytes != action_operand_bytes(verb.action, bytes) ||
        client->stage != READING_NOTHING || client->number != seat->claimed || load_relaxed(&own->control->is_away))
        return false;
    const void *fetched = apply_small(verb, own->mapped + offset, payload, bytes, &old);
    if (!fetched)
        return false;
    seat->claimed = ++client->number;
    bytes = action_fetches(verb.action) ? bytes : 0;
    if ((bytes > 0 || verb.wants_answer) &&
        (!list_is_empty(&client->answers) ||
         !wire_send_at_once(&client->peer->channel, answer_packet(client, MPI_SUCCESS), fetched, bytes)))
        client_answer(client, MPI_SUCCESS, cursor_over_bytes(fetched), bytes, NULL);
    return true;
}

static void on_packet(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes)
{
    int rank;
    struct win *win = wire_window(peer, packet, &rank);
    if (unlikely(!win))
        return;
    struct client *client =
        likely(win->targets[rank].client) ? win->targets[rank].client : client_make(win, peer, rank);
    if (likely(list_is_empty(&client->deferred) && guard_try(win, win->rank))) {
        if (!serve_small(client, packet, payload, bytes))
            serve(client, packet, payload, bytes);
        guard_release(own_control(win));
        return;
    }
    struct deferred_packet *deferred = must_reallocate(NULL, sizeof *deferred + bytes);
    deferred->packet = *packet;
    deferred->bytes = bytes;
    copy_bytes(deferred->payload, payload, bytes);
    list_append(&client->deferred, &deferred->link);
    fall_behind(client);
}

AT_LOAD void register_handlers(void)
{
    packet_handlers[PACKET_RMA_REQUEST] = packet_handlers[PACKET_RMA_MORE] = packet_handlers[PACKET_RMA_LOCK] =
        packet_handlers[PACKET_RMA_UNLOCK] = packet_handlers[PACKET_RMA_COMPLETE] = on_packet;
}
