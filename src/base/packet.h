/* The header that every transport carries in front of a payload. Transports do not read it. */
#pragma once
#include <stdint.h>

struct envelope {
    uint64_t context;
    int32_t source; /* the sender's rank in the communicator */
    int32_t tag;
};

struct packet {
    union {
        struct envelope envelope;
        uint64_t words[2];
    };
    uint32_t kind : 8;
    uint32_t length : 24;
    uint32_t ticket;
};

_Static_assert(sizeof(struct packet) == 24, "a packet and 32 bytes of payload share a cache line");
