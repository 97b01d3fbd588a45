/* Accesses that travel as packets, at their origin.
 *
 * A neighbour that polls serves them sooner than cross-memory attach could. One that falls silent is computing, and the
 * origin then takes over what it has not begun, and does that by cross-memory attach. Under the guard, each side claims
 * an operation in the origin's seat before it starts, so none is applied twice or out of order. */
#pragma once
#include "object/request.h"
#include "p2p/peer.h"
#include "rma/wire.h"

/* An operand up to this size is copied, and so is the user's again at once. */
enum { OWN_OPERAND_SIZE = 128 };

struct operation {
    struct list link;
    struct access access;      /* holds references to its types */
    uint64_t order;            /* among those issued to the target */
    uint64_t number;           /* among those sent to it; 0 before that */
    int64_t sent;              /* bytes of the operand */
    struct cursor description; /* of the target's type, which owns the bytes */
    int64_t description_bytes;
    struct request *request; /* NULL, or completed with it */
    bool wants_answer;
    bool borrows_buffers;
    bool is_left_to_target; /* it has begun it, alone knows its bounds, or has a quick way to so many runs */
    _Alignas(int64_t) char own_operand[OWN_OPERAND_SIZE];
};

struct conversation {
    struct win *win;
    struct peer *peer;
    int rank;
    bool can_attach;        /* cross-memory attach reaches the target */
    struct list operations; /* under way, the oldest first */
    struct list *unsent;    /* the first of them that is not wholly sent, or the list's head */
    int count, borrower_count;
    uint64_t last_order, last_number;
    int attach_count; /* since the window's flush_count was as below */
    uint32_t flush_count;
    int silent_rounds;
    int64_t silent_since;
    struct list in_window; /* linked while it has operations */
    struct list in_tended; /* linked while progress has work to do for it */
};

/* Starts an access that could not be done in mapped memory. `request` is NULL if none is wanted. */
int origin_issue(struct win *win, int rank, const struct access *access, bool is_in_bounds, struct request **request);

/* The short way for a checked access to bytes in order. Returns false, having done nothing, unless they are few and a
 * polling neighbour's ring takes them at once. */
bool origin_issue_small(const struct target *target, union verb verb, int64_t offset, int64_t bytes,
                        const void *operand, void *result);

static inline bool origin_is_idle(const struct target *target)
{
    return !target->conversation || target->conversation->count == 0;
}

enum completion {
    COMPLETE_AT_ORIGIN,  /* the buffers are the user's again */
    COMPLETE_IN_TRANSIT, /* and the transport has it all, so that a later packet arrives behind it */
    COMPLETE_AT_TARGET,
};

/* These wait for the operations issued so far. They return their own errors, and keep those of the operations. */
int origin_flush(struct win *win, int rank, enum completion completion);
int origin_flush_all(struct win *win, enum completion completion);

/* Ends an operation. An error has not been explained. */
void operation_finish(struct conversation *conversation, struct operation *operation, int error);

/* These take NULL. The first ends all operations with `error`. */
void conversation_end(struct conversation *conversation, int error);
void conversation_free(struct conversation *conversation);
