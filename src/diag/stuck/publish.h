/* Keeps this rank's state where `ferry-info --job` can read it, and fetches for it those of ranks on other hosts. */
#pragma once
#include "boot/job.h"
#include "diag/stuck/state.h"
#include "p2p/peer.h"

void publish_state(const struct rank_state *state);
void withdraw_state(void);

/* Sends it in pieces, in order, each with its offset in the first word. */
void send_state(struct peer *peer, enum packet_kind kind, const struct rank_state *state);

static inline bool is_piece_of_state(const struct peer *peer, const struct packet *packet, int64_t bytes)
{
    return peer->process < job.size && bytes <= WHOLE_PAYLOAD && packet->words[0] <= sizeof(struct rank_state) - bytes;
}
