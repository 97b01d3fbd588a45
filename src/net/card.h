/* What one process needs in order to reach another. Both records are plain bytes, and may travel. */
#pragma once
#include "base/compiler.h"

enum { CARD_ADDRESSES = 8, KEY_SECRET_SIZE = 32 };

struct ip_address {
    uint8_t bytes[16]; /* IPv4 in its mapped form */
    uint16_t port;
    uint8_t prefix;    /* the bits, of all 128, that name the subnet */
    uint8_t interface; /* equal for the addresses of one interface */
};

/* Where a process listens. It is no secret. */
struct card {
    uint64_t network; /* equal for processes that share a loopback interface */
    char host[47];
    uint8_t address_count;
    struct ip_address addresses[CARD_ADDRESSES]; /* the fastest first */
    uint8_t fabric[112];                         /* for a rail other than TCP; zeros without one */
};

/* What both ends of a connection prove that they hold. */
struct key {
    uint64_t id; /* no secret */
    uint8_t secret[KEY_SECRET_SIZE];
};
