#include "p2p/alarm.h"

#include "base/say.h"

#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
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

/* The helper thread shares a CPU with the application, which it must interrupt when it wakes. From Linux 6.12, a
 * thread with a shorter time slice does. Older kernels ignore that field, and favour any thread that has slept. */
static void become_prompt(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {0};
    prctl(PR_SET_TIMERSLACK, MICROSECOND);
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 || attributes.policy != SCHED_OTHER)
        return;
    attributes.runtime = 100 * MICROSECOND;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

bool alarm_sleep(int64_t timeout)
{
    static _Thread_local bool is_prompt;
    if (!is_prompt)
        become_prompt();
    is_prompt = true;
    uint64_t rings;
    struct timespec span = clock_timespec(timeout);
    return ppoll(&(struct pollfd){.fd = flush_alarm.fd, .events = POLLIN}, 1, &span, NULL) > 0 &&
           read(flush_alarm.fd, &rings, sizeof rings) > 0;
}
