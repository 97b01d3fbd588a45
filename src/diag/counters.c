#include "diag/counters.h"

#include "base/meter.h"
#include "base/thread.h"
#include "diag/tool/events.h"
#include "net/net.h"
#include "p2p/credit.h"

struct call_cost call_costs[CALL_COUNT];

static int64_t first_ticks, first_time;

const char *call_name(int index)
{
    /* Rows of characters, and not pointers, which the loader would have to relocate in every process. */
    static const char names[][sizeof(struct call)] = {
#define MPI_FUNCTION(name) #name,
#include "generated/functions.def"
    };
    return names[index];
}

static void on_call_end(void)
{
    /* Counting may have begun in the middle of this call. */
    if (this_thread.entered_at) {
        struct call_cost *cost = &call_costs[this_thread.call->index];
        cost->count++;
        cost->ticks += meter_ticks() - this_thread.entered_at;
    }
    this_thread.entered_at = 0;
    if (unlikely(events_are_waiting))
        events_deliver();
}

void counters_add_user(int change)
{
    static int users;
    users += change;
    meter.is_on = users > 0;
    meter.on_call_end = on_call_end;
    this_thread.entered_at = 0;
    if (!first_time) {
        first_time = clock_now();
        first_ticks = meter_ticks();
    }
}

/* The rate is fixed once it is known well, so that a timer never runs backwards. */
double ticks_to_seconds(uint64_t ticks)
{
    static double seconds_per_tick;
    if (seconds_per_tick == 0 && ticks > 0) {
        while (clock_now() - first_time < 200 * MICROSECOND)
            continue;
        seconds_per_tick = (double)(clock_now() - first_time) / SECOND / (double)(meter_ticks() - first_ticks);
    }
    return (double)ticks * seconds_per_tick;
}

uint64_t counter_value(enum counter counter)
{
    uint64_t sum = 0;
    switch (counter) {
    case COUNTER_CALLS:
    case COUNTER_NANOSECONDS:
        for (int i = 0; i < CALL_COUNT; i++)
            sum += counter == COUNTER_CALLS ? call_costs[i].count : call_costs[i].ticks;
        return counter == COUNTER_CALLS ? sum : (uint64_t)(ticks_to_seconds(sum) * SECOND);
    case COUNTER_SENT_MESSAGES:
        for (int i = 0; i < SIZE_BINS; i++)
            sum += meter.sizes[i];
        return sum;
    case COUNTER_SENT_BYTES:
        return meter.sent_bytes;
    case COUNTER_UNEXPECTED_MESSAGES:
        return meter.unexpected_messages;
    case COUNTER_UNEXPECTED_BYTES:
        return budget.kept_bytes;
    case COUNTER_RESENDS:
        return net.host.counters.resends;
    default:
        return net.host.counters.failovers;
    }
}
