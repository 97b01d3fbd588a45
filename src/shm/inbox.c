#include "shm/inbox.h"

/* Polling this many costs less than a knock does. */
enum { ALWAYS_WATCHED = 16 };

struct inbox inbox;

static void add(struct channel *channel)
{
    static int capacity;
    if (inbox.count == capacity) {
        capacity = 2 * capacity + ALWAYS_WATCHED;
        inbox.channels = must_reallocate(inbox.channels, capacity * sizeof(struct channel *));
    }
    inbox.channels[inbox.count++] = channel;
}

void inbox_pin(struct channel *channel)
{
    add(channel);
    channel->attention = PINNED;
}

void inbox_unpin(const struct channel *channel)
{
    for (int i = inbox.count - 1; i >= 0; i--)
        if (inbox.channels[i] == channel)
            inbox.channels[i] = inbox.channels[--inbox.count];
}

static void watch(struct channel *channel)
{
    if (channel->attention == UNWATCHED)
        add(channel);
    channel->attention = WATCHED;
    store_relaxed(&channel->reader.ring->is_watched, true);
}

void inbox_answer_knocks(struct channel *(*channel_of)(int local_rank))
{
    own_area->has_knocks = false;
    for (int first = 0; first < segment.area_count; first += 64) {
        _Atomic uint64_t *word = &own_area->knocks[first / 64];
        for (uint64_t knocks = *word ? atomic_exchange(word, 0) : 0; knocks; knocks &= knocks - 1)
            watch(channel_of(first + __builtin_ctzll(knocks)));
    }
}

void inbox_sweep(void)
{
    for (int i = inbox.count - 1; i >= 0 && inbox.count > ALWAYS_WATCHED; i--) {
        struct channel *channel = inbox.channels[i];
        bool is_quiet = channel->read_at_last_sweep == channel->reader.next && !channel_peek(channel);
        channel->read_at_last_sweep = channel->reader.next;
        if (is_quiet && channel->attention == WATCHED) {
            channel->attention = COOLING;
            store_release(&channel->reader.ring->is_watched, false);
        } else if (is_quiet && channel->attention == COOLING) {
            channel->attention = UNWATCHED;
            inbox.channels[i] = inbox.channels[--inbox.count];
        }
    }
}
