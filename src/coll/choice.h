/* Choosing an algorithm, by nothing but what every member of the team knows. */
#pragma once
#include "coll/schedule.h"

/* Those that one collective switches between by size differ in their low two bits, which its tag carries. */
enum algorithm {
    DIRECT,   /* one round: each rank sends to all that need its data */
    TREE,     /* a binomial tree */
    DOUBLING, /* log rounds, in which all ranks exchange at doubling distances */
    HALVING,  /* each rank is in charge of one part, so that none moves more than twice the data */
    CHAIN,    /* segments pass from each rank to the next */
    STAR,     /* two rounds, through one rank */
    PAIRWISE, /* a round for each other rank, which needs no scratch */
    ALGORITHM_COUNT
};

#define CHAIN_SEGMENT (64 * KIB)

/* Puts the low bits of something that follows from the size in the tag. Only the first call counts, and only where all
 * ranks make it, before their first message. */
static inline void schedule_sign(struct schedule *schedule, int64_t choice)
{
    const struct team *team = &schedule->team;
    if (!schedule->has_chosen && !team->members && team->lane == LANE_COLLECTIVE && schedule->tag >= 0)
        schedule->tag |= (int)(choice % 4) << TAG_ALGORITHM_SHIFT;
    schedule->has_chosen = true;
}

/* `bytes` is the size of a rank's block where the collective has blocks, and otherwise of all the data. */
enum algorithm choose_algorithm(struct schedule *schedule, enum coll_kind kind, int64_t bytes);

bool algorithm_is_forced(void);
