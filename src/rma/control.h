/* The state of one rank's part of a window that its neighbours share. It lies in that rank's heap. Origins that cannot
 * map it send messages, and the rank makes the same changes for them. All zeros is a valid state. */
#pragma once
#include "base/ordering.h"
#include "rma/heap.h"

enum lock_state { UNLOCKED, AWAITS_SHARED, AWAITS_EXCLUSIVE, HOLDS_SHARED, HOLDS_EXCLUSIVE };

/* What concerns one origin. */
struct seat {
    /* Its operations up to this number have been begun, by the target or by the origin itself (rma/origin.h). */
    uint64_t claimed;
    /* The puts and gets up to this one that the target had begun have been done again by the origin. */
    _Atomic uint64_t abandoned;
    bool is_half_served;
    uint8_t lock_state;
    uint32_t lock_attempt; /* tells a grant for this wait from one for the last */
    int32_t next_waiter;
};

struct control {
    /* Held for the length of each accumulate, however it comes, which makes them all atomic. It protects all else here
     * but `is_away` and `regions_version`. It holds the owner's rank plus one, so that it can be taken from the dead.
     * No one waits for anything while holding it. */
    _Alignas(FALSE_SHARING_RANGE) _Atomic uint32_t guard;

    /* The user's lock. These follow from the seats' states, and are rebuilt from them after a death. */
    int32_t shared_holders, waiter_count, first_waiter, last_waiter;
    bool is_held_exclusively;

    /* A dynamic window's struct regions, sorted by address. */
    struct heap_place regions;
    int64_t region_count;

    _Alignas(FALSE_SHARING_RANGE) _Atomic uint64_t regions_version;
    _Atomic bool is_away; /* the application was found computing, and has not polled since */

    _Alignas(FALSE_SHARING_RANGE) struct seat seats[];
};

struct region {
    int64_t address, size;
    struct heap_place place;
};
