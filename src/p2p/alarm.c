#include "p2p/alarm.h"

#include "base/say.h"

#include <poll.h>
#include <sys/timerfd.h>
#include <unistd.h>

struct alarm flush_alarm = {.fd = -1};

bool alarm_open(void)
{
    if (flush_alarm.fd < 0)
        flush_alarm.fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    return flush_alarm.fd >= 0 || explain("cannot make a timer: %m");
}

void alarm_set(int64_t now, int64_t delay)
{
    flush_alarm.due_at = delay ? now + delay : 0;
    timerfd_settime(flush_alarm.fd, 0, &(struct itimerspec){.it_value = clock_timespec(delay)}, NULL);
}

bool alarm_sleep(int64_t timeout)
{
    uint64_t rings;
    struct timespec span = clock_timespec(timeout);
    return ppoll(&(struct pollfd){.fd = flush_alarm.fd, .events = POLLIN}, 1, &span, NULL) > 0 &&
           read(flush_alarm.fd, &rings, sizeof rings) > 0;
}
