#include "shm/doorbell.h"

#include "base/abstract_socket.h"
#include "base/futex.h"
#include "base/say.h"
#include "base/watch.h"

static int bell = -1;
static bool is_listening;
/* The kernel looks at the socket again when a woken thread has its turn, and puts it back to sleep if the datagram has
 * gone. So the socket is drained only while no thread sleeps on it. */
static _Atomic int sleepers;
static _Atomic bool has_datagrams;

static int bell_socket(void)
{
    if (bell < 0)
        bell = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return bell;
}

static void drain(void)
{
    char datagram;
    has_datagrams = false;
    while (recv(bell, &datagram, 1, 0) >= 0)
        continue;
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
    if (bind(bell_socket(), &name.address, name.length) != 0)
        die("cannot open a socket to be woken through: %m");
    is_listening = true;
}

uint32_t doorbell_arm(bool wants_room)
{
    if (watch_count > 0 && !is_listening)
        listen_for_datagrams();
    if (has_datagrams && sleepers == 0)
        drain();
    uint32_t state = (is_listening ? ASLEEP_ON_SOCKETS : ASLEEP_ON_FUTEX) | (wants_room ? WANTS_ROOM : 0);
    own_area->sleep_state = state;
    return state;
}

void doorbell_sleep(uint32_t state, int64_t timeout)
{
    if (state & ASLEEP_ON_FUTEX) {
        futex_wait(&own_area->sleep_state, state, timeout, ACROSS_PROCESSES);
        return;
    }
    sleepers++;
    if (own_area->sleep_state == state && watch_sleep(bell, timeout))
        has_datagrams = true;
    sleepers--;
}

void doorbell_disarm(void)
{
    if (load_relaxed(&own_area->sleep_state) != AWAKE)
        store_relaxed(&own_area->sleep_state, AWAKE);
}
