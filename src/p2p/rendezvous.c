#include "p2p/rendezvous.h"

#include "base/clock.h"
#include "base/huge_pages.h"
#include "p2p/failure.h"
#include "p2p/outbox.h"
#include "p2p/wait.h"
#include "shm/cross_memory.h"

#define SILENCE (20 * MICROSECOND)
/* A sender that is to write may first have to finish a read of its own, or to get a CPU. */
#define WRITER_SILENCE (2 * MILLISECOND)
/* In place of a time: to read the clock between two pieces would keep their copies from overlapping. */
#define JUST_HEARD (-1)
#define PULL_PIECE (512 * KIB)
/* The two ends know where they will meet, so nothing is copied twice. */
#define PIECE_OF_A_HALF (2 * MIB)
#define SMALLEST_HALVED (512 * KIB)
/* A rank that also receives takes turns with its rings, and so sends in the shuttle that it has just read. Between
 * distant cores its first turn is twice as long, so that neither end has to wait for the other's piece. */
#define PUSH_BURST (32 * KIB)
#define NETWORK_PUSH_BURST MIB

struct list pulling_peers = LIST_INIT(pulling_peers);
int64_t rendezvous_receives;

bool rendezvous_offer(struct transfer *send)
{
    /* A small send may yet be replaced by a copy. */
    bool is_readable = send->bytes > EAGER_LIMIT && !send->data.type && channel_is_open(&send->peer->channel);
    /* Before the receiver may pin the pages, which would keep them as they are. */
    if (!send->data.type)
        huge_pages_note_traffic(send->data.base, send->bytes);
    struct offer offer = {send->bytes, is_readable ? (uintptr_t)send->data.base : 0};
    struct cursor payload = cursor_over_bytes(&offer);
    struct packet packet = {.envelope = send->envelope, .kind = PACKET_OFFER, .ticket = send->ticket};
    return peer_transmit(send->peer, packet, &payload, sizeof offer) >= 0;
}

static void on_accept(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes)
{
    struct transfer *send = transfer_by_ticket(peer, packet->ticket);
    if (!send || !send->is_send)
        return;
    /* A receiver that could not pull its half accepts a second time. */
    if (send->stage == STAGE_PUSHING)
        list_unlink(&send->link);
    send->other_ticket = (uint32_t)packet->words[0];
    send->end = clamp64((int64_t)packet->words[1], 0, send->bytes);
    struct invitation invitation = {0};
    if (bytes == sizeof invitation && channel_is_open(&peer->channel) && cross_memory_works(&peer->channel))
        memcpy(&invitation, payload, bytes);
    send->remote_address = invitation.address;
    send->permit = (uint32_t)invitation.permit;
    outbox_add_push(send);
}

static struct packet data_packet(const struct transfer *send)
{
    return (struct packet){
        .words = {send->data.position, send->ticket}, .kind = PACKET_DATA, .ticket = send->other_ticket};
}

/* A receiver that pulls can run so far ahead of the pushes that its ticket comes round again. The sender's cannot. */
static struct transfer *receive_for_data(const struct peer *peer, const struct packet *packet)
{
    struct transfer *receive = transfer_by_ticket(peer, packet->ticket);
    return receive && !receive->is_send && receive->other_ticket == packet->words[1] ? receive : NULL;
}

/* The notice is a control packet, so data in fragments may follow only once no control packet waits. */
static void write_piece(struct transfer *send)
{
    int64_t start = send->data.position, bytes = min64(send->end - start, PIECE_OF_A_HALF);
    if (!cross_memory_write_by_permit(&send->peer->channel, send->permit, send->remote_address + start,
                                      cursor_address(&send->data), bytes)) {
        send->remote_address = 0;
        return;
    }
    struct packet notice = data_packet(send);
    notice.length = bytes;
    send->data.position += bytes;
    outbox_send_control(send->peer, notice, NULL, 0);
}

/* The receiver's PACKET_FINISHED frees the buffer, so a link needs no copy of it. */
static bool push_piece(struct transfer *send)
{
    struct packet packet = data_packet(send);
    int64_t left = send->end - send->data.position;
    return peer_lend(send->peer, packet, &send->data, left) >= 0;
}

static int64_t bytes_per_turn(const struct transfer *send)
{
    if (!channel_is_open(&send->peer->channel))
        return NETWORK_PUSH_BURST;
    if (send->end <= LARGEST_SENT_AT_ONCE)
        return send->end;
    return send->data.position == 0 && send->peer->channel.writer.is_distant ? 2 * PUSH_BURST : PUSH_BURST;
}

static void await_if_pushed(struct transfer *send)
{
    if (send->data.position == send->end) {
        list_unlink(&send->link);
        send->stage = STAGE_AWAITING;
    }
}

bool rendezvous_push(struct transfer *send)
{
    if (send->peer->has_swapped) {
        send->peer->has_swapped = false;
        return true;
    }
    int64_t start = send->data.position;
    int64_t stop = min64(send->end, start + bytes_per_turn(send));
    if (send->remote_address)
        write_piece(send);
    while (!send->remote_address && list_is_empty(&send->peer->controls) && send->data.position < stop &&
           push_piece(send))
        continue;
    await_if_pushed(send);
    return send->data.position > start;
}

static bool has_nothing_to_pull(const struct peer *peer)
{
    return list_is_empty(&peer->pulls) && list_is_empty(&peer->awaited_writes);
}

static void stop_pulling(struct transfer *receive)
{
    if (!receive->remote_address)
        return;
    receive->remote_address = 0;
    list_unlink(&receive->link);
    if (has_nothing_to_pull(receive->peer))
        list_remove(&receive->peer->in_pulling);
}

static void release_sender(struct transfer *receive)
{
    struct packet packet = {.kind = PACKET_FINISHED, .ticket = receive->other_ticket};
    if (packet.ticket)
        outbox_send_control(receive->peer, packet, NULL, 0);
    receive->other_ticket = 0;
}

static void finish_if_whole(struct transfer *receive)
{
    if (receive->data.position < receive->end)
        return;
    stop_pulling(receive);
    rendezvous_receives--;
    if (receive->accepted_at)
        route_note(&receive->peer->routes, receive->pull_floor > 0, receive->accepted_at, receive->message_bytes);
    release_sender(receive);
    transfer_complete(receive);
}

static void ask_for_data(struct transfer *receive)
{
    bool is_halved = receive->pull_floor > 0;
    if (!receive->ticket)
        transfer_take_ticket(receive);
    struct packet packet = {.words = {receive->ticket, is_halved ? receive->pull_floor : receive->end},
                            .kind = PACKET_ACCEPT,
                            .ticket = receive->other_ticket};
    struct invitation invitation = {(uintptr_t)receive->data.base,
                                    is_halved ? cross_memory_permit(&receive->peer->channel) : 0};
    outbox_send_control(receive->peer, packet, &invitation, is_halved ? sizeof invitation : 0);
}

static void choose_route(struct transfer *receive)
{
    receive->accepted_at = clock_now();
    if (route_now(&receive->peer->routes) == HALF_EACH)
        receive->pull_floor = receive->end / 2 / CACHE_LINE * CACHE_LINE;
}

/* Such a rank would copy for all its senders, and leave the other CPUs of a crowded host idle. */
static bool is_bottleneck(void)
{
    return rendezvous_receives > 1 && unanswered_sends == 0;
}

void rendezvous_accept(struct transfer *receive, uint32_t sender_ticket, uintptr_t address)
{
    struct peer *peer = receive->peer;
    receive->other_ticket = sender_ticket;
    receive->end = min64(receive->message_bytes, receive->bytes);
    receive->remote_address = 0;
    receive->pull_floor = receive->accepted_at = 0;
    rendezvous_receives++;
    if (receive->end == 0) {
        finish_if_whole(receive);
        return;
    }
    if (!receive->data.type)
        huge_pages_note_traffic(receive->data.base, receive->end);
    if (address && !receive->data.type && !receive->combines && channel_is_open(&peer->channel) &&
        cross_memory_works(&peer->channel)) {
        receive->remote_address = address;
        if (has_nothing_to_pull(peer))
            list_append(&pulling_peers, &peer->in_pulling);
        list_append(&peer->pulls, &receive->link);
        peer->silent_since = 0;
        wait_rouse_poller();
    }
    bool is_long = receive->remote_address && receive->end >= SMALLEST_HALVED && peer->channel.area != own_area;
    if (is_long && !segment.is_crowded)
        choose_route(receive);
    else if (is_long && is_bottleneck() && route_allows_writes)
        receive->pull_floor = receive->end / 8 * 7 / CACHE_LINE * CACHE_LINE;
    else if (receive->remote_address && (segment.is_crowded || peer->channel.area == own_area))
        return; /* With no second core to copy on, one copy beats two. */
    ask_for_data(receive);
}

void *rendezvous_place(const struct peer *peer, const struct packet *packet, int64_t bytes)
{
    const struct transfer *receive = receive_for_data(peer, packet);
    int64_t offset = (int64_t)packet->words[0];
    bool is_plain =
        receive && !receive->data.type && !(receive->combines && receive->combination.operand == receive->data.base);
    return is_plain && offset >= receive->data.position && offset <= receive->end - bytes ? receive->data.base + offset
                                                                                          : NULL;
}

/* Puts the next piece of a push in place of one that has come. Returns false, having done nothing, where there is no
 * such push. A piece that is not the last must end on a cache line, since its receiver may be reducing. */
static bool swap_piece(struct transfer *receive, char *payload, int64_t bytes)
{
    struct peer *peer = receive->peer;
    struct transfer *send = list_first(&peer->pushes, struct transfer, link);
    if (list_is_empty(&peer->pushes) || !list_is_empty(&peer->controls) || send->remote_address || send->data.type ||
        receive->data.type || receive->combines || bytes % CACHE_LINE != 0 ||
        bytes > receive->end - receive->data.position || !channel_is_open(&peer->channel) ||
        !channel_can_send_back(&peer->channel))
        return false;
    struct packet packet = data_packet(send);
    int64_t sent = min64(bytes, send->end - send->data.position);
    copy_through(cursor_address(&receive->data), payload, cursor_address(&send->data), sent);
    receive->data.position += sent;
    send->data.position += sent;
    transfer_store(receive, peer, payload + sent, bytes - sent);
    channel_send_back(&peer->channel, &packet, sent);
    peer->has_swapped = true;
    await_if_pushed(send);
    return true;
}

static void on_data(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes)
{
    struct transfer *receive = receive_for_data(peer, packet);
    peer->silent_since = JUST_HEARD;
    if (!receive || (int64_t)packet->words[0] != receive->data.position)
        return;
    /* The sender need not wait for the last piece to be copied out. */
    if (bytes >= receive->end - receive->data.position && channel_is_open(&peer->channel))
        release_sender(receive);
    if (payload == cursor_address(&receive->data) && !receive->combines)
        receive->data.position += bytes;
    else if (!swap_piece(receive, (char *)payload, bytes))
        transfer_store(receive, peer, payload, min64(bytes, receive->end - receive->data.position));
    receive->data.position += packet->length;
    finish_if_whole(receive);
}

static void pull_piece(struct transfer *receive)
{
    int64_t piece = receive->pull_floor > 0 ? PIECE_OF_A_HALF : PULL_PIECE;
    int64_t start = max64(max64(receive->data.position, receive->pull_floor), receive->end - piece);
    if (cross_memory_read(&receive->peer->channel, receive->data.base + start, receive->remote_address + start,
                          receive->end - start)) {
        receive->end = start;
        if (start == receive->pull_floor) {
            list_unlink(&receive->link);
            list_append(&receive->peer->awaited_writes, &receive->link);
        }
        finish_if_whole(receive);
        return;
    }
    stop_pulling(receive);
    if (!receive->ticket || receive->pull_floor > 0) {
        receive->pull_floor = receive->accepted_at = 0;
        ask_for_data(receive);
    }
}

static void abandon(struct transfer *receive, void *peer)
{
    if (receive->is_send || receive->peer != peer)
        return;
    stop_pulling(receive);
    rendezvous_receives--;
    transfer_fail(receive, receive->peer->error, peer);
}

void rendezvous_abandon(struct peer *peer)
{
    if (channel_is_open(&peer->channel))
        cross_memory_shut_out(&peer->channel);
    list_for_each (receive, &peer->pulls, struct transfer, link)
        abandon(receive, peer);
    transfer_visit_ticketed(abandon, peer);
}

static bool has_been_silent_for(struct peer *peer, int64_t time)
{
    if (peer->silent_since == JUST_HEARD) {
        peer->silent_since = 0;
        return false;
    }
    int64_t now = clock_now();
    if (!peer->silent_since)
        peer->silent_since = now;
    return now - peer->silent_since >= time;
}

static bool take_over_writes(struct peer *peer)
{
    if (!has_been_silent_for(peer, WRITER_SILENCE) || !cross_memory_void_permits(&peer->channel))
        return false;
    list_for_each (receive, &peer->awaited_writes, struct transfer, link)
        receive->pull_floor = receive->accepted_at = 0;
    list_splice(&peer->pulls, &peer->awaited_writes);
    return true;
}

bool rendezvous_pull(void)
{
    bool has_pulled = false;
    list_for_each (peer, &pulling_peers, struct peer, in_pulling) {
        if (list_is_empty(&peer->pulls) && !take_over_writes(peer))
            continue;
        struct transfer *receive = list_first(&peer->pulls, struct transfer, link);
        if (!receive->ticket || receive->pull_floor > 0 || has_been_silent_for(peer, SILENCE)) {
            pull_piece(receive);
            has_pulled = true;
        }
    }
    return has_pulled;
}

AT_LOAD void register_handlers(void)
{
    packet_handlers[PACKET_ACCEPT] = on_accept;
    packet_handlers[PACKET_DATA] = on_data;
}
