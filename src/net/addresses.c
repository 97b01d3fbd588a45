#include "net/addresses.h"

#include "base/memory.h"
#include "base/say.h"
#include "base/settings.h"

#include <arpa/inet.h>
#include <fnmatch.h>
#include <ifaddrs.h>
#include <stdio.h>
#include <unistd.h>

enum { MAPPED_PREFIX = 96 };

static bool is_v4(const struct ip_address *address)
{
    return memcmp(address->bytes, (uint8_t[12]){[10] = 0xff, 0xff}, 12) == 0;
}

static bool is_loopback(const struct ip_address *address)
{
    return is_v4(address) ? address->bytes[12] == 127 : memcmp(address->bytes, &in6addr_loopback, 16) == 0;
}

static bool shares_bits(const struct ip_address *a, const struct ip_address *b, int bits)
{
    bits = (int)min64(bits, 128);
    return memcmp(a->bytes, b->bytes, bits / 8) == 0 &&
           (bits % 8 == 0 || (a->bytes[bits / 8] ^ b->bytes[bits / 8]) >> (8 - bits % 8) == 0);
}

static struct ip_address from_socket(const struct sockaddr *any)
{
    const union socket_address *source = (const union socket_address *)any;
    struct ip_address address = {.bytes = {[10] = 0xff, 0xff}};
    if (any->sa_family == AF_INET)
        memcpy(address.bytes + 12, &((const struct sockaddr_in *)any)->sin_addr, 4);
    else
        memcpy(address.bytes, &source->v6.sin6_addr, 16);
    return address;
}

socklen_t address_for_socket(const struct ip_address *address, union socket_address *result)
{
    if (is_v4(address)) {
        result->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(address->port)};
        memcpy(&result->v4.sin_addr, address->bytes + 12, 4);
        return sizeof result->v4;
    }
    result->v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(address->port)};
    memcpy(&result->v6.sin6_addr, address->bytes, 16);
    return sizeof result->v6;
}

void address_format(const struct ip_address *address, char *text, size_t size)
{
    char host[INET6_ADDRSTRLEN];
    inet_ntop(is_v4(address) ? AF_INET : AF_INET6, address->bytes + (is_v4(address) ? 12 : 0), host, sizeof host);
    snprintf(text, size, is_v4(address) ? "%s:%d" : "[%s]:%d", host, address->port);
}

/* An address alone is a subnet of one. */
static bool parse_subnet(const char *item, struct ip_address *subnet)
{
    char host[INET6_ADDRSTRLEN + 1], *end;
    const char *slash = strchrnul(item, '/');
    snprintf(host, sizeof host, "%.*s", (int)(slash - item), item);
    *subnet = (struct ip_address){.bytes = {[10] = 0xff, 0xff}, .prefix = 128};
    int offset = inet_pton(AF_INET, host, subnet->bytes + 12) == 1 ? MAPPED_PREFIX : 0;
    if (!offset && inet_pton(AF_INET6, host, subnet->bytes) != 1)
        return false;
    if (!*slash)
        return true;
    long bits = strtol(slash + 1, &end, 10);
    subnet->prefix = offset + (uint8_t)bits;
    return end != slash + 1 && !*end && bits >= 0 && bits <= 128 - offset;
}

bool addresses_check_choice(const char *choice)
{
    char item[SETTING_ITEM_SIZE];
    while (settings_next_item(&choice, item))
        if (strchr(item, '/') && !parse_subnet(item, &(struct ip_address){0}))
            return explain("FERRY_INTERFACES has \"%s\", which is no subnet such as 10.1.0.0/16 or fd00::/64", item);
    return true;
}

static bool is_chosen(const char *choice, const char *name, const struct ip_address *address)
{
    char item[SETTING_ITEM_SIZE];
    struct ip_address subnet;
    bool is_empty = true;
    for (; settings_next_item(&choice, item); is_empty = false)
        if (parse_subnet(item, &subnet)
                ? is_v4(&subnet) == is_v4(address) && shares_bits(&subnet, address, subnet.prefix)
                : fnmatch(item, name, 0) == 0)
            return true;
    return is_empty;
}

struct candidate {
    struct ip_address address;
    const char *name;
    int64_t merit;
    int order;
};

/* Hardware comes before bridges and the like, whose speed is made up. */
static int64_t merit_of(const char *name, const struct ip_address *address)
{
    if (is_loopback(address))
        return is_v4(address) ? INT64_MAX : 0;
    char path[64], speed[16] = "";
    snprintf(path, sizeof path, "/sys/class/net/%s/speed", name);
    FILE *file = fopen(path, "re");
    if (file) {
        (void)!fgets(speed, sizeof speed, file);
        fclose(file);
    }
    snprintf(path, sizeof path, "/sys/class/net/%s/device", name);
    int64_t megabits = clamp64(strtol(speed, NULL, 10), 1, INT32_MAX);
    return ((int64_t)(access(path, F_OK) == 0) << 40) + 2 * megabits + is_v4(address);
}

static int by_merit(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;
    return a->merit != b->merit ? (a->merit < b->merit ? 1 : -1) : a->order - b->order;
}

static bool is_usable(const struct ifaddrs *entry)
{
    if (!entry->ifa_addr || !entry->ifa_netmask || !(entry->ifa_flags & IFF_UP))
        return false;
    const struct sockaddr_in6 *v6 = (const struct sockaddr_in6 *)entry->ifa_addr;
    return entry->ifa_addr->sa_family == AF_INET ||
           (entry->ifa_addr->sa_family == AF_INET6 && !IN6_IS_ADDR_LINKLOCAL(&v6->sin6_addr));
}

static struct ip_address address_of(const struct ifaddrs *entry)
{
    struct ip_address address = from_socket(entry->ifa_addr), mask = from_socket(entry->ifa_netmask);
    address.prefix = is_v4(&address) ? MAPPED_PREFIX : 0;
    for (int i = address.prefix / 8; i < 16; i++)
        address.prefix += __builtin_popcount(mask.bytes[i]);
    return address;
}

/* An address that is still being checked for duplicates is listed, but cannot be bound. */
static bool can_bind(const struct ip_address *address)
{
    union socket_address where;
    socklen_t length = address_for_socket(address, &where);
    int fd = socket(where.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool is_bound = bind(fd, &where.any, length) == 0;
    close(fd);
    return is_bound;
}

/* One address for each subnet of an interface is enough. */
static void add_to_card(const struct candidate *candidate, struct card *card, char names[][IF_NAMESIZE])
{
    struct ip_address address = candidate->address;
    address.interface = card->address_count;
    for (int i = card->address_count - 1; i >= 0; i--) {
        if (strcmp(names[i], candidate->name) != 0)
            continue;
        if (is_loopback(&address) || shares_bits(&address, &card->addresses[i], address.prefix))
            return;
        address.interface = i;
    }
    if (!is_v4(&address) && !can_bind(&address))
        return;
    snprintf(names[card->address_count], IF_NAMESIZE, "%s", candidate->name);
    card->addresses[card->address_count++] = address;
}

bool addresses_find(const char *choice, struct card *card, char names[CARD_ADDRESSES][IF_NAMESIZE])
{
    struct ifaddrs *entries;
    if (getifaddrs(&entries) != 0)
        return explain("cannot list the network interfaces: %m");
    struct candidate *candidates = must_allocate(0);
    char present[200] = "";
    int count = 0;
    for (const struct ifaddrs *entry = entries; entry; entry = entry->ifa_next) {
        if (!is_usable(entry))
            continue;
        struct ip_address address = address_of(entry);
        size_t used = strlen(present);
        if (!strstr(present, entry->ifa_name))
            snprintf(present + used, sizeof present - used, " %s", entry->ifa_name);
        if (!is_chosen(choice, entry->ifa_name, &address))
            continue;
        /* One without a carrier is kept, since its cable may be plugged in later, but it comes last. */
        int64_t merit = entry->ifa_flags & IFF_RUNNING ? merit_of(entry->ifa_name, &address) : -1;
        candidates = must_reallocate(candidates, (count + 1) * sizeof *candidates);
        candidates[count] = (struct candidate){address, entry->ifa_name, merit, count};
        count++;
    }
    qsort(candidates, count, sizeof *candidates, by_merit);
    for (int i = 0; i < count && card->address_count < CARD_ADDRESSES; i++)
        add_to_card(&candidates[i], card, names);
    free(candidates);
    freeifaddrs(entries);
    if (card->address_count == 0 && *choice)
        return explain("FERRY_INTERFACES is \"%s\", but no interface on %s matches; it has:%s", choice, card->host,
                       present);
    return card->address_count > 0 || explain("no network interface is up on %s", card->host);
}

/* One that both hosts have, as with docker0, would lead each back to itself. */
static bool leads_there(const struct ip_address *address, const struct card *from)
{
    for (int i = 0; i < from->address_count; i++)
        if (shares_bits(address, &from->addresses[i], 128))
            return false;
    return !is_loopback(address);
}

struct pairing {
    const struct card *cards[2];
    struct address_pair *pairs;
    int count;
    bool is_paired[2][CARD_ADDRESSES], has_direct[2][CARD_ADDRESSES];
};

/* Takes the pairs of which at least `fresh` addresses are in no pair yet. */
static void take_pairs(struct pairing *pairing, bool needs_subnet, int fresh)
{
    for (int i = 0; i < pairing->cards[0]->address_count; i++) {
        for (int k = 0; k < pairing->cards[1]->address_count && pairing->count < ADDRESS_PAIRS; k++) {
            const struct ip_address *a = &pairing->cards[0]->addresses[i], *b = &pairing->cards[1]->addresses[k];
            if (is_v4(a) != is_v4(b) || !leads_there(a, pairing->cards[1]) || !leads_there(b, pairing->cards[0]) ||
                !pairing->is_paired[0][i] + !pairing->is_paired[1][k] < fresh ||
                (needs_subnet && !shares_bits(a, b, (int)max64(a->prefix, b->prefix))))
                continue;
            bool *a_has_direct = &pairing->has_direct[0][a->interface % CARD_ADDRESSES];
            bool *b_has_direct = &pairing->has_direct[1][b->interface % CARD_ADDRESSES];
            bool is_direct = needs_subnet && !(*a_has_direct && *b_has_direct);
            *a_has_direct |= is_direct;
            *b_has_direct |= is_direct;
            pairing->is_paired[0][i] = pairing->is_paired[1][k] = true;
            pairing->pairs[pairing->count++] = (struct address_pair){i, k, is_direct};
        }
    }
}

int addresses_pair(const struct card *first, const struct card *second, struct address_pair pairs[ADDRESS_PAIRS])
{
    /* Within one network stack, every address is the same way. */
    if (first->network == second->network) {
        pairs[0] = (struct address_pair){0, 0, false};
        return first->address_count > 0 && second->address_count > 0;
    }
    struct pairing pairing = {{first, second}, pairs};
    take_pairs(&pairing, true, 2);
    take_pairs(&pairing, true, 1);
    take_pairs(&pairing, false, 2);
    take_pairs(&pairing, false, 1);
    return pairing.count;
}
