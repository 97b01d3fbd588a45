/* What a link puts on a rail: a header with a checksum of its own, and then a payload. */
#pragma once
#include "base/compiler.h"
#include "base/packet.h"

enum frame_kind {
    /* These two are numbered, kept until they are acknowledged, and delivered in order. */
    FRAME_SINGLE, /* the header's packet, and its payload */
    FRAME_BATCH,  /* a run of struct record */

    FRAME_ACK,
    FRAME_NACK,    /* what was sent on this path up to `echo`, and is not acknowledged here, is missing */
    FRAME_PROBE,   /* asks for a NACK */
    FRAME_GOODBYE, /* the sender has finalized */
    FRAME_KIND_COUNT
};

enum frame_flags {
    FRAME_WANTS_ACK = 1,
    FRAME_MASK_IS_ALL = 2, /* nothing has arrived beyond the mask */
    FRAME_IS_LENT = 4,     /* the payload is the application's own memory, so a rail may use RDMA */
    FRAME_IS_RESENT = 8,   /* it failed before, so a rail should use its plainest way */
    FRAME_IS_STEADY = 16,  /* the payload stays as it is until it is acknowledged, so the kernel needs no copy */
};

enum {
    USUAL_COPIED_PAYLOAD = 64 << 10,
    USUAL_LENT_PAYLOAD = 256 << 10,
    /* These are for where each frame costs system calls. */
    LARGEST_COPIED_PAYLOAD = 512 << 10,
    LARGEST_PAYLOAD = 1 << 20,
    MASK_BITS = 64,
    FRAME_WINDOW = 1024, /* how far a sequence number may be ahead of the acknowledgement */
};

struct frame_header {
    uint32_t header_crc; /* of the rest of the header */
    uint32_t payload_crc;
    uint32_t bytes : 24;
    uint32_t kind : 3;
    uint32_t flags : 5;
    uint32_t stamp; /* counts what was sent on this path, so that a gap shows a loss */
    uint64_t sequence;
    uint64_t acknowledged; /* every frame before this one has been delivered */
    uint64_t mask;         /* bit i: frame `acknowledged` + i has arrived */
    union {
        struct packet packet;
        uint32_t echo;
    };
};

_Static_assert(sizeof(struct frame_header) == 64, "the header has no padding for the checksum to miss");

struct record {
    struct packet packet;
    uint64_t bytes;
    char payload[];
};

static inline int64_t record_size(int64_t bytes)
{
    return (int64_t)sizeof(struct record) + ((bytes + 7) & ~7);
}

static inline bool frame_is_numbered(const struct frame_header *header)
{
    return header->kind <= FRAME_BATCH;
}
