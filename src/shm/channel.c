#include "shm/channel.h"

#include "boot/job.h"
#include "shm/distance.h"
#include "shm/shuttle.h"

bool channel_reads_from_afar;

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

/* The reader can start only when the first piece is written, so a message of middling size goes in small ones. */
static enum fragment_class class_for(const struct cursor *data, int64_t bytes)
{
    return data->position + bytes > 2 * LARGE_FRAGMENT ? FRAGMENT_LARGE : FRAGMENT_SMALL;
}

/* Sparse data is slow to pack, so it goes in smaller pieces still: those that touch about this many cache lines. */
enum { LINES_PER_PIECE = 512 };

static int64_t piece_limit(const struct cursor *data, enum fragment_class class)
{
    if (!data->type)
        return fragment_size(class);
    /* Each large piece may be as long as all before it. */
    int64_t first = LINES_PER_PIECE * max64(data->type->plan.bytes_per_line, 4);
    return min64(class == FRAGMENT_LARGE ? max64(first, data->position) : first, fragment_size(class));
}

/* A distant reader gets data sooner from memory than from this core's cache, but putting it there keeps the writer
 * busy for longer, which matters when it has a message of its own to read, or sparse data to pack. */
static bool suits_shuttle(const struct channel *channel, const struct cursor *data, int64_t bytes,
                          enum fragment_class class)
{
    return (data->type && plan_is_sparse(&data->type->plan)) || !channel->writer.is_distant || channel->is_exchanging ||
           bytes <= channel->inline_limit || class == FRAGMENT_LARGE;
}

static bool send_piece(struct channel *channel, const struct packet *packet, struct cursor *data, int64_t bytes,
                       enum fragment_class class)
{
    if (!make_room(channel, 1))
        return false;
    char *space = suits_shuttle(channel, data, bytes, class) ? shuttle_take(&channel->shuttles[class]) : NULL;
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
    struct slot *slot = ring_next_slot(&channel->writer);
    slot_set_packet(slot, packet_words_of(packet));
    slot->bytes = bytes;
    slot->place = place;
    slot->outside.offset = space - area_fragments(own_area);
    slot->outside.class = class;
    slot->outside.is_first = data->position == bytes;
    slot->outside.is_distant = channel->writer.is_distant;
    ring_publish(&channel->writer, slot, 1);
    channel_announce(channel);
    return true;
}

int64_t channel_send(struct channel *channel, const struct packet *packet, struct cursor *data, int64_t bytes)
{
    if (bytes <= SHORT_PAYLOAD)
        return send_inline(channel, packet, data, bytes);
    enum fragment_class class = class_for(data, bytes);
    bytes = min64(bytes, piece_limit(data, class));
    if (send_piece(channel, packet, data, bytes, class))
        return bytes;
    /* When absent peers hold every fragment, the ring alone keeps this one moving. */
    return channel->lent_bytes > 0 ? -1 : send_inline(channel, packet, data, min64(bytes, channel->inline_limit));
}

bool channel_send_whole(struct channel *channel, const struct packet *packet, struct cursor *data, int64_t bytes)
{
    if (bytes <= SHORT_PAYLOAD)
        return send_inline(channel, packet, data, bytes) >= 0;
    return bytes <= piece_limit(data, FRAGMENT_SMALL) && send_piece(channel, packet, data, bytes, FRAGMENT_SMALL);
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

void channel_consume_large(struct channel *channel, const struct slot *slot)
{
    if (slot->place == IN_SHUTTLE) {
        shuttle_keep(&channel->shuttles[slot->outside.class], (char *)channel_payload(channel, slot),
                     !slot->outside.is_first);
        channel_consume_slots(channel, 1);
    } else if (slot->place == IN_FRAGMENT) {
        shuttle_note_miss(channel, slot->outside.class);
        channel->reader.next++;
        channel_return_credits(channel);
    } else {
        uint32_t slots = ring_slots_needed(slot->bytes);
        if (slot->bytes > SHORT_PAYLOAD)
            shuttle_note_miss(channel, FRAGMENT_SMALL);
        wipe_lines(slot + 1, slots - 1);
        channel_consume_slots(channel, slots);
    }
}
