#include "shm/doorbell.h"

#include "base/abstract_socket.h"
#include "base/futex.h"
#include "base/say.h"
#include "base/watch.h"

static void drain(struct watch *watch, uint32_t events)
{
    (void)events;
    char datagram;
    while (recv(watch->fd, &datagram, 1, 0) >= 0)
        continue;
}

static struct watch bell = {.fd = -1, .on_ready = drain};
static bool is_listening;

static int bell_socket(void)
{
    if (bell.fd < 0)
        bell.fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return bell.fd;
}

void doorbell_wake(struct area *area)
{
    uint32_t state = atomic_exchange(&area->sleep_state, AWAKE);
    if (state & ASLEEP_ON_FUTEX) {
        futex_wake(&area->sleep_state, ACROSS_PROCESSES);
    } else if (state & ASLEEP_ON_SOCKETS) {
        struct abstract_address name = abstract_address("doorbell", area->token);
        sendto(bell_socket(), "", 1, 0, &name.address, name.length);
    }
}

static void listen_for_datagrams(void)
{
    struct abstract_address name = abstract_address("doorbell", own_area->token);
    if (bind(bell_socket(), &name.address, name.length) != 0 || !watch_add(&bell, EPOLLIN))
        die("cannot open a socket to be woken through: %m");
    is_listening = true;
}

uint32_t doorbell_arm(bool wants_room)
{
    if (watch_count > 0 && !is_listening)
        listen_for_datagrams();
    uint32_t state = (is_listening ? ASLEEP_ON_SOCKETS : ASLEEP_ON_FUTEX) | (wants_room ? WANTS_ROOM : 0);
    own_area->sleep_state = state;
    return state;
}

void doorbell_sleep(uint32_t state, int64_t timeout)
{
    if (state & ASLEEP_ON_FUTEX)
        futex_wait(&own_area->sleep_state, state, timeout, ACROSS_PROCESSES);
    else if (own_area->sleep_state == state) /* The last look for news may have drained the datagram. */
        watch_sleep(timeout);
}

void doorbell_disarm(void)
{
    if (load_relaxed(&own_area->sleep_state) != AWAKE)
        store_relaxed(&own_area->sleep_state, AWAKE);
}
