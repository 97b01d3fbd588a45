/* Flag slots: each rank posts its part of a small collective in one line, for all the others to read. */
#pragma once
#include "base/compiler.h"
#include "base/ordering.h"

enum { NOTICE_RANKS = 32, NOTICE_PAYLOAD = 48 };

struct notice {
    _Alignas(CACHE_LINE) _Atomic uint32_t number; /* of the collective; stored last */
    int32_t tag, bytes;
    _Atomic int32_t cpu;
    char payload[NOTICE_PAYLOAD];
};

_Static_assert(sizeof(struct notice) == CACHE_LINE, "a notice is one cache line");

struct notices {
    /* Used in turn. A rank that has finished one collective knows that all have read its part of the last. */
    _Alignas(FALSE_SHARING_RANGE) struct notice latest[2];
    /* A collective's number in the high half, and in the low half the ranks that want a message for it. Each notice
     * has its own, since a rank may read one, and ask for the next, before the poster has collected the askers. */
    _Atomic uint64_t askers[2];
};

static inline const struct notice *notice_find(const struct notices *notices, uint32_t number)
{
    for (int i = 0; i < 2; i++)
        if (load_acquire(&notices->latest[i].number) == number)
            return &notices->latest[i];
    return NULL;
}

/* Returns the ranks that have given up waiting for it. */
static inline uint32_t notice_post(struct notices *own, struct notice *notice, uint32_t number)
{
    store_release(&notice->number, number);
    uint64_t askers = atomic_exchange(&own->askers[notice - own->latest], (uint64_t)number << 32);
    return askers >> 32 == number ? (uint32_t)askers : 0;
}

/* Returns the notice, or else NULL once its rank is certain to hear that `asker` has given up. */
static inline const struct notice *notice_find_or_ask(struct notices *theirs, uint32_t number, int asker)
{
    const struct notice *notice;
    /* It will replace the older one. This is wrong only once it has, and then it is found. */
    uint32_t first_age = number - load_acquire(&theirs->latest[0].number);
    _Atomic uint64_t *word = &theirs->askers[number - load_acquire(&theirs->latest[1].number) > first_age];
    uint64_t askers = *word;
    while (!(notice = notice_find(theirs, number))) {
        uint64_t others = askers >> 32 == number ? askers : (uint64_t)number << 32;
        if (atomic_compare_exchange_strong(word, &askers, others | (uint64_t)1 << asker))
            break;
    }
    return notice;
}
