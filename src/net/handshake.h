/* How the two ends of a path prove that they hold the same key, before either reads a frame.
 *
 *   listener -> challenge      dialler -> hello      listener -> welcome
 *
 * Each proof is an HMAC over both nonces and both names, so it is of no use to any other process or connection. */
#pragma once
#include "boot/process.h"
#include "net/rail.h"

enum { NONCE_SIZE = 16, PROOF_SIZE = 32 };

struct challenge {
    char protocol[8]; /* with its version */
    uint8_t nonce[NONCE_SIZE];
};

struct hello {
    struct challenge challenge; /* the dialler's own */
    struct process_name from, to;
    uint64_t key_id, path_number;
    struct card card;
    uint8_t proof[PROOF_SIZE];
};

struct welcome {
    uint8_t proof[PROOF_SIZE];
};

void handshake_challenge(struct challenge *challenge);

/* Also works out the welcome to expect. Returns false if the challenge is not of this protocol and version. */
bool handshake_hello(const struct path *path, const struct challenge *challenge, struct hello *hello,
                     struct welcome *expected);

/* Returns the path that the dialler has the right to, making its link if need be, or else NULL. */
struct path *handshake_admit(const struct challenge *challenge, const struct hello *hello, struct welcome *welcome);

bool handshake_is_welcome(const struct welcome *welcome, const struct welcome *expected);
