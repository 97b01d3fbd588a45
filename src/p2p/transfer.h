/* One send or receive in flight. */
#pragma once
#include "object/request.h"
#include "p2p/peer.h"
#include "type/op.h"

enum transfer_stage {
    STAGE_QUEUED,   /* a send in the backlog, with nothing sent */
    STAGE_SENDING,  /* a send in the backlog, with part of its eager data sent */
    STAGE_AWAITING, /* a send that waits for an answer */
    STAGE_PUSHING,  /* a send in its peer's pushes */
    STAGE_POSTED,   /* a receive in the list of recent ones */
    STAGE_INDEXED,  /* a receive in the index */
    STAGE_FILLING,  /* a matched receive */
};

/* Makes a receive reduce what arrives with `operand`, in place of copying it. Only for a dense type with a
 * predefined operation, and elements that no piece of the message cuts. */
struct combination {
    const struct op *op;
    struct type *type;
    const char *operand;
    bool operand_is_left;
};

struct transfer {
    struct request request;
    struct list link;
    struct envelope envelope; /* a receive's pattern, until the match replaces it */
    struct cursor data;       /* holds a reference to its type */
    int64_t bytes;            /* to send, or that the buffer can take */
    int64_t message_bytes;    /* of the message that a receive matched */
    uint8_t stage;
    bool is_send, is_synchronous, is_cancelled;
    bool holds_helper;
    bool is_spill;   /* Ferry's own copy of a send that has completed for the user */
    bool combines;   /* see `combination` */
    uint32_t ticket; /* 0 for none */

    /* Not set before they are needed. */
    struct peer *peer;
    uint64_t order; /* among indexed receives */
    bool was_offered_spill;
    uint32_t other_ticket;
    uint32_t permit;          /* of a send that writes to `remote_address` */
    int64_t end;              /* of the data to push. A receiver lowers it as it pulls from the back. */
    uintptr_t remote_address; /* to pull from or to push to, or 0 */
    int64_t pull_floor;       /* the sender may write the bytes before this, so the receiver waits for it to say so */
    int64_t accepted_at;      /* 0 where the route is not being timed */
    struct combination combination;
};

INTERNAL const struct request_class transfer_class;
INTERNAL struct transfer *spare_transfers;

int transfer_report(struct request *request, MPI_Status *status);
int transfer_cancel(struct request *request);

/* Transfers keep their handle while they lie in the pool, so it never shrinks. Returns false without memory. */
bool transfer_grow_pool(void);

static inline struct transfer *transfer_take_spare(void)
{
    struct transfer *transfer = spare_transfers;
    spare_transfers = (struct transfer *)transfer->link.next;
    return transfer;
}

static inline void transfer_give_spare(struct transfer *transfer)
{
    transfer->link.next = (struct list *)spare_transfers;
    spare_transfers = transfer;
}

/* Returns NULL when memory has run out. */
static inline struct transfer *transfer_allocate(void)
{
    return likely(spare_transfers) || transfer_grow_pool() ? transfer_take_spare() : NULL;
}

struct transfer *transfer_must_allocate(void);

/* Makes it active. `comm` may be NULL. */
ALWAYS_INLINE void transfer_init(struct transfer *transfer, struct comm *comm, struct envelope envelope,
                                 struct cursor data, int64_t bytes)
{
    transfer->request.listener = NULL;
    transfer->request.comm = comm ? object_retain(comm) : NULL;
    transfer->request.error = MPI_SUCCESS;
    transfer->request.state = REQUEST_ACTIVE;
    transfer->request.is_persistent = false;
    transfer->envelope = envelope;
    transfer->data.base = data.base;
    transfer->data.type = data.type;
    transfer->data.position = data.position;
    transfer->bytes = bytes;
    transfer->stage = STAGE_POSTED;
    transfer->is_send = transfer->is_synchronous = transfer->is_cancelled = false;
    transfer->holds_helper = transfer->is_spill = transfer->combines = false;
    transfer->ticket = 0;
    if (unlikely(data.type))
        object_retain(data.type);
}

/* Undoes transfer_init. */
static inline void transfer_clear(struct transfer *transfer)
{
    object_release(transfer->data.type);
    object_release(transfer->request.comm);
}

static inline void transfer_free(struct transfer *transfer)
{
    transfer_clear(transfer);
    transfer_give_spare(transfer);
}

void transfer_store_slowly(struct transfer *receive, const struct peer *from, const void *payload, int64_t bytes);

/* Puts the next bytes of its message in a receive's buffer. */
ALWAYS_INLINE void transfer_store(struct transfer *receive, const struct peer *from, const void *payload, int64_t bytes)
{
    if (unlikely(receive->combines || receive->data.type || bytes >= 2 * SMALL_PAGE))
        transfer_store_slowly(receive, from, payload, bytes);
    else
        cursor_unpack(&receive->data, payload, bytes);
}

/* Keeps it moving while the application computes. */
void transfer_hold_helper(struct transfer *transfer);

INTERNAL int64_t unanswered_sends; /* those with a ticket */

void transfer_take_ticket(struct transfer *transfer);

/* Returns NULL for a ticket that has ended. */
struct transfer *transfer_by_ticket(const struct peer *peer, uint32_t ticket);

/* `visit` may end the transfer. */
void transfer_visit_ticketed(void (*visit)(struct transfer *transfer, void *argument), void *argument);
void transfer_visit_unanswered_sends(void (*visit)(struct transfer *send, void *argument), void *argument);

/* Gives the ticket to a copy that takes the transfer's place. */
void transfer_pass_ticket(struct transfer *from, struct transfer *to);

void transfer_settle(struct transfer *transfer);

/* The transfer is in no list by now. */
static inline void transfer_complete(struct transfer *transfer)
{
    if (unlikely(transfer->ticket | transfer->holds_helper))
        transfer_settle(transfer);
    request_complete(&transfer->request);
}
