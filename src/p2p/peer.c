#include "p2p/peer.h"

#include "boot/job.h"
#include "p2p/credit.h"

struct peers peers;

static void make_room_for(int process)
{
    int capacity = (int)max64(job.size, 2 * (int64_t)process);
    peers.by_process = must_reallocate(peers.by_process, capacity * sizeof(struct peer *));
    memset(peers.by_process + peers.capacity, 0, (capacity - peers.capacity) * sizeof(struct peer *));
    peers.capacity = capacity;
}

struct peer *peer_create(int process)
{
    if (process >= peers.capacity)
        make_room_for(process);
    struct peer *peer = peers.by_process[process] = must_allocate(sizeof *peer);
    peer->process = process;
    peer->credit = credit_window;
    list_init(&peer->backlog);
    list_init(&peer->controls);
    list_init(&peer->pushes);
    list_init(&peer->pulls);
    list_init(&peer->awaited_writes);
    int local_rank = job_local_rank_of(process);
    if (local_rank < 0)
        peer->channel.inline_limit = -1;
    else
        channel_open(&peer->channel, local_rank);
    return peer;
}
