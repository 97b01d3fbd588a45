/* The figures that the profile and MPI_T both show. */
#pragma once
#include "base/compiler.h"

enum {
#define MPI_FUNCTION(name) CALL_##name,
#include "generated/functions.def"
#undef MPI_FUNCTION
    CALL_COUNT
};

INTERNAL struct call_cost {
    uint64_t count, ticks;
} call_costs[CALL_COUNT];

const char *call_name(int index);

/* Counting is on while it has users. */
void counters_add_user(int change);

double ticks_to_seconds(uint64_t ticks);

enum counter {
    COUNTER_CALLS,
    COUNTER_NANOSECONDS,
    COUNTER_SENT_MESSAGES,
    COUNTER_SENT_BYTES,
    COUNTER_UNEXPECTED_MESSAGES,
    COUNTER_UNEXPECTED_BYTES,
    COUNTER_RESENDS,
    COUNTER_FAILOVERS,
    COUNTER_COUNT
};

uint64_t counter_value(enum counter counter);
