/* A ring of records, from one writer to one reader.
 *
 * A record is a slot, and as many more as its payload spills into. It never wraps, but runs on into slack behind the
 * ring. Its mark, stored last, follows from its position: the reader polls the very line that brings the message.
 * The reader wipes the start of each line that held payload, so that none is ever taken for a mark. */
#pragma once
#include "base/compiler.h"
#include "base/ordering.h"
#include "base/packet.h"

enum { SLOT_PAYLOAD = 32, RECORDS_PER_RING = 16, LOOK_AHEAD = 4, WRITE_AHEAD = 6 };

enum payload_place { IN_RING, IN_BATON, IN_FRAGMENT, IN_SHUTTLE };

struct slot {
    _Alignas(CACHE_LINE) _Atomic uint32_t mark;
    uint16_t bytes, place; /* To store a bit-field would load the line first, and wait for it. */
    struct packet packet;
    union {
        char payload[SLOT_PAYLOAD];
        struct {
            int64_t offset; /* from the writer's fragments */
            uint8_t class;
            bool is_first;   /* of its message's pieces */
            bool is_distant; /* only the writer measures that */
        } outside;
    };
};

_Static_assert(sizeof(struct slot) == CACHE_LINE, "a small message is one cache line");

struct ring {
    _Alignas(FALSE_SHARING_RANGE) _Atomic uint64_t consumed; /* the reader's position, told in batches */
    _Alignas(FALSE_SHARING_RANGE) _Atomic bool is_watched;   /* the reader polls this ring, and needs no knock */
    _Atomic uint32_t permit;                                 /* shm/cross_memory.h */
    _Alignas(FALSE_SHARING_RANGE) struct slot baton;         /* shm/baton.h */
    _Alignas(FALSE_SHARING_RANGE) struct slot slots[];
};

struct ring_writer {
    struct ring *ring;
    uint64_t next;
    uint64_t limit; /* records may end here */
    uint32_t mask;
    bool is_distant;        /* the reader's core shares no cache with this one's */
    bool is_payload_polled; /* the next record is likely an answer, after which the reader does ring_poll_payload */
};

struct ring_reader {
    struct ring *ring;
    uint64_t next, told;
    uint32_t mask;
    uint32_t expected_lines; /* of payload after the slot, for a record at `expected_at` */
    uint64_t expected_at;
};

static inline int64_t ring_largest_payload(uint32_t slots)
{
    return (int64_t)slots / RECORDS_PER_RING * CACHE_LINE;
}

static inline uint32_t ring_slots_needed(int64_t bytes)
{
    return bytes <= SLOT_PAYLOAD ? 1 : 1 + (uint32_t)(bytes + CACHE_LINE - 1 - SLOT_PAYLOAD) / CACHE_LINE;
}

static inline size_t ring_size(uint32_t slots)
{
    return sizeof(struct ring) + (size_t)slots * CACHE_LINE + ring_largest_payload(slots);
}

ALWAYS_INLINE void slot_set_packet(struct slot *slot, struct packet_words packet)
{
    slot->packet.words[0] = packet.first;
    slot->packet.words[1] = packet.second;
    slot->packet.last_word = packet.last;
}

static inline char *slot_payload(const struct slot *slot)
{
    return (char *)slot + offsetof(struct slot, payload);
}

/* Returns the reader's position. */
static inline uint64_t ring_reload_credits(struct ring_writer *writer)
{
    uint64_t consumed = load_acquire(&writer->ring->consumed);
    writer->limit = consumed + writer->mask + 1;
    return consumed;
}

static inline bool ring_has_room(const struct ring_writer *writer, uint32_t slots)
{
    return writer->next + slots <= writer->limit;
}

static inline struct slot *ring_next_slot(const struct ring_writer *writer)
{
    return &writer->ring->slots[writer->next & writer->mask];
}

static inline uint32_t mark_at(uint64_t position)
{
    return (uint32_t)position << 2 | 1;
}

static inline void ring_prefetch_records(const struct ring_writer *writer, uint32_t slots)
{
    for (uint32_t i = 1; i <= slots; i++)
        prefetch_for_writing(&writer->ring->slots[(writer->next + i) & writer->mask]);
    for (uint32_t i = 1; writer->is_distant && i <= slots; i++)
        prefetch_for_writing(&writer->ring->slots[(writer->next + LOOK_AHEAD * slots + i) & writer->mask]);
}

ALWAYS_INLINE void ring_publish(struct ring_writer *writer, struct slot *slot, uint32_t slots)
{
    uint64_t position = writer->next;
    store_release(&slot->mark, mark_at(position));
    writer->next = position + slots;
    /* Stores leave in order, so each would wait in turn for the reader to give up its line. Ask now for the lines of
     * a short record to come, but not for the next slot, which the reader is polling. */
    if (likely(slots == 1))
        prefetch_for_writing(&writer->ring->slots[(writer->next + WRITE_AHEAD) & writer->mask]);
    else if (writer->is_payload_polled)
        writer->is_payload_polled = false;
    else if (slots <= RECORDS_PER_RING + 1)
        ring_prefetch_records(writer, slots);
}

/* A line that the reader has written to also comes back to the writer faster than one that they share. */
static inline void wipe_lines(const void *first, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        store_relaxed(&((struct slot *)first)[i].mark, 0);
}

/* Returns NULL when the ring is empty. */
static inline const struct slot *ring_peek(const struct ring_reader *reader)
{
    struct slot *slot = &reader->ring->slots[reader->next & reader->mask];
    return load_acquire(&slot->mark) == mark_at(reader->next) ? slot : NULL;
}

/* A short payload's lines then cross together with the mark, and not after it. That pays between distant cores. */
static inline void ring_poll_payload(const struct ring_reader *reader)
{
    for (uint32_t i = 1; unlikely(reader->expected_at == reader->next) && i <= reader->expected_lines; i++)
        __builtin_prefetch(&reader->ring->slots[(reader->next & reader->mask) + i]);
}
