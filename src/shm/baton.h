/* A line that stands in for a ring's next slot, and then belongs to its reader. A pair has two, one from each ring.
 *
 * The reader of a slot polls it while it is empty, so the line crosses twice: to be written, and to be read. A baton is
 * written by the rank that has just read it, often before the other asks for it back. Between distant cores that
 * saves a quarter of the latency. */
#pragma once
#include "shm/ring.h"

/* Both ends poll both batons, so a mark also says whether it is from the writer of the baton's own ring. */
enum { FROM_OTHER_RING = 2 };

struct batons {
    struct slot *in_hand[2];
    int count;
};

/* Now and then the ring gets two whole laps, so that no slot keeps a mark until its position comes round again. */
static inline bool baton_suits(const struct batons *batons, const struct ring_writer *writer)
{
    return batons->count > 0 && writer->is_distant && (writer->next >> 11) % 1024 != 0;
}

ALWAYS_INLINE void baton_publish(struct ring_writer *writer, struct slot *baton)
{
    store_release(&baton->mark, mark_at(writer->next++) | (baton == &writer->ring->baton ? 0 : FROM_OTHER_RING));
}

static inline const struct slot *baton_peek(const struct ring_reader *reader, const struct ring_writer *writer)
{
    uint32_t mark = mark_at(reader->next);
    if (load_acquire(&reader->ring->baton.mark) == mark)
        return &reader->ring->baton;
    return load_acquire(&writer->ring->baton.mark) == (mark | FROM_OTHER_RING) ? &writer->ring->baton : NULL;
}

static inline void baton_keep(struct batons *batons, const struct slot *baton)
{
    wipe_lines(baton, 1);
    batons->in_hand[batons->count++] = (struct slot *)baton;
}
