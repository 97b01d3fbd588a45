/* A port's name is all that a stranger needs to reach its owner, as text that fits MPICH's 256 bytes. */
#pragma once
#include "boot/process.h"
#include "p2p/guests.h"

enum { PORT_NAME_SIZE = 256, PORT_SECRET_SIZE = 16 };

struct port_secret {
    uint8_t bytes[PORT_SECRET_SIZE];
};

struct port_address {
    struct process_name owner;
    struct port_secret secret;
    struct contact contact; /* without a public key */
};

struct port_proof {
    uint8_t bytes[KEY_SECRET_SIZE];
};

/* Shows that one holds the secret, without giving it away. Even challenges are port_key's. */
struct port_proof port_prove(const struct port_secret *secret, uint64_t challenge);

/* What the holder of the name proves to the owner's listener. */
struct key port_key(const struct port_secret *secret);

void port_name_write(char name[static PORT_NAME_SIZE], const struct port_secret *secret, const struct contact *own);

/* Blanks and line ends around the name do not count. Explains a malformed name and returns false. */
bool port_name_read(const char *name, struct port_address *address);
