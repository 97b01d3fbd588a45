#include "shm/channel.h"

#include "boot/job.h"
#include "shm/distance.h"
#include "shm/shuttle.h"

void channel_open_over(struct channel *channel, struct ring *written, struct ring *read, uint32_t slots)
{
    *channel = (struct channel){
        .writer = {.ring = written, .limit = slots, .mask = slots - 1},
        .reader = {.ring = read, .mask = slots - 1},
        .inline_limit = ring_largest_payload(slots),
    };
}

void channel_open(struct channel *channel, int local_rank)
{
    struct area *area = segment_area(local_rank);
    channel_open_over(channel, area_ring(area, job.local_rank), area_ring(own_area, local_rank), segment.ring_slots);
    channel->area = area;
    channel->fragments = area_fragments(area);
    channel->may_shuttle = area != own_area;
    channel->batons = (struct batons){{&channel->writer.ring->baton}, channel->may_shuttle && !segment.is_crowded};
}

void channel_abandon(struct channel *channel)
{
    store_release(&channel->writer.ring->consumed, channel->writer.next);
}

void channel_knock(struct channel *channel)
{
    struct area *area = channel->area;
    if (!load_relaxed(&channel->writer.ring->is_watched)) {
        area->knocks[job.local_rank / 64] |= (uint64_t)1 << job.local_rank % 64;
        area->has_knocks = true;
    }
    doorbell_ring(area);
}

static bool make_room(struct channel *channel, uint32_t slots)
{
    if (!ring_has_room(&channel->writer, slots))
        distance_reload_credits(channel);
    return ring_has_room(&channel->writer, slots);
}

static int64_t send_inline(struct channel *channel, const struct packet *packet, struct cursor *data, int64_t bytes)
{
    if (!make_room(channel, ring_slots_needed(bytes)))
        return -1;
    channel_send_inline(channel, packet_words_of(packet), data, bytes);
    return bytes;
}

static bool is_sparse(const struct cursor *data)
{
    return data->type && plan_is_sparse(&data->type->plan);
}

/* The reader starts one piece late, and every piece costs it about as much as this many lines. */
enum { LINES_PER_HANDOVER = 50 };
#define LONGEST_PAST_CACHES (64 * KIB)

/* A reader that has messages to catch up on, or one of its own to write, gains nothing from an early start. For any
 * other the two costs are least where they are equal. Sparse data takes its time by the lines that it touches. */
static int64_t piece_limit(const struct channel *channel, const struct cursor *data, int64_t bytes)
{
    int64_t largest = fragment_size(FRAGMENT_LARGE);
    if (channel->is_exchanging || channel->read_at_last_message == channel->reader.next)
        return largest;
    int64_t whole = min64(data->position + bytes, INT32_MAX);
    int64_t density = data->type ? max64(data->type->plan.bytes_per_line, 1) : CACHE_LINE;
    int64_t piece = fragment_size(is_sparse(data) ? FRAGMENT_TINY : FRAGMENT_SMALL);
    while (piece < largest && 2 * piece * piece < LINES_PER_HANDOVER * density * whole)
        piece *= 2;
    return piece;
}

/* A distant reader gets data sooner from memory than from this core's cache, but putting it there keeps the writer
 * busy for longer, which matters when it has a message of its own to read, or sparse data to pack. */
static bool suits_shuttle(const struct channel *channel, const struct cursor *data, int64_t bytes)
{
    return is_sparse(data) || !channel->writer.is_distant || channel->is_exchanging || bytes <= channel->inline_limit ||
           data->position + bytes > LONGEST_PAST_CACHES;
}

struct piece {
    const char *space;
    int64_t bytes;
    enum payload_place place;
    enum fragment_class class;
    bool is_first;
};

ALWAYS_INLINE void publish_piece(struct channel *channel, const struct packet *packet, struct piece piece)
{
    struct slot *slot = ring_next_slot(&channel->writer);
    slot_set_packet(slot, packet_words_of(packet));
    slot->bytes = piece.bytes;
    slot->place = piece.place;
    slot->outside.offset = piece.space - area_fragments(own_area);
    slot->outside.class = piece.class;
    slot->outside.is_first = piece.is_first;
    slot->outside.is_distant = channel->writer.is_distant;
    ring_publish(&channel->writer, slot, 1);
    channel_announce(channel);
}

/* Sends up to `limit` of the message's remaining bytes. */
static bool send_piece(struct channel *channel, const struct packet *packet, struct cursor *data, int64_t remaining,
                       int64_t limit)
{
    if (!make_room(channel, 1))
        return false;
    int64_t bytes = min64(remaining, limit);
    enum fragment_class class = fragment_class_for(min64(data->position + remaining, limit));
    char *space = suits_shuttle(channel, data, remaining) ? shuttle_take(&channel->shuttles[class]) : NULL;
    if (bytes == remaining)
        channel->read_at_last_message = channel->reader.next;
    enum payload_place place = space ? IN_SHUTTLE : IN_FRAGMENT;
    if (!space && bytes <= channel->inline_limit)
        return send_inline(channel, packet, data, bytes) >= 0;
    if (!space) {
        const struct fragment *fragment = fragment_lend(channel, class);
        if (!fragment)
            return false;
        space = area_fragments(own_area) + fragment->offset;
    }

    if (channel->writer.is_distant && place == IN_FRAGMENT)
        pack_past_caches(data, space, bytes);
    else
        cursor_pack(data, space, bytes);
    publish_piece(channel, packet, (struct piece){space, bytes, place, class, data->position == bytes});
    return true;
}

int64_t channel_send(struct channel *channel, const struct packet *packet, struct cursor *data, int64_t bytes)
{
    if (bytes <= SHORT_PAYLOAD)
        return send_inline(channel, packet, data, bytes);
    int64_t limit = piece_limit(channel, data, bytes);
    if (send_piece(channel, packet, data, bytes, limit))
        return min64(bytes, limit);
    /* When absent peers hold every fragment, the ring alone keeps this one moving. */
    return channel->lent_bytes > 0 ? -1 : send_inline(channel, packet, data, min64(bytes, channel->inline_limit));
}

/* Fragments may run out between two pieces, and shuttles in hand cannot. */
static bool can_shuttle_all(struct channel *channel, const struct cursor *data, int64_t bytes, int64_t limit)
{
    int in_hand = channel->shuttles[fragment_class_for(limit)].count;
    return bytes <= in_hand * limit && make_room(channel, in_hand) && suits_shuttle(channel, data, bytes);
}

bool channel_send_whole(struct channel *channel, const struct packet *first, const struct packet *more,
                        struct cursor *data, int64_t bytes)
{
    if (bytes <= SHORT_PAYLOAD)
        return send_inline(channel, first, data, bytes) >= 0;
    int64_t limit = piece_limit(channel, data, bytes);
    if ((bytes > limit && !can_shuttle_all(channel, data, bytes, limit)) ||
        !send_piece(channel, first, data, bytes, limit))
        return false;
    while (data->position < bytes)
        send_piece(channel, more, data, bytes - data->position, limit);
    return true;
}

bool channel_can_send_back(struct channel *channel)
{
    const struct slot *slot = ring_peek(&channel->reader);
    return slot && slot->place == IN_SHUTTLE && !slot->outside.is_distant && make_room(channel, 1);
}

void channel_send_back(struct channel *channel, const struct packet *packet, int64_t bytes)
{
    const struct slot *slot = ring_peek(&channel->reader);
    publish_piece(channel, packet,
                  (struct piece){channel_payload(channel, slot), bytes, IN_SHUTTLE, slot->outside.class});
    channel->has_sent_back = true;
}

bool channel_is_answered_in_kind(const struct channel *channel, const struct cursor *data, int64_t bytes)
{
    return channel->shuttles[fragment_class_for(piece_limit(channel, data, bytes))].count > 0;
}

/* The next record is asked for this long before it is needed. Any sooner, its writer may still want the line. */
#define NOTICE_BYTES KIB

static void unpack(struct cursor *data, const char *payload, int64_t bytes, bool is_distant)
{
    if (data->type)
        type_scatter(data->type, data->base, data->position, payload, bytes);
    else
        copy_long_run(cursor_address(data), payload, bytes, is_distant);
    data->position += bytes;
}

void channel_unpack(const struct channel *channel, struct cursor *data, const char *payload, int64_t bytes,
                    bool is_followed)
{
    const struct ring_reader *reader = &channel->reader;
    const struct slot *slot = channel_is_open(channel) ? ring_peek(reader) : NULL;
    bool is_outside = slot && slot->place >= IN_FRAGMENT, is_distant = is_outside && slot->outside.is_distant;
    /* A distant writer of plain bytes is never ahead in shuttles. */
    if (!is_outside || !is_followed || bytes <= NOTICE_BYTES ||
        (is_distant && slot->place == IN_SHUTTLE && !data->type)) {
        unpack(data, payload, bytes, is_distant);
        return;
    }
    unpack(data, payload, bytes - NOTICE_BYTES, is_distant);
    __builtin_prefetch(&reader->ring->slots[(reader->next + 1) & reader->mask]);
    unpack(data, payload + bytes - NOTICE_BYTES, NOTICE_BYTES, false);
}

void channel_return_credits(struct channel *channel)
{
    struct ring_reader *reader = &channel->reader;
    reader->told = reader->next;
    store_release(&reader->ring->consumed, reader->next);
    compiler_barrier();
    if (unlikely(load_relaxed(&channel->area->sleep_state) & WANTS_ROOM))
        doorbell_wake(channel->area);
}

static void expect_like_record(struct channel *channel, uint32_t slots)
{
    channel->reader.expected_at = channel->reader.next;
    channel->reader.expected_lines = slots - 1;
    channel->writer.is_payload_polled = true;
}

void channel_consume_large(struct channel *channel, const struct slot *slot)
{
    if (slot->place == IN_SHUTTLE) {
        if (!channel->has_sent_back)
            shuttle_keep(&channel->shuttles[slot->outside.class], (char *)channel_payload(channel, slot),
                         !slot->outside.is_first);
        channel->has_sent_back = false;
        channel_consume_slots(channel, 1);
    } else if (slot->place == IN_FRAGMENT) {
        shuttle_note_miss(channel, slot->outside.class);
        channel->reader.next++;
        channel_return_credits(channel);
    } else {
        int64_t bytes = slot->bytes;
        uint32_t slots = ring_slots_needed(bytes);
        if (bytes > SHORT_PAYLOAD)
            shuttle_note_miss(channel, fragment_class_for(bytes));
        wipe_lines(slot + 1, slots - 1);
        channel_consume_slots(channel, slots);
        if (channel->writer.is_distant && bytes <= SHORT_PAYLOAD)
            expect_like_record(channel, slots);
    }
}
