/* Messages that no receive has matched yet. They are listed in order of arrival, and put in the index for a form of
 * wildcards only when a search of that form passes them by. Each index thus holds a prefix of the list. */
#pragma once
#include "p2p/match_index.h"
#include "p2p/peer.h"

struct message {
    struct object object; /* this and `comm` are set by a matched probe */
    struct list in_arrivals;
    struct envelope envelope;
    struct peer *peer;
    int64_t bytes;
    uint32_t ticket; /* the sender's, if it waits to hear of the match */
    uint8_t indexed_forms, size_class;
    bool is_offer;
    union {
        int64_t arrived;   /* of an eager message's bytes */
        uintptr_t address; /* of an offer's */
    };
    struct list in_index[WILDCARD_FORMS];
    struct comm *comm;
    char payload[];
};

INTERNAL struct list unexpected_arrivals;

/* Lists a new message, with room for `payload_bytes`. */
struct message *unexpected_add(struct peer *peer, const struct packet *packet, int64_t payload_bytes);

struct message *unexpected_search(const struct envelope *pattern);

/* Returns the oldest message that matches, or NULL. */
static inline struct message *unexpected_find(const struct envelope *pattern)
{
    return likely(list_is_empty(&unexpected_arrivals)) ? NULL : unexpected_search(pattern);
}

void unexpected_remove(struct message *message);
void message_free(struct message *message);

/* Notes that nothing more is wanted on a communicator's context. Only the most recent are remembered. */
void context_retire(uint64_t context);
bool context_is_retired(uint64_t context);
