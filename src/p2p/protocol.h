/* The packets between two processes. Each kind arrives in the order in which it was sent.
 *
 *   eager         EAGER, MORE...  ->                         a synchronous one is answered by FINISHED on its match
 *   rendezvous    OFFER  ->   <- ACCEPT   DATA...  ->   <- FINISHED
 *
 * A ticket is the number under which a process finds its own transfer again. */
#pragma once
#include "base/compiler.h"
#include "base/packet.h"

#define EAGER_LIMIT (64 * KIB)
/* A rendezvous costs three more trips, which are worth more than a copy on an idle link or a crowded host. */
#define LONGEST_EAGER (512 * KIB)
/* The copy costs more in an exchange, where no core is idle, and beside a neighbour that answers in kind. */
#define NETWORK_EXCHANGE_LIMIT (320 * KIB)
#define ANSWER_EAGER_LIMIT (256 * KIB)
/* Such a message fits in a core's cache beside its counterpart. */
#define LARGEST_SENT_AT_ONCE (160 * KIB)

enum packet_kind {
    PACKET_EAGER,      /* envelope; length of the whole message; the sender's ticket if it is synchronous */
    PACKET_MORE,       /* the next bytes of the last eager message */
    PACKET_OFFER,      /* envelope; the sender's ticket; a struct offer */
    PACKET_ACCEPT,     /* the sender's ticket; words: the receiver's ticket, the bytes to push; any invitation */
    PACKET_DATA,       /* the receiver's ticket; words: the offset, the sender's ticket; length written in place */
    PACKET_FINISHED,   /* the sender's ticket */
    PACKET_CANCEL,     /* envelope; the sender's ticket */
    PACKET_CANCELLED,  /* the sender's ticket */
    PACKET_ASK,        /* for credit */
    PACKET_GRANT,      /* words: bytes of credit */
    PACKET_REFUSE,     /* no credit is coming for now */
    PACKET_REVOKE,     /* words: the context */
    PACKET_OBITUARY,   /* words: a rank of this job that has failed */
    PACKET_ABORT,      /* words: the exit code */
    PACKET_STANDSTILL, /* the token of diag/stuck/detect.c */
    PACKET_RANK_STATE, /* words: the offset of this piece of a struct rank_state */
    PACKET_INQUIRY,    /* asks for a PACKET_TESTIMONY, for ferry-info */
    PACKET_TESTIMONY,  /* as PACKET_RANK_STATE */
    PACKET_PORT,       /* words: the call's id, and a verb of dynamic/port.h */
    /* rma/wire.h describes these. */
    PACKET_RMA_REQUEST,
    PACKET_RMA_MORE,
    PACKET_RMA_ANSWER,
    PACKET_RMA_LOCK,
    PACKET_RMA_LOCKED,
    PACKET_RMA_UNLOCK,
    PACKET_RMA_POST,
    PACKET_RMA_COMPLETE,
    PACKET_RMA_GOODBYE,
    PACKET_KIND_COUNT
};

struct offer {
    int64_t bytes;
    uint64_t address; /* of contiguous data that a neighbour may read for itself, or 0 */
};

/* Where the sender may write for itself. */
struct invitation {
    uint64_t address, permit;
};

struct peer;

/* Runs under the lock, perhaps on the helper thread. It never blocks, and keeps no pointer into the packet. */
typedef void packet_handler(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes);

/* Each layer fills in its own kinds when the library is loaded. */
INTERNAL packet_handler *packet_handlers[PACKET_KIND_COUNT];
