#include "p2p/crowding.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/settings.h"
#include "p2p/wait.h"
#include "shm/inbox.h"

#include <sched.h>

enum { SPINS = 512, SPINS_WHEN_SHARING = 8, SHARED_YIELDS_BEFORE_MOVING = 4 };
#define TIME_BETWEEN_MOVES (200 * MICROSECOND)
#define LONGEST_TIME_BETWEEN_MOVES (100 * MILLISECOND)

#define LONG_YIELD (700 * MICROSECOND)
enum { AVOIDANCE_PER_LONG_YIELD = 32 };

_Atomic int crowding_spin_limit;
int64_t crowding_avoid_yields_until;

static int own_place; /* among the CPUs that the ranks share */

void crowding_init(int rank_on_host, int ranks_on_host)
{
    segment.is_crowded = ranks_on_host > waiting.cpu_count;
    own_place = (int)((int64_t)rank_on_host * waiting.cpu_count / ranks_on_host);
}

/* Of two ranks on one CPU, only one may leave. */
static bool shares_cpu_with_senior(int cpu)
{
    for (int i = 0; i < inbox.count; i++) {
        const struct area *other = inbox.channels[i]->area;
        if (load_relaxed(&other->yielded_cpu) == cpu + 1 && other->token < own_area->token)
            return true;
    }
    return false;
}

static void move_thread(const cpu_set_t *targets, const cpu_set_t *allowed)
{
    if (sched_setaffinity(0, sizeof *targets, targets) == 0)
        sched_setaffinity(0, sizeof *allowed, allowed);
}

/* Two ranks that yield to each other look cache-hot to the scheduler, which leaves them together for many
 * milliseconds, beside an idle CPU. Where moving does not help, moves become rare. */
static void leave_cpu(int cpu, int64_t now)
{
    static int64_t last_move, pause = TIME_BETWEEN_MOVES;
    cpu_set_t allowed, others;
    if (now - last_move < pause || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    pause = now - last_move < 2 * pause ? min64(2 * pause, LONGEST_TIME_BETWEEN_MOVES) : TIME_BETWEEN_MOVES;
    last_move = now;
    others = allowed;
    CPU_CLR(cpu, &others);
    store_relaxed(&own_area->yielded_cpu, 0);
    move_thread(&others, &allowed);
}

/* Ranks that yield look cache-hot too, so the scheduler leaves them unevenly spread, and the fullest CPU sets the pace
 * of all. A rank that finds itself moved goes back, ever more seldom, since the scheduler may have its reasons. */
static void return_to_own_cpu(int64_t now)
{
    static int64_t next_move, pause = MILLISECOND;
    static int own_cpu = -1;
    cpu_set_t allowed, own;
    if (now < next_move || sched_getcpu() == own_cpu || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    pause = now - next_move < 4 * pause ? min64(2 * pause, SECOND) : MILLISECOND;
    next_move = now + pause;
    /* A rank that is bound cannot tell who shares its CPUs, and one under a quota has more than the job can fill. */
    if (CPU_COUNT(&allowed) != waiting.cpu_count)
        return;
    own_cpu = -1;
    for (int place = own_place; place >= 0;)
        place -= CPU_ISSET(++own_cpu, &allowed) != 0;
    CPU_ZERO(&own);
    CPU_SET(own_cpu, &own);
    move_thread(&own, &allowed);
}

/* One long yield may be an accident. */
static void note_long_yield(int64_t duration, int64_t now)
{
    static int64_t suspicious_until;
    int64_t end = now + min64(duration, 4 * LONG_YIELD) * AVOIDANCE_PER_LONG_YIELD;
    crowding_avoid_yields_until = now < suspicious_until ? end : 0;
    suspicious_until = max64(crowding_avoid_yields_until, now) + 2 * duration + 4 * LONG_YIELD;
}

static void note_yield(int64_t duration, int64_t now)
{
    /* A yield that runs nothing else takes about as long as the shortest ever seen. */
    static int64_t shortest = MICROSECOND;
    static int shared_streak;
    shortest = min64(shortest, duration);
    bool was_shared = duration > 2 * shortest + MICROSECOND / 2;
    int cpu = was_shared ? sched_getcpu() : -1;
    shared_streak = was_shared ? (int)min64(shared_streak + 1, SHARED_YIELDS_BEFORE_MOVING) : 0;
    store_relaxed(&crowding_spin_limit, settings.spin_time == 0 ? 0 : was_shared ? SPINS_WHEN_SHARING : SPINS);
    if (load_relaxed(&own_area->yielded_cpu) != cpu + 1)
        store_relaxed(&own_area->yielded_cpu, cpu + 1);
    if (shared_streak == SHARED_YIELDS_BEFORE_MOVING && cpu >= 0 && shares_cpu_with_senior(cpu))
        leave_cpu(cpu, now);
}

/* Returns when the last long turn on this CPU ended. */
static int64_t note_turn(int64_t now)
{
    struct cpu_turns *turns = segment_cpu_turns(sched_getcpu());
    if (now - load_relaxed(&turns->changed_at) > LONG_YIELD)
        store_relaxed(&turns->long_turn_ended_at, now);
    store_relaxed(&turns->changed_at, now);
    return load_relaxed(&turns->long_turn_ended_at);
}

void crowding_note_turn(void)
{
    note_turn(clock_now());
}

/* Many short turns of the job's own ranks also make a long yield, but nothing is gained by sleeping through those. */
void crowding_yield(void)
{
    lock_release_for_long();
    int64_t start = clock_now();
    note_turn(start);
    sched_yield();
    int64_t end = clock_now(), long_turn_ended_at = note_turn(end);
    lock_acquire();
    if (end - start > LONG_YIELD && long_turn_ended_at > start)
        note_long_yield(end - start, end);
    if (!segment.is_crowded)
        note_yield(end - start, end);
    else
        return_to_own_cpu(end);
}
