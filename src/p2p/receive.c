#include "p2p/receive.h"

#include "p2p/outbox.h"
#include "p2p/rendezvous.h"

static void answer(struct peer *peer, enum packet_kind kind, uint32_t ticket)
{
    if (ticket)
        outbox_send_control(peer, (struct packet){.kind = kind, .ticket = ticket}, NULL, 0);
}

static void match(struct transfer *receive, struct peer *peer, struct envelope envelope, int64_t bytes)
{
    receive->stage = STAGE_FILLING;
    receive->peer = peer;
    receive->envelope = envelope;
    receive->message_bytes = bytes;
    if (unlikely(bytes > receive->bytes))
        receive->request.error = MPI_ERR_TRUNCATE;
}

static bool is_plain(const struct transfer *receive)
{
    return !receive->data.type && !receive->combines;
}

/* The cursor runs on past the end of a buffer that is too short, and nothing is stored there. */
static void fill(struct transfer *receive, const void *payload, int64_t bytes)
{
    int64_t fitting = clamp64(receive->bytes - receive->data.position, 0, bytes);
    if (is_plain(receive) && payload == cursor_address(&receive->data))
        receive->data.position += fitting;
    else if (fitting > 0)
        transfer_store(receive, receive->peer, payload, fitting);
    receive->data.position += bytes - fitting;
    bool is_whole = receive->data.position >= receive->message_bytes;
    if (!is_whole || receive->peer->filling_receive == receive)
        receive->peer->filling_receive = is_whole ? NULL : receive;
    if (is_whole)
        transfer_complete(receive);
}

ALWAYS_INLINE void keep(struct message *message, const void *payload, int64_t bytes)
{
    bytes = min64(bytes, message->bytes - message->arrived);
    copy_payload(message->payload + message->arrived, payload, bytes);
    message->arrived += bytes;
    message->peer->filling_message = message->arrived < message->bytes ? message : NULL;
}

static void discard(struct message *message)
{
    if (message->peer->filling_message == message)
        message->peer->filling_message = NULL;
    message_free(message);
}

void receive_claim(struct transfer *receive, struct message *message)
{
    match(receive, message->peer, message->envelope, message->bytes);
    if (message->peer->error && (message->is_offer || message->arrived < message->bytes)) {
        transfer_fail(receive, message->peer->error, message->peer);
    } else if (message->is_offer) {
        rendezvous_accept(receive, message->ticket, message->address);
    } else {
        answer(message->peer, PACKET_FINISHED, message->ticket);
        fill(receive, message->payload, message->arrived);
    }
    discard(message);
}

void receive_eager_slowly(struct peer *peer, struct transfer *receive, const struct packet *packet, const void *payload,
                          int64_t bytes)
{
    if (!receive && likely(!context_is_retired(packet->envelope.context))) {
        keep(unexpected_add(peer, packet, min64(packet->length, LONGEST_EAGER)), payload, bytes);
        return;
    }
    answer(peer, PACKET_FINISHED, packet->ticket);
    if (receive) {
        match(receive, peer, packet->envelope, packet->length);
        fill(receive, payload, bytes);
    }
}

void *receive_place(struct peer *peer, const struct packet *packet, int64_t bytes)
{
    struct transfer *receive = peer->filling_receive;
    if (!receive && packet->kind == PACKET_EAGER && (receive = posted_take(&packet->envelope))) {
        match(receive, peer, packet->envelope, packet->length);
        peer->filling_receive = receive;
    }
    return receive && is_plain(receive) && bytes <= receive->bytes - receive->data.position
               ? cursor_address(&receive->data)
               : NULL;
}

/* For a packet that receive_place has matched. All others go to receive_eager. */
static void on_eager(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes)
{
    credit_note_arrival(peer, packet->length);
    receive_eager_slowly(peer, peer->filling_receive, packet, payload, bytes);
}

/* With neither a receive nor a message to fill, the message was dropped. */
static void on_more(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes)
{
    (void)packet;
    if (peer->filling_receive)
        fill(peer->filling_receive, payload, bytes);
    else if (peer->filling_message)
        keep(peer->filling_message, payload, bytes);
}

static void on_offer(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes)
{
    struct offer offer = {0};
    memcpy(&offer, payload, min64(bytes, sizeof offer));
    struct transfer *receive = posted_take(&packet->envelope);
    if (receive) {
        match(receive, peer, packet->envelope, offer.bytes);
        rendezvous_accept(receive, packet->ticket, offer.address);
    } else if (context_is_retired(packet->envelope.context)) {
        answer(peer, PACKET_FINISHED, packet->ticket);
    } else {
        struct message *message = unexpected_add(peer, packet, 0);
        message->bytes = offer.bytes;
        message->address = offer.address;
    }
}

/* A message that is not found has been matched, and its sender hears of that instead. */
static void on_cancel(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes)
{
    (void)payload, (void)bytes;
    list_for_each (message, &unexpected_arrivals, struct message, in_arrivals) {
        if (message->peer == peer && message->ticket == packet->ticket &&
            envelope_matches(&packet->envelope, &message->envelope)) {
            unexpected_remove(message);
            discard(message);
            answer(peer, PACKET_CANCELLED, packet->ticket);
            return;
        }
    }
}

void receive_cancel(struct transfer *receive)
{
    if (receive->stage == STAGE_FILLING)
        return;
    posted_remove(receive);
    receive->is_cancelled = true;
    transfer_complete(receive);
}

void receive_retire_context(uint64_t context)
{
    context_retire(context);
    for (int lane = 0; lane < CONTEXT_LANES; lane++) {
        struct envelope anything = {context + lane, MPI_ANY_SOURCE, MPI_ANY_TAG};
        for (struct message *message; (message = unexpected_find(&anything));) {
            answer(message->peer, PACKET_FINISHED, message->ticket);
            unexpected_remove(message);
            discard(message);
        }
    }
}

AT_LOAD void register_handlers(void)
{
    packet_handlers[PACKET_EAGER] = on_eager;
    packet_handlers[PACKET_MORE] = on_more;
    packet_handlers[PACKET_OFFER] = on_offer;
    packet_handlers[PACKET_CANCEL] = on_cancel;
}
