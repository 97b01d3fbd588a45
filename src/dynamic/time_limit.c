#include "dynamic/time_limit.h"

#include "base/clock.h"
#include "base/say.h"
#include "base/watch.h"

#include <sys/timerfd.h>
#include <unistd.h>

/* A watch that is removed when it is first ready. */
struct trigger {
    struct watch watch;
    bool has_fired;
};

struct limited_wait {
    struct trigger timer;
    bool (*condition)(void *subject);
    void *subject;
};

static void fire(struct watch *watch, uint32_t events)
{
    (void)events;
    container_of(watch, struct trigger, watch)->has_fired = true;
    watch_remove(watch);
}

static void arm(struct trigger *trigger, int fd, uint32_t events)
{
    *trigger = (struct trigger){{fd, fire}};
    if (!watch_add(&trigger->watch, events))
        die("cannot watch a descriptor: %m");
    wait_rouse_poller();
}

static void disarm(struct trigger *trigger)
{
    if (!trigger->has_fired)
        watch_remove(&trigger->watch);
}

static bool is_over(struct waiter *waiter)
{
    struct limited_wait *wait = waiter->subject;
    return wait->timer.has_fired || wait->condition(wait->subject);
}

bool wait_at_most(double seconds, bool (*condition)(void *subject), void *subject, const char *purpose)
{
    struct limited_wait wait = {.condition = condition, .subject = subject};
    int fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    if (fd < 0)
        die("cannot create a timer: %m");
    /* A time of 0 would stop the timer. */
    timerfd_settime(fd, 0, &(struct itimerspec){.it_value = clock_timespec((int64_t)(seconds * SECOND) + 1)}, NULL);
    arm(&wait.timer, fd, EPOLLIN);
    wait_for(&(struct waiter){WAITER_INIT, .condition = is_over, .subject = &wait, .purpose = purpose,
                              .is_open_ended = true});
    disarm(&wait.timer);
    close(fd);
    return condition(subject);
}

static bool has_fired(void *trigger)
{
    return ((struct trigger *)trigger)->has_fired;
}

bool wait_for_descriptor(double seconds, int fd, uint32_t events, const char *purpose)
{
    struct trigger trigger;
    arm(&trigger, fd, events);
    bool is_ready = wait_at_most(seconds, has_fired, &trigger, purpose);
    disarm(&trigger);
    return is_ready;
}
