/* Messages that no receive has matched yet. They are listed in order of arrival, and put in the index for a form of
 * wildcards only when a search of that form passes them by. Each index thus holds a prefix of the list. */
#pragma once
#include "p2p/match_index.h"
#include "p2p/peer.h"

struct message {
    union {
        struct list in_index[WILDCARD_FORMS];
        struct { /* once a matched probe has taken it out */
            struct object object;
            struct comm *comm;
        };
    };
    struct list in_arrivals;
    struct envelope envelope;
    struct peer *peer;
    int64_t bytes;
    union {
        int64_t arrived;   /* of an eager message's bytes */
        uintptr_t address; /* of an offer's */
    };
    uint32_t ticket; /* the sender's, if it waits to hear of the match */
    uint8_t indexed_forms, size_class;
    bool is_offer;
    _Alignas(8) char payload[];
};

INTERNAL struct list unexpected_arrivals;

/* Lists a new message, with room for `payload_bytes`. */
struct message *unexpected_add(struct peer *peer, const struct packet *packet, int64_t payload_bytes);

/* The same with its whole payload, which fits a slot. `coming` is a guess at a later message's envelope. */
void unexpected_add_small(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes,
                          const struct envelope *coming);

/* Gives a receive the oldest message that matches, or else posts it. The list must not be empty. Returns NULL, or a
 * message that it has taken out, and that needs more than a copy. */
struct transfer;
struct message *unexpected_deliver(struct transfer *receive, struct envelope pattern);

/* The commonest case of that: no wildcards, and a few bytes. Returns their number, or -1, having done nothing. */
int64_t unexpected_take_small(struct envelope pattern, void *buffer, int64_t capacity);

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

INTERNAL uint64_t retired_contexts[256];

/* A place holds the last lane's context, so that zero is never one. */
static inline uint64_t *retirement_place(uint64_t context)
{
    return &retired_contexts[context / CONTEXT_LANES % ARRAY_LENGTH(retired_contexts)];
}

static inline bool context_is_retired(uint64_t context)
{
    return *retirement_place(context) == (context | (CONTEXT_LANES - 1));
}
