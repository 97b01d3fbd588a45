/* What one waiting rank says about itself. It travels between ranks and is read by tools, so it holds no pointers and
 * none of an ABI's constants. */
#pragma once
#include "base/clock.h"
#include "base/compiler.h"

/* Names the memfd in which a rank that has waited for a while keeps a struct state_file. */
#define STATE_FILE_NAME "ferry-state-2"

enum { ANYONE = -1, ANY_TAG = -1, ANOTHER_JOB = -2, MOST_NEEDS = 4, MOST_STRAYS = 3 };

struct need {
    enum { NEEDS_MESSAGE, NEEDS_RECEIVER, NEEDS_COLLECTIVE } kind;
    int rank; /* in the job */
    int tag;
    uint64_t context;
    char comm[48];
};

/* A message that has arrived, and that no receive has matched. */
struct stray {
    int rank, tag;
    uint64_t context;
};

struct rank_state {
    uint64_t job;
    int rank, size, local_size;
    int64_t written_at; /* on the host's clock; 0 while the rank is not waiting */
    int64_t idle_time;
    bool is_polling;
    int thread_count, need_count, stray_count; /* the arrays hold the first few */
    char call[40], purpose[96];
    int blocker;      /* the rank that is in the way of `purpose`, or ANYONE */
    char module[256]; /* the file that made the call, and the address within it */
    uint64_t address;
    struct need needs[MOST_NEEDS];
    struct stray strays[MOST_STRAYS];
};

/* A blocked rank takes its state back when it goes on. One that polls just stops renewing it. */
static inline void state_expire(struct rank_state *state)
{
    if (state->is_polling && clock_now() - state->written_at > 3 * SECOND)
        state->written_at = 0;
}

struct testimony {
    int64_t heard_at; /* on this host's clock */
    struct rank_state state;
};

struct state_file {
    struct rank_state own;
    int64_t asked_at;          /* a tool writes the time here, to have the rank ask those on other hosts */
    struct testimony others[]; /* by rank */
};
