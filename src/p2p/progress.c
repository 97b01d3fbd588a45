#include "p2p/progress.h"

#include "base/thread.h"
#include "base/watch.h"
#include "boot/job.h"
#include "net/net.h"
#include "p2p/outbox.h"
#include "p2p/receive.h"
#include "p2p/rendezvous.h"
#include "p2p/wait.h"
#include "shm/inbox.h"

enum { SWEEP_PERIOD = 4096, RECORDS_PER_ROUND = 256, FEW_RECEIVES = 64 };
/* So that a rank that also sends turns to its pushes in time. */
#define BYTES_PER_ROUND (32 * KIB)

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

ALWAYS_INLINE bool is_small_and_whole(const struct slot *slot)
{
    return slot->bytes <= SLOT_PAYLOAD && slot->place == IN_RING &&
           slot->packet.last_word == packet_last_word(PACKET_EAGER, slot->bytes, 0);
}

ALWAYS_INLINE bool take_if_oldest(struct peer *peer, const struct slot *slot)
{
    (void)peer;
    struct transfer *receive = list_first(&posted.recent, struct transfer, link);
    int64_t bytes = min64(slot->bytes, SLOT_PAYLOAD);
    if (list_is_empty(&posted.recent) || !envelope_matches(&receive->envelope, &slot->packet.envelope) ||
        bytes > receive->bytes)
        return false;
    list_unlink(&receive->link);
    receive_whole(receive, &slot->packet.envelope, slot->payload, bytes);
    return true;
}

/* While every posted receive is indexed, and none has a wildcard. */
ALWAYS_INLINE bool take_by_index(struct peer *peer, const struct slot *slot)
{
    const struct envelope *envelope = &slot->packet.envelope;
    int64_t bytes = min64(slot->bytes, SLOT_PAYLOAD);
    if (posted.index.entry_count > FEW_RECEIVES) {
        /* These slots may hold no records at all, which costs only a useless prefetch. */
        match_index_prefetch_bucket(&posted.index, slot[2].packet.envelope);
        match_index_prefetch_entry(&posted.index, slot[1].packet.envelope);
    }
    struct transfer *receive = posted.index.entry_count > 0 ? posted_find_exact(envelope) : NULL;
    if (receive ? bytes > receive->bytes : context_is_retired(envelope->context))
        return false;
    if (!receive) {
        unexpected_add_small(peer, &slot->packet, slot->payload, bytes, &slot[2].packet.envelope);
        return true;
    }
    posted_remove_exact(receive);
    receive_whole(receive, envelope, slot->payload, bytes);
    return true;
}

/* Takes a burst of one-line messages, with the ring's state in registers, for as long as `take` does. Returns the
 * record that it stopped at, or NULL. */
ALWAYS_INLINE const struct slot *drain_burst(struct channel *channel, const struct slot *slot,
                                             bool (*take)(struct peer *peer, const struct slot *slot))
{
    struct peer *peer = container_of(channel, struct peer, channel);
    struct ring_reader reader = channel->reader;
    uint64_t end = reader.next + reader.mask / 4;
    int64_t payload_bytes = 0;
    while (slot && reader.next != end && is_small_and_whole(slot) && take(peer, slot)) {
        payload_bytes += slot->bytes;
        reader.next++;
        /* The writer is ahead, so the line will not have to be taken away again. */
        __builtin_prefetch(slot + LOOK_AHEAD);
        slot = progress_has_satisfied ? NULL : ring_peek(&reader);
    }
    int64_t count = (int64_t)(reader.next - channel->reader.next);
    progress_activity += count;
    channel_consume_slots(channel, count);
    credit_note_arrival(peer, payload_bytes + (count - 1) * MESSAGE_OVERHEAD);
    return slot;
}

static NOINLINE const struct slot *drain_small_messages(struct channel *channel, const struct slot *slot)
{
    if (!list_is_empty(&posted.recent))
        return posted.index.entry_count == 0 ? drain_burst(channel, slot, take_if_oldest) : slot;
    return posted.indexed_by_form[0] == posted.index.entry_count ? drain_burst(channel, slot, take_by_index) : slot;
}

static NOINLINE void drain(struct channel *channel, const struct slot *slot)
{
    struct peer *peer = container_of(channel, struct peer, channel);
    int64_t allowance = BYTES_PER_ROUND;
    uint64_t count = 0;
    do {
        count++;
        const void *payload = channel_payload(channel, slot);
        if (likely(slot->packet.kind == PACKET_EAGER))
            receive_eager(peer, &slot->packet, payload, slot->bytes);
        else
            packet_handlers[slot->packet.kind](peer, &slot->packet, payload, slot->bytes);
        allowance -= slot->bytes + BYTES_PER_ROUND / RECORDS_PER_ROUND;
        channel_consume(channel, slot);
        slot = !progress_has_satisfied && allowance > 0 ? channel_peek(channel) : NULL;
        if (slot && is_small_and_whole(slot)) {
            slot = drain_small_messages(channel, slot);
            allowance -= BYTES_PER_ROUND / 4;
        } else if (slot) {
            __builtin_prefetch(slot + LOOK_AHEAD);
        }
    } while (slot);
    progress_activity += count;
}

static struct channel *channel_of(int local_rank)
{
    return &peer_of(job_rank_of_local(local_rank))->channel;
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
        if (slot) {
            drain(inbox.channels[i], slot);
            has_moved = true;
        }
    }
    if (watch_count > 0)
        has_moved |= net.is_open ? net_poll() : watch_dispatch_now_and_then();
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
