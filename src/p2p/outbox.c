#include "p2p/outbox.h"

#include "base/clock.h"
#include "base/settings.h"
#include "p2p/credit.h"
#include "p2p/failure.h"
#include "p2p/helper.h"
#include "p2p/progress.h"
#include "p2p/send.h"
#include "p2p/wait.h"

/* A receiver that takes nothing for this long is taken to be outside MPI. */
#define ABSENCE (500 * MICROSECOND)

struct control {
    struct list link;
    struct packet packet;
    int64_t bytes;
    char payload[WHOLE_PAYLOAD];
};

struct list busy_peers = LIST_INIT(busy_peers);

static struct pool controls = {.block_size = sizeof(struct control), .spare_cap = 256};

static void mark_busy(struct peer *peer)
{
    if (!list_is_linked(&peer->in_busy)) {
        list_append(&busy_peers, &peer->in_busy);
        peer->blocked_since = 0;
    }
    wait_rouse_poller();
}

static bool transmit_control(struct peer *peer, struct packet packet, const void *payload, int64_t bytes)
{
    struct cursor data = cursor_over_bytes(payload);
    return peer_transmit(peer, packet, &data, bytes) >= 0;
}

void outbox_send_control(struct peer *peer, struct packet packet, const void *payload, int64_t bytes)
{
    if (unlikely(peer->error) ||
        (likely(list_is_empty(&peer->controls)) && transmit_control(peer, packet, payload, bytes)))
        return;
    struct control *control = pool_take(&controls);
    control->packet = packet;
    control->bytes = bytes;
    copy_bytes(control->payload, payload, bytes);
    list_append(&peer->controls, &control->link);
    helper_hold();
    mark_busy(peer);
}

static void drop_control(struct control *control)
{
    list_unlink(&control->link);
    pool_give(&controls, control);
    helper_drop();
}

static bool pump_controls(struct peer *peer)
{
    bool has_moved = false;
    list_for_each (control, &peer->controls, struct control, link) {
        if (!transmit_control(peer, control->packet, control->payload, control->bytes))
            break;
        drop_control(control);
        has_moved = true;
    }
    return has_moved;
}

/* On a crowded host, two copies beat waiting for the other's turn, as long as what all the ranks send in one round of
 * turns stays in the cache. */
#define CROWD_BYTES_PER_ROUND (5 * MIB)

static struct {
    uint64_t round;
    int64_t bytes;
} long_sends;

static int64_t sent_this_turn(void)
{
    return long_sends.round == load_relaxed(&progress_rounds) ? long_sends.bytes : 0;
}

static void count_long_send(int64_t bytes)
{
    long_sends.bytes = sent_this_turn() + bytes;
    long_sends.round = load_relaxed(&progress_rounds);
}

static bool goes_eagerly(const struct peer *peer, const struct transfer *send)
{
    int64_t bytes = send->bytes;
    if (bytes <= EAGER_LIMIT)
        return peer->credit > 0 || !peer->is_refusing;
    if (bytes > peer->credit)
        return false;
    if (!channel_is_open(&peer->channel))
        return bytes <= (peer->channel.is_exchanging ? NETWORK_EXCHANGE_LIMIT : LONGEST_EAGER) && remote_is_idle(peer);
    if (segment.is_crowded)
        return peer->channel.area != own_area && bytes <= LONGEST_EAGER &&
               sent_this_turn() + bytes <= CROWD_BYTES_PER_ROUND / segment.area_count;
    return bytes <= (peer->channel.is_exchanging ? LARGEST_SENT_AT_ONCE : ANSWER_EAGER_LIMIT) &&
           channel_is_answered_in_kind(&peer->channel, &send->data, bytes);
}

/* The protocol is chosen only now, since credit may have changed while the send waited. */
static bool transmit_first(struct peer *peer, struct transfer *send)
{
    outbox_note_exchange(peer);
    bool is_eager = goes_eagerly(peer, send);
    if (is_eager && peer->credit <= 0) {
        credit_ask(peer);
        return false;
    }
    if (!send->ticket && (!is_eager || send->is_synchronous))
        transfer_take_ticket(send);
    if (!is_eager) {
        send->stage = rendezvous_offer(send) ? STAGE_AWAITING : STAGE_QUEUED;
        return send->stage == STAGE_AWAITING;
    }
    struct packet packet = {.envelope = send->envelope, .kind = PACKET_EAGER, .length = send->bytes};
    packet.ticket = send->is_synchronous ? send->ticket : 0;
    if (peer_transmit(peer, packet, &send->data, send->bytes) < 0)
        return false;
    peer->credit -= send->bytes + MESSAGE_OVERHEAD;
    send->stage = STAGE_SENDING;
    if (send->bytes > EAGER_LIMIT)
        count_long_send(send->bytes);
    return true;
}

/* Returns whether anything went. Takes the send out of the backlog once its envelope and eager data have. */
static bool transmit_oldest(struct peer *peer)
{
    struct transfer *send = list_first(&peer->backlog, struct transfer, link);
    bool has_moved = false;
    if (send->stage == STAGE_QUEUED && !(has_moved = transmit_first(peer, send)))
        return false;
    while (send->stage == STAGE_SENDING && send->data.position < send->bytes) {
        if (peer_transmit(peer, (struct packet){.kind = PACKET_MORE}, &send->data, send->bytes - send->data.position) <
            0)
            return has_moved;
        has_moved = true;
    }
    list_unlink(&send->link);
    if (send->stage == STAGE_SENDING && !send->is_synchronous)
        send_complete(send);
    else
        send->stage = STAGE_AWAITING;
    return true;
}

static bool can_spill(const struct transfer *send)
{
    return !send->is_synchronous && !send->is_spill && send->bytes <= EAGER_LIMIT;
}

/* Lets a small send finish for the user, by putting a copy in its place. */
static bool spill(struct peer *peer, struct transfer *send)
{
    struct transfer *copy = can_spill(send) ? send_copy(peer, send->envelope, send->data, send->bytes) : NULL;
    if (!copy)
        return false;
    copy->data.position = send->data.position;
    copy->stage = send->stage;
    copy->is_spill = true;
    peer->spilled_bytes += send->bytes + MESSAGE_OVERHEAD;
    if (send->stage != STAGE_AWAITING) {
        list_append(&send->link, &copy->link);
        list_unlink(&send->link);
    }
    transfer_pass_ticket(send, copy);
    transfer_hold_helper(copy);
    send_complete(send);
    return true;
}

static void spill_offered(struct transfer *send, void *unused)
{
    (void)unused;
    spill(send->peer, send);
}

static void note_if_refused(struct transfer *send, void *is_found)
{
    *(bool *)is_found |= can_spill(send);
}

bool outbox_has_refused_sends(void)
{
    bool is_found = false;
    transfer_visit_unanswered_sends(note_if_refused, &is_found);
    return is_found;
}

void outbox_finish_refused_sends(void)
{
    transfer_visit_unanswered_sends(spill_offered, NULL);
}

/* Goes back only as far as the last copy, so that a long backlog is not walked again and again. */
static bool spill_if_absent(struct peer *peer)
{
    int64_t now = clock_now();
    if (!peer->blocked_since)
        peer->blocked_since = now;
    if (now - peer->blocked_since < ABSENCE)
        return false;
    bool has_spilled = false;
    for (struct list *link = peer->backlog.previous, *previous; link != &peer->backlog; link = previous) {
        struct transfer *send = container_of(link, struct transfer, link);
        previous = link->previous;
        if (send->was_offered_spill)
            break;
        send->was_offered_spill = true;
        has_spilled |= !peer->is_refusing && peer->spilled_bytes < settings.unexpected_budget && spill(peer, send);
    }
    return has_spilled;
}

void outbox_add_send(struct transfer *send)
{
    struct peer *peer = send->peer;
    meter_note_send(&peer->sent, send->bytes);
    if (unlikely(failures.any) && failure_refuses_send(send))
        return;
    bool is_first = list_is_empty(&peer->backlog);
    list_append(&peer->backlog, &send->link);
    if (is_first && transmit_oldest(peer))
        peer->blocked_since = 0;
    if (!list_is_empty(&peer->backlog))
        mark_busy(peer);
}

void outbox_add_push(struct transfer *send)
{
    send->stage = STAGE_PUSHING;
    list_append(&send->peer->pushes, &send->link);
    mark_busy(send->peer);
}

static bool pump(struct peer *peer)
{
    bool has_moved = pump_controls(peer);
    while (!list_is_empty(&peer->backlog) && transmit_oldest(peer))
        has_moved = true;
    if (!list_is_empty(&peer->pushes))
        has_moved |= rendezvous_push(list_first(&peer->pushes, struct transfer, link));
    if (has_moved)
        peer->blocked_since = 0;
    else if (!list_is_empty(&peer->backlog))
        has_moved = spill_if_absent(peer);
    if (list_is_empty(&peer->controls) && list_is_empty(&peer->backlog) && list_is_empty(&peer->pushes))
        list_remove(&peer->in_busy);
    return has_moved;
}

bool outbox_pump(void)
{
    bool has_moved = false;
    list_for_each (peer, &busy_peers, struct peer, in_busy)
        has_moved |= pump(peer);
    return has_moved;
}

void outbox_abandon(struct peer *peer)
{
    list_for_each (control, &peer->controls, struct control, link)
        drop_control(control);
    list_splice(&peer->backlog, &peer->pushes);
    list_for_each (send, &peer->backlog, struct transfer, link) {
        list_unlink(&send->link);
        transfer_fail(send, peer->error, peer);
    }
    if (list_is_linked(&peer->in_busy))
        list_remove(&peer->in_busy);
}

bool outbox_is_flushed(void)
{
    list_for_each (peer, &busy_peers, struct peer, in_busy)
        if (!peer_is_gone(peer))
            return false;
    return true;
}
