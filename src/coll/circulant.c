/* Allgather and reduce-scatter in ceil(log2 n) rounds and with no byte to spare, for any number of ranks.
 *
 * A rank holds the `span` parts from its own on, around the ring. In a reduce-scatter the span is halved in each round,
 * rounding up, and the far end goes to the rank that it starts at. An allgather is the same, backwards. A range that
 * wraps around travels as two messages, so nothing is ever rotated. */
#include "coll/algorithms.h"

struct ranges {
    int count;
    struct {
        int first, end;
    } items[2];
};

/* The `length` parts that start `offset` after this rank's. */
static struct ranges ranges_at(const struct team *team, int offset, int length)
{
    int first = place_at(team, offset), end = first + length;
    if (end <= team->size)
        return (struct ranges){1, {{first, end}}};
    return (struct ranges){2, {{first, team->size}, {0, end - team->size}}};
}

static void add_transfers(struct schedule *schedule, bool sends, const struct partition *parts, struct ranges ranges,
                          int place)
{
    for (int i = 0; i < ranges.count; i++) {
        struct data data = parts_at(parts, ranges.items[i].first, ranges.items[i].end);
        (sends ? schedule_add_send : schedule_add_receive)(schedule, data.buffer, data.count, data.type, place);
    }
}

void add_doubling_allgather(struct schedule *schedule, const struct partition *parts, int knowing_place)
{
    const struct team *team = &schedule->team;
    int spans[32], rounds = 0;
    for (int span = team->size; span > 1; span = (span + 1) / 2)
        spans[rounds++] = span;
    while (rounds-- > 0) {
        int held = (spans[rounds] + 1) / 2, gained = spans[rounds] - held;
        if (place_at(team, -held) != knowing_place)
            add_transfers(schedule, true, parts, ranges_at(team, 0, gained), place_at(team, -held));
        if (team->rank != knowing_place)
            add_transfers(schedule, false, parts, ranges_at(team, held, gained), place_at(team, held));
        schedule_fence(schedule);
    }
}

void add_direct_reduce_scatter(struct schedule *schedule, const struct partition *own, struct data result)
{
    const struct team *team = &schedule->team;
    for (int distance = 1; distance < team->size; distance++)
        schedule_send(schedule, part_at(own, place_at(team, distance)), place_at(team, distance));
    add_direct_reduction(schedule, part_at(own, team->rank), result);
}

void add_halving_reduce_scatter(struct schedule *schedule, const struct partition *own, void *work, struct data result)
{
    const struct team *team = &schedule->team;
    if (!schedule->op->commutes) {
        add_direct_reduce_scatter(schedule, own, result);
        return;
    }
    struct partition partial = *own;
    partial.whole.buffer = work;
    const struct partition *source = own;
    for (int span = team->size; span > 1; span = (span + 1) / 2, source = &partial) {
        int kept = (span + 1) / 2, given = span - kept;
        add_transfers(schedule, true, source, ranges_at(team, kept, given), place_at(team, kept));
        struct ranges incoming = ranges_at(team, 0, given);
        for (int i = 0; i < incoming.count; i++) {
            int first = incoming.items[i].first, end = incoming.items[i].end;
            struct data target = kept == 1 ? result : parts_at(&partial, first, end);
            schedule_combine(schedule, &target, parts_at(source, first, end).buffer, false, place_at(team, -kept));
        }
        if (kept > given)
            schedule_copy(schedule, part_at(&partial, place_at(team, given)), part_at(source, place_at(team, given)));
        schedule_fence(schedule);
    }
}
