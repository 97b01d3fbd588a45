#include "base/lock.h"

#include "base/clock.h"

#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LONGEST_PROBATION = 1024, YIELDS_BEFORE_NAPPING = 64 };

struct lock the_lock;

static pthread_mutex_t mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;

/* Under the mutex. */
static bool bias_allowed;
static const struct thread *last_holder;
static int streak;            /* how often in a row last_holder took the mutex */
static int probation = 1;     /* the streak that earns the favour */
static struct thread *lender; /* the favourite that the helper thread borrowed from */

/* Whether a second application thread has ever come. */
static _Atomic bool is_shared;

static bool membarrier(int command)
{
    return syscall(SYS_membarrier, command, 0, 0) == 0;
}

static void withdraw_favour(void)
{
    store_relaxed(&the_lock.favourite, NULL);
    membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
}

static void evict(struct thread *favourite)
{
    withdraw_favour();
    store_relaxed(&is_shared, true);
    probation = (int)min64(probation * 2L, LONGEST_PROBATION);
    for (int tries = 0; load_acquire(&favourite->inside); tries++) {
        if (tries < YIELDS_BEFORE_NAPPING)
            sched_yield();
        else
            clock_sleep(50 * MICROSECOND);
    }
}

static bool earns_favour(void)
{
    streak = last_holder == &this_thread ? (int)min64(streak + 1, LONGEST_PROBATION) : 1;
    last_holder = &this_thread;
    return bias_allowed && streak >= probation && !this_thread.is_helper && !lock_is_wanted();
}

void lock_acquire_slowly(void)
{
    the_lock.contenders++;
    pthread_mutex_lock(&mutex);
    struct thread *favourite = load_relaxed(&the_lock.favourite);
    if (favourite && favourite != &this_thread)
        evict(favourite);
    the_lock.contenders--;
    if (favourite == &this_thread || earns_favour()) {
        thread_clean_up_at_exit();
        store_relaxed(&this_thread.inside, true);
        store_relaxed(&the_lock.favourite, &this_thread);
        pthread_mutex_unlock(&mutex);
    }
}

void lock_release_slowly(void)
{
    if (lender)
        store_release(&the_lock.favourite, lender);
    lender = NULL;
    pthread_mutex_unlock(&mutex);
}

static void resign(void)
{
    if (load_relaxed(&the_lock.favourite) != &this_thread)
        return;
    store_relaxed(&the_lock.favourite, NULL);
    probation = (int)max64(probation / 2, 1);
    streak = 0;
}

void lock_release_for_long(void)
{
    bool is_favourite = load_relaxed(&this_thread.inside);
    lock_release();
    if (is_favourite && load_relaxed(&is_shared) && pthread_mutex_trylock(&mutex) == 0) {
        resign();
        pthread_mutex_unlock(&mutex);
    }
}

bool lock_borrow(void)
{
    if (pthread_mutex_trylock(&mutex) != 0)
        return false;
    lender = load_relaxed(&the_lock.favourite);
    if (!lender)
        return true;
    if (!load_relaxed(&lender->inside)) {
        withdraw_favour();
        if (!load_acquire(&lender->inside))
            return true;
    }
    lock_release_slowly();
    return false;
}

void lock_allow_bias(void)
{
    /* The caller holds the mutex, because there is no favourite yet. */
    if (!bias_allowed)
        bias_allowed = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

void lock_forget_thread(void)
{
    pthread_mutex_lock(&mutex);
    resign();
    pthread_mutex_unlock(&mutex);
}
