/* Between cores that share a cache, ordinary stores fill a fragment fastest. Between others, each such store first
 * fetches its line from the reader, and streaming stores that go past the caches are over twice as fast. The
 * scheduler or the hypervisor may move either end at any time, so a channel keeps measuring how far the reader is. */
#pragma once
#include "shm/channel.h"

/* ring_reload_credits, which also times the cache miss that it takes anyway. */
uint64_t distance_reload_credits(struct channel *channel);

/* cursor_pack with streaming stores, to the start of a cache line. */
void pack_past_caches(struct cursor *data, char *to, int64_t bytes);

/* memcpy with streaming stores. */
void copy_past_caches(char *to, const char *from, int64_t bytes);
