#include "base/watch.h"

#include "base/clock.h"
#include "base/ordering.h"

#include <poll.h>

enum { ROUNDS_BETWEEN_CLOCKS = 32 };
#define TIME_BETWEEN_LOOKS (25 * MICROSECOND)

int watch_count;

static int epoll_fd = -1;
static struct epoll_event ready[32];
static int ready_count;
static _Atomic bool has_slept;

static int control(int operation, struct watch *watch, uint32_t events)
{
    return epoll_ctl(epoll_fd, operation, watch->fd, &(struct epoll_event){.events = events, .data.ptr = watch});
}

bool watch_add(struct watch *watch, uint32_t events)
{
    if (epoll_fd < 0)
        epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    if (epoll_fd < 0 || control(EPOLL_CTL_ADD, watch, events) != 0)
        return false;
    watch_count++;
    return true;
}

void watch_change(struct watch *watch, uint32_t events)
{
    control(EPOLL_CTL_MOD, watch, events);
}

void watch_remove(struct watch *watch)
{
    control(EPOLL_CTL_DEL, watch, 0);
    watch_count--;
    for (int i = 0; i < ready_count; i++)
        if (ready[i].data.ptr == watch)
            ready[i].data.ptr = NULL;
}

bool watch_dispatch(void)
{
    ready_count = epoll_wait(epoll_fd, ready, ARRAY_LENGTH(ready), 0);
    for (int i = 0; i < ready_count; i++) {
        struct watch *watch = ready[i].data.ptr;
        if (watch)
            watch->on_ready(watch, ready[i].events);
    }
    return ready_count > 0;
}

bool watch_dispatch_now_and_then(void)
{
    static unsigned rounds;
    static int64_t looked_at;
    bool has_woken = load_relaxed(&has_slept);
    if (likely(++rounds % ROUNDS_BETWEEN_CLOCKS != 0 && !has_woken))
        return false;
    int64_t now = clock_now();
    if (now - looked_at < TIME_BETWEEN_LOOKS && !has_woken)
        return false;
    looked_at = now;
    store_relaxed(&has_slept, false);
    return watch_dispatch();
}

bool watch_sleep(int bell, int64_t timeout)
{
    struct timespec span = clock_timespec(timeout);
    struct pollfd fds[] = {{.fd = bell, .events = POLLIN}, {.fd = epoll_fd, .events = POLLIN}};
    ppoll(fds, ARRAY_LENGTH(fds), &span, NULL);
    store_relaxed(&has_slept, true);
    return fds[0].revents != 0;
}
