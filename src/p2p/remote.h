/* Peers that share no memory with this process: where the protocols meet the links of src/net. */
#pragma once
#include "base/packet.h"
#include "type/cursor.h"

struct peer;

/* Opens the network, unless it is open. Explains a failure and returns false. */
bool remote_open(void);

/* Opens it, and gives the launcher this process's card for the next exchange. */
bool remote_publish(void);

/* Waits until every peer has acknowledged all, or has left. */
void remote_finish(void);

/* As peer_transmit. It also stands in for a guest's channel before that opens, and after it closes. */
int64_t remote_transmit(struct peer *peer, const struct packet *packet, struct cursor *data, int64_t bytes);

/* The same for data that stays in place until the peer has answered it. */
int64_t remote_lend(struct peer *peer, const struct packet *packet, struct cursor *data, int64_t bytes);

/* For when that answer will not be waited for. */
void remote_take_back(struct peer *peer, const void *memory, int64_t bytes);

/* As send_at_once, for a message that joins a burst. */
bool remote_send_at_once(struct peer *peer, struct envelope envelope, struct cursor data, int64_t bytes);

/* As link_watch. */
void remote_watch(struct peer *peer, bool is_process_needed);

/* Whether there is a link, with about one eager message under way on it at most. In an exchange, the last one is
 * acknowledged only by the next. */
bool remote_is_idle(const struct peer *peer);

/* Whether its link keeps more copies than stay in the cache. */
bool remote_keeps_much(const struct peer *peer);

/* Whether its link, or its visit, has ended. */
bool remote_is_gone(const struct peer *peer);

/* Ends the link to a peer that has failed. No buffer is read or written for it afterwards. */
void remote_abandon(struct peer *peer);

/* Ends a round of progress that net_poll began. */
void remote_flush(void);
