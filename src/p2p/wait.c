#include "p2p/wait.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/settings.h"
#include "net/net.h"
#include "p2p/crowding.h"
#include "p2p/failure.h"
#include "p2p/outbox.h"
#include "p2p/parking.h"
#include "p2p/progress.h"
#include "p2p/rendezvous.h"
#include "p2p/vigil.h"
#include "p2p/warming.h"

#define SPIN_BESIDE_A_HOG (20 * MICROSECOND)
#define LULL_PERIOD (50 * MILLISECOND)
enum { IDLE_TESTS_BEFORE_YIELD = 16 };

struct waiting waiting = {.parked = LIST_INIT(waiting.parked), .held_back = LIST_INIT(waiting.held_back)};

static bool is_satisfied(struct waiter *waiter)
{
    return likely(!waiter->condition) ? waiter->listener.pending <= 0 : waiter->condition(waiter);
}

void wait_ring_own_doorbell(void)
{
    waiting.is_asleep = false;
    doorbell_ring(own_area);
}

void waiter_on_done(struct listener *listener)
{
    struct waiter *waiter = container_of(listener, struct waiter, listener);
    if (likely(waiter == load_relaxed(&waiting.poller))) {
        progress_has_satisfied = true;
        wait_rouse_poller();
    } else {
        parking_release(waiter);
    }
}

void wait_wake_satisfied(void)
{
    struct waiter *poller = load_relaxed(&waiting.poller);
    if (poller && poller->condition && waiting.is_asleep && is_satisfied(poller))
        wait_ring_own_doorbell();
    list_for_each (waiter, &waiting.parked, struct waiter, link)
        if (waiter->condition && is_satisfied(waiter))
            parking_release(waiter);
}

int64_t wait_sleep_length(int count)
{
    /* Silence and absence are told by the clock, and tasks poll. */
    if (!list_is_empty(&pulling_peers) || progress_has_tasks())
        return 100 * MICROSECOND;
    return count == 0 ? MILLISECOND : count < 4 ? 2 * LULL_PERIOD : SECOND;
}

void wait_sleep_and_release(struct waiter *waiter, int64_t timeout)
{
    if (waiting.on_idle)
        waiting.on_idle();
    uint32_t state = doorbell_arm(!list_is_empty(&busy_peers));
    if (progress() || waiting.wake_count > 0 || (waiter && !list_is_empty(&waiting.held_back)) ||
        (waiter && is_satisfied(waiter))) {
        doorbell_disarm();
        lock_release();
        return;
    }
    if (net.is_open)
        timeout = net_prepare_to_sleep(timeout);
    waiting.is_asleep = true;
    lock_release_for_long();
    doorbell_sleep(state, timeout);
}

bool wait_is_settled(void)
{
    return outbox_is_flushed() && net_is_quiet() && waiting.outside_work == 0;
}

static void note_lull(struct waiter *waiter, int64_t now)
{
    waiting.next_lull = now + LULL_PERIOD;
    vigil_keep(waiter, now);
    waiting.on_lull(waiter, now);
}

static void sleep_as_poller(struct waiter *waiter, int *sleeps)
{
    crowding_note_turn();
    wait_sleep_and_release(waiter, wait_sleep_length(*sleeps));
    crowding_note_turn();
    lock_acquire();
    /* Whoever rang has disarmed the doorbell, so the race with senders starts anew. */
    *sleeps = load_relaxed(&own_area->sleep_state) == AWAKE ? 0 : *sleeps + 1;
    waiting.is_asleep = false;
    doorbell_disarm();
}

/* Returns true when the waiter is satisfied, and false when it has given way to another thread and must park. */
static bool poll(struct waiter *waiter)
{
    int spins = 0, sleeps = 0;
    int64_t idle_since = 0, first_idle = 0;
    for (;;) {
        bool has_moved = progress();
        if (unlikely(waiting.wake_count > 0))
            parking_flush_wakes();
        if (is_satisfied(waiter))
            return true;
        if (has_moved)
            spins = sleeps = 0, idle_since = 0;
        else if (spins < crowding_spins())
            warm_oldest_receive(spins);
        bool holds_others_back = !list_is_empty(&waiting.held_back);
        if (likely(!lock_is_wanted() && !holds_others_back) && (has_moved || spins++ < crowding_spins()))
            continue;
        int64_t now = clock_now();
        idle_since = idle_since ? idle_since : now;
        if (unlikely(now >= waiting.next_lull))
            note_lull(waiter, now);
        first_idle = first_idle ? first_idle : now;
        if (holds_others_back && parking_should_give_way(waiter->is_hurried ? first_idle : 0, now))
            return false;
        if (holds_others_back && !lock_is_wanted() && spins++ < crowding_spins() / 4)
            continue;
        bool avoids_yields = now < crowding_avoid_yields_until;
        int64_t patience = min64(settings.spin_time * MICROSECOND, !avoids_yields       ? INT64_MAX
                                                                   : segment.is_crowded ? 0
                                                                                        : SPIN_BESIDE_A_HOG);
        if (holds_others_back || lock_is_wanted() || (now - idle_since < patience && !avoids_yields))
            crowding_yield();
        else if (now - idle_since >= patience)
            sleep_as_poller(waiter, &sleeps);
    }
}

void wait_for(struct waiter *waiter)
{
    waiter->thread = &this_thread;
    waiting.condition_count += waiter->condition != NULL;
    if (wait_has_company())
        waiter->is_hurried = parking_is_hurried();
    while (!is_satisfied(waiter)) {
        if (likely(!load_relaxed(&waiting.poller))) {
            store_relaxed(&waiting.poller, waiter);
            wait_rouse_poller(); /* Takes the doorbell over from the helper thread. */
            waiter->has_polled = poll(waiter);
            store_relaxed(&waiting.poller, NULL);
            if (likely(waiter->has_polled))
                break;
        }
        parking_park(waiter);
    }
    if (unlikely(waiter->has_lulled))
        waiting.on_lull_end();
    waiting.condition_count -= waiter->condition != NULL;
    if (wait_has_company())
        parking_pass_on(waiter);
}

bool wait_unless_interrupted(struct request *request)
{
    if (request_is_interrupted(request))
        return false;
    struct waiter waiter = {WAITER_INIT, .request = request};
    request_listen(request, &waiter.listener);
    wait_for(&waiter);
    request->listener = NULL;
    return request->state != REQUEST_ACTIVE;
}

void wait_for_active_request(struct request *request)
{
    if (unlikely(!wait_unless_interrupted(request)))
        request_end_interrupted(request);
}

void wait_until(bool (*condition)(struct waiter *waiter), void *subject, const char *purpose)
{
    wait_for(&(struct waiter){WAITER_INIT, .condition = condition, .subject = subject, .purpose = purpose});
}

void wait_poll_for(struct request *request)
{
    static int idle_tests;
    if (unlikely(!own_area) || progress()) {
        idle_tests = 0;
        return;
    }
    int64_t now = clock_roughly_now();
    if (unlikely(now >= waiting.next_lull) && !wait_has_company())
        note_lull(&(struct waiter){.request = request}, now);
    if (++idle_tests >= max64(crowding_spins(), IDLE_TESTS_BEFORE_YIELD)) {
        idle_tests = 0;
        if (waiting.on_idle)
            waiting.on_idle();
        crowding_yield();
    }
}
