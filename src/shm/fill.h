/* Writing a fragment. Between cores that share a cache, ordinary stores are fastest. Between others, each such store
 * first fetches its line from the reader, and streaming stores that go past the caches are far faster. The scheduler
 * or the hypervisor may move either end at any time, so each channel keeps timing both. */
#pragma once
#include "shm/channel.h"

void fill_fragment(struct copy_costs *costs, char *fragment, struct cursor *data, int64_t bytes);
