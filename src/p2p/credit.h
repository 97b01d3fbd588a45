/* The budget for unexpected data.
 *
 * Each sender starts with a window of credit, which eager messages use up. The receiver grants it back as they
 * arrive, for as long as what it keeps unmatched is within its budget. Then it refuses, and senders that have run
 * out send only envelopes until it grants again. Those sends then wait for their receives. */
#pragma once
#include "p2p/peer.h"

/* What a message costs beyond its payload: about the size of its record. */
enum { MESSAGE_OVERHEAD = 160 };

INTERNAL int64_t credit_window;

void credit_init(void);
void credit_settle(struct peer *peer);

/* For a sender that has run out. A receiver with another budget, or of another job, may have a window so much larger
 * that no grant would ever fall due. */
void credit_ask(struct peer *peer);

static inline void credit_note_arrival(struct peer *peer, int64_t bytes)
{
    peer->owed_credit += bytes + MESSAGE_OVERHEAD;
    if (unlikely(peer->owed_credit >= credit_window / 2))
        credit_settle(peer);
}

INTERNAL struct budget {
    int64_t kept_bytes;
    struct list refused; /* peers */
} budget;

/* For a job that is stuck on the budget: doubles it where it has run out, and lets refused sends finish. */
void credit_raise_budget(void);

void credit_reconsider_refusals(void);

/* `bytes` more of unexpected data are kept, or fewer if it is negative. */
static inline void credit_note_kept(int64_t bytes)
{
    budget.kept_bytes += bytes;
    if (bytes < 0 && unlikely(!list_is_empty(&budget.refused)))
        credit_reconsider_refusals();
}
