#include "p2p/helper.h"

#include "base/futex.h"
#include "base/lock.h"
#include "base/say.h"
#include "base/settings.h"
#include "p2p/alarm.h"
#include "p2p/progress.h"
#include "p2p/remote.h"
#include "p2p/wait.h"

#include <string.h>

/* Each look interrupts the application, so they thin out while it polls for itself. */
#define SHORTEST_TICK (500 * MICROSECOND)
#define LONGEST_TICK (8 * MILLISECOND)
enum { IDLE_TICKS_BEFORE_LEAVING = 16, POLLS_BEFORE_SLEEP = 64 };

struct helper helper;

static pthread_t thread;
static bool is_started;
static _Atomic uint32_t must_stop;

/* Serves until the application returns, or nothing is held. Returns with the lock released. */
static void serve(void)
{
    for (int sleeps = 0;;) {
        for (int idle = 0; idle < POLLS_BEFORE_SLEEP && !lock_is_wanted() && !must_stop; idle++)
            if (progress())
                idle = sleeps = 0;
        if (lock_is_wanted() || load_relaxed(&helper.holds) == 0 || must_stop) {
            lock_release();
            return;
        }
        uint64_t rounds = load_relaxed(&progress_rounds) + 1;
        wait_sleep_and_release(NULL, wait_sleep_length(sleeps++));
        if (load_relaxed(&progress_rounds) != rounds || !lock_borrow())
            return;
        if (load_relaxed(&waiting.poller)) {
            lock_release();
            return;
        }
        waiting.is_asleep = false;
    }
}

/* Decided under the lock, so that no hold can slip by. */
static void leave_duty(void)
{
    if (!lock_borrow())
        return;
    if (load_relaxed(&helper.holds) == 0 && !must_stop)
        helper.is_on_duty = false;
    lock_release();
    while (!helper.is_on_duty)
        futex_wait(&helper.is_on_duty, false, FOREVER, WITHIN_PROCESS);
}

/* The application may be inside a call that makes no round of progress, and then leave. */
static void flush_gathered(void)
{
    while (load_relaxed(&flush_alarm.is_wanted) && !must_stop) {
        if (lock_borrow()) {
            remote_flush();
            lock_release();
            return;
        }
        clock_sleep(10 * MICROSECOND);
    }
}

static void sleep_for(int64_t tick)
{
    if (flush_alarm.fd < 0) {
        futex_wait(&must_stop, false, tick, WITHIN_PROCESS);
        return;
    }
    for (int64_t end = clock_now() + tick; !must_stop && alarm_sleep(max64(end - clock_now(), 0));)
        flush_gathered();
}

static void *run(void *unused)
{
    this_thread.is_helper = true;
    int64_t tick = SHORTEST_TICK;
    for (int idle_ticks = 0; !must_stop;) {
        uint64_t rounds = load_relaxed(&progress_rounds);
        sleep_for(tick);
        bool is_needed = load_relaxed(&helper.holds) > 0;
        bool is_away = load_relaxed(&progress_rounds) == rounds && !load_relaxed(&waiting.poller);
        idle_ticks = is_needed || !is_away ? 0 : idle_ticks + 1;
        tick = min64(tick * 2, LONGEST_TICK);
        if (is_needed && is_away && lock_borrow()) {
            if (load_relaxed(&waiting.poller))
                lock_release();
            else
                serve();
            tick = SHORTEST_TICK;
        } else if (idle_ticks >= IDLE_TICKS_BEFORE_LEAVING) {
            leave_duty();
            idle_ticks = 0;
            tick = SHORTEST_TICK;
        }
    }
    return unused;
}

void helper_call_to_duty(void)
{
    helper.is_on_duty = true;
    if (is_started) {
        futex_wake(&helper.is_on_duty, WITHIN_PROCESS);
    } else if (settings.helper_thread) {
        int error = thread_start(&thread, "ferry-helper", run, NULL);
        is_started = !error;
        if (error)
            say("cannot start the helper thread (%s), so transfers move only during MPI calls", strerror(error));
    }
}

bool helper_is_running(void)
{
    return is_started;
}

void helper_stop(void)
{
    if (!is_started)
        return;
    must_stop = true;
    helper_call_to_duty();
    futex_wake(&must_stop, WITHIN_PROCESS);
    if (flush_alarm.fd >= 0)
        alarm_set(0, 1);
    wait_ring_own_doorbell();
    lock_release();
    pthread_join(thread, NULL);
    lock_acquire();
    is_started = false;
    must_stop = helper.is_on_duty = false;
}
