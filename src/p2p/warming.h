/* What an idle core can do for the message that it most likely waits for: fetch lines of the buffer. It takes a few in
 * each round, so that a message which turns out short is not kept waiting. */
#pragma once
#include "p2p/posted.h"

/* Plain bytes are warmed for the nearest cache, which keeps only the start. A type is warmed from its end, since the
 * last piece is the one that is unpacked after the sender has finished. */
enum {
    WARMED_START = 16 * KIB,
    LINES_PER_ROUND = 8,
    WARMED_TYPED_LINES = 2048,
    TYPED_LINES_PER_ROUND = MOST_WARMED_BYTES / CACHE_LINE
};

static inline void warm_oldest_receive(int64_t idle_rounds)
{
    const struct transfer *oldest = list_first(&posted.recent, struct transfer, link);
    if (list_is_empty(&posted.recent) || oldest->bytes <= WARMED_START)
        return;
    struct type *type = oldest->data.type;
    if (type) {
        int64_t step = TYPED_LINES_PER_ROUND * clamp64(type->plan.bytes_per_line, 1, CACHE_LINE);
        if (idle_rounds < WARMED_TYPED_LINES / TYPED_LINES_PER_ROUND && (idle_rounds + 1) * step <= oldest->bytes)
            type_warm(type, oldest->data.base, oldest->bytes - (idle_rounds + 1) * step, step);
    } else if (idle_rounds < WARMED_START / CACHE_LINE / LINES_PER_ROUND) {
        for (int line = 0; line < LINES_PER_ROUND; line++)
            prefetch_for_writing(oldest->data.base + (idle_rounds * LINES_PER_ROUND + line) * CACHE_LINE);
    }
}
