#include "p2p/send.h"

#include "base/say.h"
#include "p2p/failure.h"
#include "p2p/outbox.h"
#include "shm/fragment.h"

bool send_without_request(struct peer *peer, struct envelope envelope, char *base, struct type *type, int64_t bytes)
{
    struct cursor data = {base, type};
    if (unlikely(failures.any))
        return false;
    if (!channel_is_open(&peer->channel))
        return peer->link && remote_send_at_once(peer, envelope, data, bytes);
    if ((bytes <= SHORT_PAYLOAD || peer->channel.shuttles[fragment_class_for(bytes)].count == 0) &&
        send_in_ring(peer, envelope, data, bytes))
        return true;
    struct packet packet = {.envelope = envelope, .kind = PACKET_EAGER, .length = bytes};
    static const struct packet more = {.kind = PACKET_MORE};
    outbox_note_exchange(peer);
    if (bytes > EAGER_LIMIT || !may_send_eagerly(peer) ||
        !channel_send_whole(&peer->channel, &packet, &more, &data, bytes))
        return false;
    note_eager_send(peer, bytes);
    return true;
}

static void prepare(struct transfer *send, struct peer *peer, bool is_synchronous)
{
    send->peer = peer;
    send->stage = STAGE_QUEUED;
    send->is_send = true;
    send->is_synchronous = is_synchronous;
    send->was_offered_spill = false;
}

void send_start(struct transfer *send, struct peer *peer, bool is_synchronous)
{
    prepare(send, peer, is_synchronous);
    outbox_add_send(send);
}

struct transfer *send_copy(struct peer *peer, struct envelope envelope, struct cursor data, int64_t bytes)
{
    char *packed = malloc(max64(bytes, 1));
    struct transfer *copy = packed ? transfer_allocate() : NULL;
    if (!copy) {
        free(packed);
        return NULL;
    }
    data.position = 0;
    cursor_pack(&data, packed, bytes);
    transfer_init(copy, NULL, envelope, cursor_over_bytes(packed), bytes);
    prepare(copy, peer, false);
    copy->was_offered_spill = true;
    return copy;
}

void send_free_copy(struct transfer *copy)
{
    free(copy->data.base);
    transfer_free(copy);
}

void send_and_forget(struct peer *peer, struct envelope envelope, const void *bytes, int64_t count)
{
    if (send_in_ring(peer, envelope, cursor_over_bytes(bytes), count))
        return;
    struct transfer *copy = send_copy(peer, envelope, cursor_over_bytes(bytes), count);
    if (!copy)
        die("out of memory for a message (MPI_ERR_NO_MEM)");
    copy->is_spill = true;
    peer->spilled_bytes += count + MESSAGE_OVERHEAD;
    transfer_hold_helper(copy);
    outbox_add_send(copy);
}

void send_complete(struct transfer *send)
{
    bool is_spill = send->is_spill;
    transfer_complete(send);
    if (is_spill) {
        send->peer->spilled_bytes -= send->bytes + MESSAGE_OVERHEAD;
        send_free_copy(send);
    }
}

static void end_cancelled(struct transfer *send)
{
    send->is_cancelled = true;
    send_complete(send);
}

void send_cancel(struct transfer *send)
{
    if (send->stage == STAGE_QUEUED) {
        list_unlink(&send->link);
        end_cancelled(send);
    } else if (send->stage != STAGE_PUSHING && (send->is_synchronous || send->stage == STAGE_AWAITING)) {
        struct packet packet = {.envelope = send->envelope, .kind = PACKET_CANCEL, .ticket = send->ticket};
        outbox_send_control(send->peer, packet, NULL, 0);
    }
}

/* Both answers end the send, though it may still have data to go. */
static void on_answer(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes)
{
    (void)payload, (void)bytes;
    struct transfer *send = transfer_by_ticket(peer, packet->ticket);
    if (!send)
        return;
    send->is_cancelled = packet->kind == PACKET_CANCELLED;
    if (send->stage == STAGE_SENDING) {
        send->is_synchronous = false;
        return;
    }
    if (send->stage == STAGE_PUSHING)
        list_unlink(&send->link);
    send_complete(send);
}

AT_LOAD void register_handlers(void)
{
    packet_handlers[PACKET_FINISHED] = packet_handlers[PACKET_CANCELLED] = on_answer;
}
