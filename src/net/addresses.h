/* Finding this host's addresses, and pairing them with another's. */
#pragma once
#include "net/card.h"

#include <net/if.h>
#include <netinet/in.h>

union socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* Whether each item of a list such as "eth0,ib*,10.1.0.0/16" is well formed. Explains one that is not. */
bool addresses_check_choice(const char *choice);

/* Fills in the card's addresses, without ports, from the interfaces that the list names, or from all if it is
 * empty. Explains a failure and returns false. */
bool addresses_find(const char *choice, struct card *card, char names[CARD_ADDRESSES][IF_NAMESIZE]);

struct address_pair {
    int first, second; /* indices into the two cards */
    bool is_direct;    /* they are in one subnet, on interfaces that no earlier pair joins */
};

enum { ADDRESS_PAIRS = 12 };

/* Lists the pairs that are worth trying, and returns how many. Both ends pass the cards in the same order. */
int addresses_pair(const struct card *first, const struct card *second, struct address_pair pairs[ADDRESS_PAIRS]);

/* Returns the length of the result. */
socklen_t address_for_socket(const struct ip_address *address, union socket_address *result);

void address_format(const struct ip_address *address, char *text, size_t size);
