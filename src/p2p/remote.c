#include "p2p/remote.h"

#include "base/say.h"
#include "boot/job.h"
#include "net/net.h"
#include "p2p/alarm.h"
#include "p2p/failure.h"
#include "p2p/guests.h"
#include "p2p/helper.h"
#include "p2p/progress.h"
#include "p2p/receive.h"
#include "p2p/rendezvous.h"
#include "p2p/send.h"
#include "p2p/wait.h"

#include <stdio.h>

/* The rest of the 100 microseconds is for the helper thread to wake in. */
#define ALARM_DELAY (70 * MICROSECOND)
#define ALARM_MARGIN (20 * MICROSECOND)

/* When packets last began to gather, and how long it then took until they were sent. */
static int64_t gathering_since, gathering_time;

static void deliver(struct link *link, const struct packet *packet, const void *payload, int64_t bytes)
{
    struct peer *peer = peer_of(link->process);
    progress_activity++;
    if (likely(packet->kind == PACKET_EAGER && !peer->filling_receive))
        receive_eager(peer, packet, payload, bytes);
    else if (packet->kind < PACKET_KIND_COUNT && packet_handlers[packet->kind])
        packet_handlers[packet->kind](peer, packet, payload, bytes);
}

static void *place(struct link *link, const struct packet *packet, int64_t bytes, bool is_next)
{
    struct peer *peer = peer_of(link->process);
    if (packet->kind == PACKET_DATA)
        return rendezvous_place(peer, packet, bytes);
    return is_next && packet->kind <= PACKET_MORE ? receive_place(peer, packet, bytes) : NULL;
}

/* What a get reads is a window's memory, which may change at any time. */
static bool is_steady(const struct packet *packet)
{
    return packet->kind != PACKET_RMA_ANSWER;
}

static void on_failure(struct link *link, const char *cause)
{
    char reason[EXPLANATION_SIZE];
    snprintf(reason, sizeof reason, "it is unreachable on host %s: %s", link->host_name, cause);
    peer_fail(peer_of(link->process), MPIX_ERR_PROC_FAILED, reason);
}

static void on_duty(bool is_needed)
{
    (is_needed ? helper_hold : helper_drop)();
}

/* Only a link with a timer running gathers, so the helper thread is on duty. */
static bool promise_flush(int64_t now)
{
    if (!helper_is_running())
        return false;
    bool is_first = !load_relaxed(&flush_alarm.is_wanted);
    gathering_since = is_first ? now : gathering_since;
    /* An alarm that rings in the middle of a burst costs far more than setting it anew. */
    if (now + (is_first ? max64(gathering_time * 3 / 2, ALARM_MARGIN) : ALARM_MARGIN) > flush_alarm.due_at) {
        net_flush();
        alarm_set(now, ALARM_DELAY);
    }
    store_relaxed(&flush_alarm.is_wanted, true);
    wait_rouse_poller();
    return true;
}

void remote_flush(void)
{
    net_flush();
    if (likely(!flush_alarm.due_at))
        return;
    if (load_relaxed(&flush_alarm.is_wanted)) {
        int64_t now = clock_now();
        gathering_time = now - gathering_since;
        /* Setting it for the next burst is free while this one travels. */
        alarm_set(now, ALARM_DELAY);
    }
    store_relaxed(&flush_alarm.is_wanted, false);
    if (net.polled_at > flush_alarm.due_at - ALARM_MARGIN / 2)
        alarm_set(0, 0);
}

/* When an interface fails, its paths to all peers do, and one line is enough. */
static bool speaks_for_its_interface(const struct path *path)
{
    for (int process = 0; process < net.capacity; process++) {
        const struct link *link = net.links[process];
        for (int i = 0; link && link->state == LINK_OPEN && i < link->path_count; i++)
            if (link->paths[i] != path && link->paths[i]->is_reported_lost &&
                strcmp(link->paths[i]->name, path->name) == 0)
                return false;
    }
    return true;
}

static void on_path_news(struct path *path)
{
    const struct link *link = path->link;
    if (!speaks_for_its_interface(path))
        return;
    if (path->state == PATH_UP)
        say("regained rail %s to rank %d at %s", path->name, link->name.rank, path->address);
    else
        say("lost rail %s to rank %d at %s (%s); %s", path->name, link->name.rank, path->address, path->trouble,
            link->first_path ? "carrying on without it" : "trying again");
}

static void on_first_damage(struct path *path)
{
    say("rail %s brought damaged data from rank %d at %s. All such data is sent again, and not reported.", path->name,
        path->link->name.rank, path->address);
}

bool remote_open(void)
{
    static const struct link_handlers handlers = {deliver,       place,        on_failure,      on_duty,
                                                  promise_flush, on_path_news, on_first_damage, is_steady};
    if (net.is_open)
        return true;
    wait_rouse_poller(); /* It may be asleep where no socket can wake it. */
    return alarm_open() && net_open(&handlers);
}

bool remote_publish(void)
{
    return remote_open() && job_put("card", &net.card, sizeof net.card);
}

static bool is_quiet(struct waiter *waiter)
{
    (void)waiter;
    return net_is_quiet();
}

void remote_finish(void)
{
    net_begin_closing();
    wait_until(is_quiet, NULL, "its last messages to be acknowledged");
}

static COLD struct link *find_link(struct peer *peer)
{
    peer->link = net_link_if_known(peer->process);
    if (peer->link)
        return peer->link;
    struct card card;
    struct key key = net_job_key();
    if (peer->process >= job.size)
        return peer->link = guest_connect(peer);
    if (!job_get(peer->process, "card", &card, sizeof card))
        die("cannot learn the address of rank %d: %s", peer->process, explanation());
    return peer->link = net_link(peer->process, &card, &key);
}

/* What goes to a guest that has left is dropped, as an ended link drops it. */
static COLD int64_t send_without_link(const struct peer *peer, struct cursor *data, int64_t bytes)
{
    if (!guest_has_left(peer))
        return -1;
    data->position += bytes;
    return bytes;
}

ALWAYS_INLINE int64_t send_with(__typeof__(link_send) *send, struct peer *peer, const struct packet *packet,
                                struct cursor *data, int64_t bytes)
{
    int64_t deadline = net.host.deadline;
    if (unlikely(!peer->link) && !find_link(peer))
        return send_without_link(peer, data, bytes);
    bytes = send(peer->link, packet, data, bytes);
    if (unlikely(net.host.deadline < deadline))
        wait_rouse_poller();
    return bytes;
}

int64_t remote_transmit(struct peer *peer, const struct packet *packet, struct cursor *data, int64_t bytes)
{
    return send_with(link_send, peer, packet, data, bytes);
}

int64_t remote_lend(struct peer *peer, const struct packet *packet, struct cursor *data, int64_t bytes)
{
    return send_with(link_lend, peer, packet, data, bytes);
}

void remote_take_back(struct peer *peer, const void *memory, int64_t bytes)
{
    if (peer->link && net.is_open)
        link_take_back(peer->link, memory, bytes);
}

bool remote_send_at_once(struct peer *peer, struct envelope envelope, struct cursor data, int64_t bytes)
{
    if (!link_batch_has_room(peer->link, bytes) || !may_send_eagerly(peer))
        return false;
    note_eager_send(peer, bytes);
    *link_add_to_batch(peer->link, &data, bytes) =
        (struct packet){.envelope = envelope, .kind = PACKET_EAGER, .length = bytes};
    return true;
}

void remote_watch(struct peer *peer, bool is_process_needed)
{
    if (peer->link || find_link(peer))
        link_watch(peer->link, is_process_needed);
}

bool remote_is_idle(const struct peer *peer)
{
    return peer->link && peer->link->kept_bytes + peer->link->lent_bytes < NETWORK_EXCHANGE_LIMIT + EAGER_LIMIT;
}

bool remote_keeps_much(const struct peer *peer)
{
    return peer->link && peer->link->kept_bytes >= MIB;
}

bool remote_is_gone(const struct peer *peer)
{
    const struct link *link = net_link_if_known(peer->process);
    return link ? link->state == LINK_ENDED : guest_has_left(peer);
}

void remote_abandon(struct peer *peer)
{
    if (!net.is_open)
        return;
    /* A link that has ended also keeps the peer from dialling in. */
    peer->link = net_link(peer->process, &(struct card){0}, &(struct key){0});
    link_end(peer->link);
}
