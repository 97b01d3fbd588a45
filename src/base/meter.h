/* What the profile and MPI_T count. While no tool wants it, the fast paths pay one predictable branch. */
#pragma once
#include "base/clock.h"
#include "base/compiler.h"

enum { SIZE_BINS = 41 };
enum meter_event { EVENT_UNEXPECTED_MESSAGE, EVENT_PEER_OVER_BUDGET, EVENT_COUNT };

INTERNAL struct meter {
    bool is_on;
    uint64_t sizes[SIZE_BINS]; /* messages sent, by the number of bits in their size */
    uint64_t sent_bytes, unexpected_messages;

    /* src/diag/ registers these. */
    void (*on_call_end)(void);
    void (*on_event)(enum meter_event event, int process, int tag, int64_t bytes);
    int (*on_init)(void);
    int (*on_finalize)(void);
} meter;

/* A clock that is cheaper than clock_now, in units of its own. */
static inline int64_t meter_ticks(void)
{
#ifdef __x86_64__
    return (int64_t)__builtin_ia32_rdtsc();
#else
    return clock_now();
#endif
}

static inline void meter_note_event(enum meter_event event, int process, int tag, int64_t bytes)
{
    if (meter.is_on && meter.on_event)
        meter.on_event(event, process, tag, bytes);
}

struct traffic {
    uint64_t messages, bytes;
};

static inline void meter_note_send(struct traffic *traffic, int64_t bytes)
{
    if (likely(!meter.is_on))
        return;
    traffic->messages++;
    traffic->bytes += bytes;
    meter.sent_bytes += bytes;
    meter.sizes[bytes ? min64(64 - __builtin_clzll(bytes), SIZE_BINS - 1) : 0]++;
}
