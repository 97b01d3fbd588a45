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
    union {
        struct {
            uint32_t kind : 8;
            uint32_t length : 24;
            uint32_t ticket;
        };
        uint64_t last_word;
    };
};

/* To store the bit-fields one by one would load them back. */
static inline uint64_t packet_last_word(unsigned kind, int64_t length, uint32_t ticket)
{
    return kind | (uint64_t)length << 8 | (uint64_t)ticket << 32;
}

/* A packet that stays in registers. */
struct packet_words {
    uint64_t first, second, last;
};

static inline uint64_t envelope_second_word(int32_t source, int32_t tag)
{
    return (uint32_t)source | (uint64_t)(uint32_t)tag << 32;
}

/* Reads no more at once than its maker has just stored. */
static inline struct packet_words packet_words_of(const volatile struct packet *packet)
{
    return (struct packet_words){packet->envelope.context,
                                 envelope_second_word(packet->envelope.source, packet->envelope.tag),
                                 packet_last_word(packet->kind, packet->length, packet->ticket)};
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the first bit-field is the lowest");
_Static_assert(sizeof(struct packet) == 24, "a packet and 32 bytes of payload share a cache line");
