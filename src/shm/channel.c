#include "shm/channel.h"

#include "boot/job.h"
#include "shm/distance.h"
#include "shm/fragment.h"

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
    struct slot *slot = channel_fill_inline(channel, data, bytes);
    slot->packet = *packet;
    channel_publish(channel, slot, ring_slots_needed(bytes));
    return bytes;
}

/* The reader can start only when the first piece is written, so a message of middling size goes in small ones. */
static enum fragment_class class_for(const struct cursor *data, int64_t bytes)
{
    return data->position + bytes > 2 * LARGE_FRAGMENT ? FRAGMENT_LARGE : FRAGMENT_SMALL;
}

/* Sparse data is slow to pack, so it goes in smaller pieces still: those that touch about this many cache lines. */
enum { LINES_PER_PIECE = 512 };

static int64_t piece_limit(const struct cursor *data, const struct fragment *fragment)
{
    if (!data->type || fragment->size > SMALL_FRAGMENT)
        return fragment->size;
    return min64(LINES_PER_PIECE * max64(data->type->plan.bytes_per_line, 4), fragment->size);
}

int64_t channel_send(struct channel *channel, const struct packet *packet, struct cursor *data, int64_t bytes)
{
    if (bytes <= channel->inline_limit)
        return send_inline(channel, packet, data, bytes);
    if (!make_room(channel, 1))
        return -1;
    const struct fragment *fragment = fragment_lend(channel, class_for(data, bytes));
    /* When absent peers hold every fragment, the ring alone keeps this one moving. */
    if (!fragment)
        return channel->lent_bytes > 0 ? -1 : send_inline(channel, packet, data, channel->inline_limit);
    bytes = min64(bytes, piece_limit(data, fragment));
    char *space = area_fragments(own_area) + fragment->offset;
    if (channel->is_distant)
        pack_past_caches(data, space, bytes);
    else
        cursor_pack(data, space, bytes);
    struct slot *slot = ring_next_slot(&channel->writer);
    slot->packet = *packet;
    slot->bytes = bytes;
    slot->place = IN_FRAGMENT;
    slot->fragment = fragment->offset;
    channel_publish(channel, slot, 1);
    return bytes;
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
    if (slot->place == IN_RING) {
        uint32_t slots = ring_slots_needed(slot->bytes);
        wipe_lines(slot + 1, slots - 1);
        channel_consume_slots(channel, slots);
        return;
    }
    channel->reader.next++;
    channel_return_credits(channel);
}
