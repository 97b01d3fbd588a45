#include "net/handshake.h"

#include "base/random.h"
#include "boot/job.h"
#include "net/libraries.h"
#include "net/net.h"

/* The number changes with anything on the wire. A machine of the other byte order fails on the names. */
static const char protocol[8] = "Ferry/1";

enum role { DIALLER, LISTENER };

static void prove(uint8_t *proof, enum role role, const struct key *key, const struct challenge *challenge,
                  const struct hello *hello)
{
    struct {
        uint64_t role;
        struct challenge challenge;
        struct hello hello;
    } transcript = {role, *challenge, *hello};
    libraries.hmac(proof, (const uint8_t *)&transcript, offsetof(__typeof__(transcript), hello.proof), key->secret);
}

static bool is_ours(const struct challenge *challenge)
{
    return memcmp(challenge->protocol, protocol, sizeof protocol) == 0;
}

void handshake_challenge(struct challenge *challenge)
{
    memcpy(challenge->protocol, protocol, sizeof protocol);
    random_fill(challenge->nonce, sizeof challenge->nonce);
}

bool handshake_hello(const struct path *path, const struct challenge *challenge, struct hello *hello,
                     struct welcome *expected)
{
    const struct link *link = path->link;
    *hello = (struct hello){.from = process_name(job.rank),
                            .to = link->name,
                            .key_id = link->key.id,
                            .path_number = path->number,
                            .card = net.card};
    handshake_challenge(&hello->challenge);
    prove(hello->proof, DIALLER, &link->key, challenge, hello);
    prove(expected->proof, LISTENER, &link->key, challenge, hello);
    return is_ours(challenge);
}

static bool is_same(struct process_name a, struct process_name b)
{
    return a.job == b.job && a.job_size == b.job_size && a.rank == b.rank;
}

/* A link outlives the admission of the key that it was made with. */
static const struct key *key_for(const struct hello *hello)
{
    if (hello->from.job == job.id)
        return hello->key_id == job.id && hello->from.job_size == job.size ? net_find_key(job.id) : NULL;
    const struct key *key = net_find_key(hello->key_id);
    for (int process = job.size; !key && process < net.capacity; process++) {
        const struct link *link = net.links[process];
        if (link && is_same(link->name, hello->from) && link->key.id == hello->key_id)
            key = &link->key;
    }
    return key;
}

struct path *handshake_admit(const struct challenge *challenge, const struct hello *hello, struct welcome *welcome)
{
    struct process_name self = process_name(job.rank), from = hello->from;
    const struct key *key = key_for(hello);
    if (!key || !is_ours(&hello->challenge) || !is_same(hello->to, self))
        return NULL;
    uint8_t proof[PROOF_SIZE];
    prove(proof, DIALLER, key, challenge, hello);
    if (libraries.compare_secrets(proof, hello->proof) != 0 || from.rank < 0 || from.rank >= from.job_size ||
        is_same(from, self))
        return NULL;
    prove(welcome->proof, LISTENER, key, challenge, hello);
    struct link *link = net_link(process_number(from), &hello->card, key);
    if (link->state == LINK_ENDED || hello->path_number >= (uint64_t)link->path_count)
        return NULL;
    return link->paths[hello->path_number];
}

bool handshake_is_welcome(const struct welcome *welcome, const struct welcome *expected)
{
    return libraries.compare_secrets(welcome->proof, expected->proof) == 0;
}
