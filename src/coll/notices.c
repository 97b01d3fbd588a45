/* Small blocking collectives of a whole job on one host, through flag slots. A rank that has to wait for long swaps
 * ordinary messages with those that are late, so sleeping, failures and reports need nothing of their own. */
#include "base/clock.h"
#include "base/lock.h"
#include "base/settings.h"
#include "coll/algorithms.h"
#include "coll/run.h"
#include "p2p/shortcut.h"

#include <sched.h>

/* Long enough for another CPU to give each of a few ranks a turn. */
#define PATIENCE (10 * MICROSECOND)

/* Yields only to ranks that have yet to post, since a turn for any other is wasted. */
static void linger(const struct team *team, uint32_t number, int cpu)
{
    int64_t spin_end = 0;
    for (int yields = 0, first_late = 0; list_is_empty(&busy_peers) && !lock_is_wanted();) {
        while (first_late < team->size && notice_find(segment_notices(first_late), number))
            first_late++;
        if (first_late == team->size)
            return;
        bool wants_this_cpu = false;
        for (int place = first_late; place < team->size && !wants_this_cpu; place++)
            wants_this_cpu = !notice_find(segment_notices(place), number) &&
                             load_relaxed(&segment_notices(place)->latest[0].cpu) == cpu;
        if (!wants_this_cpu) {
            int64_t now = clock_now();
            spin_end = spin_end ? spin_end : now + min64(PATIENCE, settings.spin_time * MICROSECOND);
            if (now < spin_end)
                continue;
        }
        if (yields++ == SHORTCUT_YIELDS || clock_now() < crowding_avoid_yields_until)
            return;
        crowding_yield();
    }
}

static void take(struct schedule *schedule, const struct notice *notice, struct data block, int place)
{
    int64_t bytes = data_bytes(block);
    struct cursor cursor = data_cursor(block);
    if (likely(notice->tag == schedule->tag && notice->bytes == bytes))
        cursor_unpack(&cursor, notice->payload, bytes);
    else
        schedule_note_error(schedule,
                            notice->bytes > bytes && notice->tag == schedule->tag ? MPI_ERR_TRUNCATE : MPI_ERR_NOT_SAME,
                            (struct fault){place, notice->tag, notice->bytes, bytes});
}

void add_exchange_by_notices(struct schedule *schedule, struct data own, void *blocks, int64_t stride)
{
    static unsigned turn;
    const struct team *team = &schedule->team;
    uint32_t number = comm_world->collective_counts[true];
    struct notices *notices = segment_notices(team->rank);
    struct notice *notice = &notices->latest[turn++ % 2];
    struct cursor cursor = data_cursor(own);
    int cpu = sched_getcpu();
    cursor_pack(&cursor, notice->payload, data_bytes(own));
    notice->tag = schedule->tag;
    notice->bytes = (int32_t)data_bytes(own);
    store_relaxed(&notice->cpu, cpu);
    uint32_t askers = notice_post(notices, notice, number);
    struct data block = own;
    for (uint32_t left = askers; left; left &= left - 1)
        schedule_send(schedule, own, __builtin_ctz(left));
    linger(team, number, cpu);
    uint32_t late = 0;
    for (int place = 0; place < team->size; place++) {
        if (place == team->rank || askers >> place & 1)
            continue;
        const struct notice *theirs = notice_find_or_ask(segment_notices(place), number, team->rank);
        block.buffer = (void *)((uintptr_t)blocks + place * stride);
        if (likely(theirs)) {
            take(schedule, theirs, block, place);
        } else {
            schedule_send(schedule, own, place);
            late |= 1U << place;
        }
    }
    for (uint32_t left = askers | late; left; left &= left - 1) {
        block.buffer = (void *)((uintptr_t)blocks + __builtin_ctz(left) * stride);
        schedule_receive(schedule, block, __builtin_ctz(left));
    }
    schedule_fence(schedule);
}
