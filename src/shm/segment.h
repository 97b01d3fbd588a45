/* The sparse block of memory that the ranks of a job share on one host. After the notices and a record for
 * each CPU, it has an area for each rank:
 *
 *   struct area | knocks | the rings that the rank reads, one for each writer | its fragments | its shuttles | its
 * board
 *
 * All zeros is a valid state, so a rank may be written to before it has arrived. */
#pragma once
#include "shm/notice.h"

#include <sched.h>
#include <sys/types.h>

enum { FRAGMENT_SPACE = 12 << 20, SHUTTLE_SPACE = 4 << 20, BOARD_SPACE = 256 << 10 };

struct area {
    /* Every sender reads this line, and it changes only when the owner sleeps. */
    _Alignas(FALSE_SHARING_RANGE) _Atomic uint32_t sleep_state;
    _Atomic bool is_closed;    /* the owner has finalized, and reads no more */
    _Atomic uint32_t arrivals; /* in the first area: the ranks that have mapped the segment */
    _Atomic uint8_t crowding;  /* in the first area: the one verdict that all ranks choose algorithms by */
    pid_t pid;
    _Atomic uint64_t pid_namespace; /* its inode, or 0; set after `pid` */
    uint64_t token;                 /* random: names the owner's doorbell, and proves that `pid` means the owner */
    uintptr_t token_address;        /* of a copy in the owner's private memory */

    _Alignas(FALSE_SHARING_RANGE) _Atomic int yielded_cpu; /* one more than the CPU that the owner has lately had to
                                                              share, or 0 */

    /* One bit for each writer whose ring the owner does not watch, and has news in. */
    _Alignas(FALSE_SHARING_RANGE) _Atomic bool has_knocks;
    _Atomic uint64_t knocks[];
};

/* What the ranks that take turns on a CPU have seen of it (p2p/crowding.h). */
struct cpu_turns {
    _Alignas(FALSE_SHARING_RANGE) _Atomic int64_t changed_at;
    _Atomic int64_t long_turn_ended_at;
};

struct segment {
    char *base;
    size_t size;
    int fd; /* stays open, for guests to map */
    int area_count;
    bool is_crowded; /* the ranks outnumber the CPUs that they may use */
    uint32_t ring_slots;
    size_t cpus_at, areas_at, area_size, rings_at, ring_size, fragments_at;
};

INTERNAL struct segment segment;
INTERNAL struct area *own_area;

/* Start-up, before and after the exchange with the launcher. Each explains its failure and returns false.
 * Where the segment cannot be handed to every rank on the host, each of them stands apart (job_stand_apart), with a
 * segment of its own. job_local_rank_of then sends them to the network. */
bool segment_offer(void);
bool segment_attach(void);

static inline struct area *segment_area(int local_rank)
{
    return (struct area *)(segment.base + segment.areas_at + local_rank * segment.area_size);
}

static inline struct notices *segment_notices(int local_rank)
{
    return (struct notices *)segment.base + local_rank;
}

static inline struct cpu_turns *segment_cpu_turns(int cpu)
{
    return (struct cpu_turns *)(segment.base + segment.cpus_at) + (unsigned)cpu % CPU_SETSIZE;
}

static inline struct ring *area_ring(struct area *reader, int writer)
{
    return (struct ring *)((char *)reader + segment.rings_at + writer * segment.ring_size);
}

static inline char *area_fragments(struct area *area)
{
    return (char *)area + segment.fragments_at;
}

static inline char *area_shuttles(struct area *area)
{
    return area_fragments(area) + FRAGMENT_SPACE;
}

/* Where neighbours reduce their data together. */
static inline char *area_board(struct area *area)
{
    return area_shuttles(area) + SHUTTLE_SPACE;
}
