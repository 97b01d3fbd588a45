#include "p2p/wait.h"

#include "base/futex.h"
#include "base/lock.h"
#include "base/settings.h"
#include "p2p/outbox.h"
#include "p2p/progress.h"
#include "p2p/rendezvous.h"

#include <sched.h>

enum { SPINS = 512, SPINS_WHEN_SHARING = 8, IDLE_TESTS_BEFORE_YIELD = 16 };

struct waiting waiting = {.parked = LIST_INIT(waiting.parked)};

/* Whether the last yield let something else run. Then whoever this rank waits for may need this very CPU. */
static _Atomic bool cpu_is_shared;

static bool is_satisfied(struct waiter *waiter)
{
    return likely(!waiter->condition) ? waiter->listener.pending <= 0 : waiter->condition(waiter);
}

void wait_ring_own_doorbell(void)
{
    waiting.is_asleep = false;
    doorbell_ring(own_area);
}

/* The waiter cannot return, and so free its word, before it has taken the lock. */
static void unpark(struct waiter *waiter)
{
    if (!load_relaxed(&waiter->is_parked))
        return;
    store_release(&waiter->is_parked, false);
    futex_wake(&waiter->is_parked, WITHIN_PROCESS);
}

void waiter_on_done(struct listener *listener)
{
    struct waiter *waiter = container_of(listener, struct waiter, listener);
    if (likely(waiter == load_relaxed(&waiting.poller))) {
        progress_has_satisfied = true;
        wait_rouse_poller();
    } else {
        unpark(waiter);
    }
}

void wait_wake_satisfied(void)
{
    struct waiter *poller = load_relaxed(&waiting.poller);
    if (poller && poller->condition && waiting.is_asleep && is_satisfied(poller))
        wait_ring_own_doorbell();
    list_for_each (waiter, &waiting.parked, struct waiter, link)
        if (waiter->condition && is_satisfied(waiter))
            unpark(waiter);
}

static void yield(void)
{
    /* A yield that runs nothing else takes about as long as the shortest ever seen. */
    static _Atomic int64_t shortest = MICROSECOND;
    lock_release_for_long();
    int64_t start = clock_now();
    sched_yield();
    int64_t duration = clock_now() - start;
    if (duration < load_relaxed(&shortest))
        store_relaxed(&shortest, duration);
    store_relaxed(&cpu_is_shared, duration > 2 * load_relaxed(&shortest) + MICROSECOND);
    lock_acquire();
}

int64_t wait_sleep_length(int count)
{
    /* Silence and absence are told by the clock, and tasks poll. */
    if (!list_is_empty(&pulling_peers) || progress_has_tasks())
        return 100 * MICROSECOND;
    return count == 0 ? MILLISECOND : count == 1 ? 20 * MILLISECOND : SECOND;
}

void wait_sleep_and_release(struct waiter *waiter, int64_t timeout)
{
    uint32_t state = doorbell_arm(!list_is_empty(&busy_peers));
    if (progress() || (waiter && is_satisfied(waiter))) {
        doorbell_disarm();
        lock_release();
        return;
    }
    waiting.is_asleep = true;
    lock_release_for_long();
    doorbell_sleep(state, timeout);
}

static int spins_allowed(void)
{
    if (segment.is_crowded || settings.spin_time == 0)
        return 0;
    return load_relaxed(&cpu_is_shared) ? SPINS_WHEN_SHARING : SPINS;
}

static void poll_until_satisfied(struct waiter *waiter)
{
    int spins = 0, sleeps = 0;
    int64_t idle_since = 0;
    for (;;) {
        bool has_moved = progress();
        if (is_satisfied(waiter))
            return;
        if (has_moved)
            spins = sleeps = 0, idle_since = 0;
        if (likely(!lock_is_wanted()) && (has_moved || spins++ < spins_allowed()))
            continue;
        int64_t now = clock_now();
        idle_since = idle_since ? idle_since : now;
        if (lock_is_wanted() || now - idle_since < settings.spin_time * MICROSECOND) {
            yield();
            continue;
        }
        wait_sleep_and_release(waiter, wait_sleep_length(sleeps));
        lock_acquire();
        /* Whoever rang has disarmed the doorbell, so the race with senders starts anew. */
        sleeps = load_relaxed(&own_area->sleep_state) == AWAKE ? 0 : sleeps + 1;
        waiting.is_asleep = false;
        doorbell_disarm();
    }
}

static void park(struct waiter *waiter)
{
    store_relaxed(&waiter->is_parked, true);
    list_append(&waiting.parked, &waiter->link);
    lock_release_for_long();
    while (load_acquire(&waiter->is_parked))
        futex_wait(&waiter->is_parked, true, FOREVER, WITHIN_PROCESS);
    lock_acquire();
    list_unlink(&waiter->link);
}

void wait_for(struct waiter *waiter)
{
    waiter->thread = &this_thread;
    waiting.condition_count += waiter->condition != NULL;
    while (!is_satisfied(waiter)) {
        if (unlikely(load_relaxed(&waiting.poller))) {
            park(waiter);
            continue;
        }
        store_relaxed(&waiting.poller, waiter);
        wait_rouse_poller(); /* Takes the doorbell over from the helper thread. */
        poll_until_satisfied(waiter);
        store_relaxed(&waiting.poller, NULL);
    }
    waiting.condition_count -= waiter->condition != NULL;
    /* A woken thread passes the role on in its turn, if it has no use for it. */
    if (unlikely(!list_is_empty(&waiting.parked)) && !load_relaxed(&waiting.poller))
        unpark(list_first(&waiting.parked, struct waiter, link));
}

void wait_for_active_request(struct request *request)
{
    struct waiter waiter = {WAITER_INIT, .request = request};
    request_listen(request, &waiter.listener);
    wait_for(&waiter);
}

void wait_until(bool (*condition)(struct waiter *waiter), void *subject, const char *purpose)
{
    wait_for(&(struct waiter){WAITER_INIT, .condition = condition, .subject = subject, .purpose = purpose});
}

void wait_poll_once(void)
{
    static int idle_tests;
    if (unlikely(!own_area) || progress()) {
        idle_tests = 0;
    } else if (++idle_tests >= (spins_allowed() == SPINS ? SPINS : IDLE_TESTS_BEFORE_YIELD)) {
        idle_tests = 0;
        yield();
    }
}
