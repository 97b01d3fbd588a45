#include "p2p/progress.h"

#include "base/thread.h"
#include "base/watch.h"
#include "boot/job.h"
#include "net/net.h"
#include "p2p/burst.h"
#include "p2p/outbox.h"
#include "p2p/receive.h"
#include "p2p/rendezvous.h"
#include "p2p/wait.h"
#include "shm/inbox.h"

enum { SWEEP_PERIOD = 4096, RECORDS_PER_ROUND = 256, MOST_TURNS_UNREAD = 16 };
/* So that a rank that also sends turns to its pushes in time. One that does not takes more bytes and records. */
#define BYTES_PER_ROUND (32 * KIB)
#define BYTES_PER_ROUND_UNHURRIED (4 * BYTES_PER_ROUND)

packet_handler *packet_handlers[PACKET_KIND_COUNT];
bool progress_has_satisfied;
uint64_t progress_activity;
_Atomic uint64_t progress_rounds;

static struct list tasks = LIST_INIT(tasks);

void progress_add(struct task *task)
{
    if (!list_is_linked(&task->link))
        list_append(&tasks, &task->link);
    wait_rouse_poller();
}

bool progress_has_tasks(void)
{
    list_for_each (task, &tasks, struct task, link)
        if (!task->needs_application || !this_thread.is_helper)
            return true;
    return false;
}

static NOINLINE bool run_tasks(void)
{
    struct list due = LIST_INIT(due);
    bool has_moved = false;
    list_splice(&due, &tasks);
    while (!list_is_empty(&due)) {
        struct task *task = list_first(&due, struct task, link);
        list_remove(&task->link);
        if (task->needs_application && this_thread.is_helper)
            list_append(&tasks, &task->link);
        else
            has_moved |= task->run(task);
    }
    progress_activity += has_moved;
    return has_moved;
}

/* On a crowded host a copy takes its time from other ranks. So a long message that is early stays where it is for a few
 * turns of a wait for something else, and its receive usually comes in time. */
static bool leaves_for_later(struct peer *peer, const struct slot *slot)
{
    if (slot->place < IN_FRAGMENT || !segment.is_crowded)
        return false;
    const struct waiter *poller = load_relaxed(&waiting.poller);
    bool will_look_again = poller && !poller->condition && load_relaxed(&own_area->sleep_state) == AWAKE;
    return will_look_again && peer->turns_left_unread++ < MOST_TURNS_UNREAD;
}

/* Returns whether it has taken anything. */
static NOINLINE bool drain(struct channel *channel, const struct slot *slot)
{
    struct peer *peer = container_of(channel, struct peer, channel);
    int64_t allowance = list_is_empty(&busy_peers) ? BYTES_PER_ROUND_UNHURRIED : BYTES_PER_ROUND;
    uint64_t count = 0;
    do {
        const void *payload = channel_payload(channel, slot);
        if (likely(slot->packet.kind == PACKET_EAGER)) {
            struct transfer *receive = posted_take(&slot->packet.envelope);
            if (unlikely(!receive) && leaves_for_later(peer, slot))
                break;
            peer->turns_left_unread = receive ? 0 : peer->turns_left_unread;
            receive_eager_into(peer, receive, &slot->packet, payload, slot->bytes);
        } else {
            packet_handlers[slot->packet.kind](peer, &slot->packet, payload, slot->bytes);
        }
        count++;
        allowance -= slot->bytes + BYTES_PER_ROUND / RECORDS_PER_ROUND;
        channel_consume(channel, slot);
        slot = !progress_has_satisfied && allowance > 0 ? channel_peek(channel) : NULL;
        if (slot && is_small_and_whole(slot)) {
            slot = burst_drain(peer, slot);
            allowance -= BYTES_PER_ROUND / 4;
        } else if (slot && slot->place == IN_RING) {
            __builtin_prefetch(slot + LOOK_AHEAD);
        }
    } while (slot);
    /* A message that was left counts too, or the job could be taken for stuck while it lies there. */
    progress_activity += count + (slot != NULL);
    return count > 0;
}

static struct channel *channel_of(int local_rank)
{
    return &peer_of(job_rank_of_local(local_rank))->channel;
}

/* News may set a timer, or use up a fabric's one wake-up, so a thread that sleeps meanwhile must prepare anew. */
static bool poll_network(void)
{
    if (!net_poll())
        return false;
    wait_rouse_poller();
    return true;
}

bool progress(void)
{
    bool has_moved = false;
    uint64_t round = load_relaxed(&progress_rounds) + 1;
    store_relaxed(&progress_rounds, round);
    progress_has_satisfied = false;
    if (unlikely(round % SWEEP_PERIOD == 0))
        inbox_sweep();
    if (unlikely(load_relaxed(&own_area->has_knocks)))
        inbox_answer_knocks(channel_of);
    for (int i = 0; i < inbox.count; i++) {
        const struct slot *slot = channel_peek(inbox.channels[i]);
        if (slot)
            has_moved |= drain(inbox.channels[i], slot);
    }
    if (watch_count > 0)
        has_moved |= net.is_open ? poll_network() : watch_dispatch_now_and_then();
    if (!list_is_empty(&busy_peers))
        has_moved |= outbox_pump();
    if (!list_is_empty(&pulling_peers))
        has_moved |= rendezvous_pull();
    /* Before the tasks, which may leave for a user's callback. */
    if (net.is_open)
        remote_flush();
    if (!list_is_empty(&tasks))
        has_moved |= run_tasks();
    if (has_moved)
        wait_recheck_conditions();
    return has_moved;
}
