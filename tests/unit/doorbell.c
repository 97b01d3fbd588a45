/* A thread that sleeps beside sockets must hear the doorbell, though another polls them before it has its turn. */
// run: 0
// uses: internals
#include "shm/doorbell.h"

#include "base/clock.h"
#include "base/random.h"
#include "base/watch.h"
#include "check.h"

#include <pthread.h>
#include <sched.h>
#include <sys/eventfd.h>

enum { ROUNDS = 20 };

static void *sleep_until_rung(void *state)
{
    /* It does not take the CPU from the thread that wakes it. */
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
    while (own_area->sleep_state != AWAKE)
        doorbell_sleep(*(uint32_t *)state, 3600 * SECOND);
    return NULL;
}

int main(void)
{
    static struct area area;
    struct watch silent = {.fd = eventfd(0, EFD_CLOEXEC)};
    own_area = &area;
    area.token = random_word();
    CHECK(watch_add(&silent, EPOLLIN));
    for (int round = 0; round < ROUNDS; round++) {
        pthread_t sleeper;
        uint32_t state = doorbell_arm(false);
        CHECK(state == ASLEEP_ON_SOCKETS && pthread_create(&sleeper, NULL, sleep_until_rung, &state) == 0);
        usleep(2000);
        doorbell_ring(&area);
        watch_dispatch();
        pthread_join(sleeper, NULL);
    }
    /* The old rings do not cut the next sleep short. */
    int64_t start = clock_now();
    doorbell_sleep(doorbell_arm(false), 5 * MILLISECOND);
    CHECK(clock_now() - start >= 5 * MILLISECOND);
}
