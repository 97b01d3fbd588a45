#include "dynamic/port_name.h"

#include "base/say.h"
#include "boot/job.h"
#include "net/libraries.h"

#define PREFIX "ferry:"
#define BLANKS " \t\r\n"
#define ENCODING sodium_base64_VARIANT_URLSAFE_NO_PADDING

enum { MOST_ADDRESSES = 6 };

/* It ends after the last address that there is. */
struct packed {
    uint64_t checksum; /* of the rest, so that a name that was cut or mistyped leads nowhere */
    struct process_name owner;
    struct port_secret secret;
    uint64_t place, door, network;
    struct ip_address addresses[MOST_ADDRESSES];
};

_Static_assert(sizeof PREFIX - 1 + sodium_base64_ENCODED_LEN(sizeof(struct packed), ENCODING) <= PORT_NAME_SIZE,
               "the longest name fits");

struct port_proof port_prove(const struct port_secret *secret, uint64_t challenge)
{
    uint8_t padded[crypto_auth_hmacsha256_KEYBYTES] = {0};
    struct port_proof proof;
    memcpy(padded, secret, sizeof *secret);
    libraries.hmac(proof.bytes, (const uint8_t *)&challenge, sizeof challenge, padded);
    return proof;
}

struct key port_key(const struct port_secret *secret)
{
    struct key key;
    struct port_proof for_id = port_prove(secret, 0), for_secret = port_prove(secret, 2);
    memcpy(&key.id, &for_id, sizeof key.id);
    memcpy(key.secret, &for_secret, sizeof key.secret);
    return key;
}

static uint64_t checksum_of(const struct packed *packed, size_t size)
{
    uint64_t sum = 0;
    for (size_t at = sizeof packed->checksum; at < size; at++)
        sum = scramble(sum + 1 + ((const uint8_t *)packed)[at]);
    return sum;
}

void port_name_write(char name[static PORT_NAME_SIZE], const struct port_secret *secret, const struct contact *own)
{
    struct packed packed = {0, process_name(job.rank), *secret, own->place, own->door, own->card.network};
    size_t address_bytes = min64(own->card.address_count, MOST_ADDRESSES) * sizeof(struct ip_address);
    size_t size = offsetof(struct packed, addresses) + address_bytes;
    memcpy(packed.addresses, own->card.addresses, address_bytes);
    packed.checksum = checksum_of(&packed, size);
    libraries.to_base64(stpcpy(name, PREFIX), PORT_NAME_SIZE - strlen(PREFIX), (uint8_t *)&packed, size, ENCODING);
}

bool port_name_read(const char *name, struct port_address *address)
{
    struct packed packed = {0};
    size_t size = 0;
    if (!libraries_load())
        return false;
    name += strspn(name, BLANKS);
    if (strncmp(name, PREFIX, strlen(PREFIX)) != 0)
        return explain("\"%.40s\" is not the name of a port; those that MPI_Open_port makes start with \"" PREFIX "\"",
                       name);
    name += strlen(PREFIX);
    if (libraries.from_base64((uint8_t *)&packed, sizeof packed, name, strlen(name), BLANKS, &size, NULL, ENCODING) !=
            0 ||
        size < offsetof(struct packed, addresses) || packed.checksum != checksum_of(&packed, size) ||
        packed.owner.rank < 0 || packed.owner.rank >= packed.owner.job_size)
        return explain("the name of the port is damaged or incomplete");
    *address = (struct port_address){packed.owner, packed.secret, {packed.place, packed.door}};
    struct card *card = &address->contact.card;
    *card = (struct card){.network = packed.network, .host = "the port's host"};
    card->address_count = (size - offsetof(struct packed, addresses)) / sizeof(struct ip_address);
    memcpy(card->addresses, packed.addresses, sizeof packed.addresses);
    return true;
}
