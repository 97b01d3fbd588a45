#include "p2p/unexpected.h"

#include "p2p/credit.h"
#include "p2p/posted.h"

_Static_assert(sizeof(struct message) <= MESSAGE_OVERHEAD, "credit must cover a message's record");

struct list unexpected_arrivals = LIST_INIT(unexpected_arrivals);

#define INDEX(form)                                                                                       \
    {                                                                                                     \
        .envelope_offset = offsetof(struct message, envelope) - offsetof(struct message, in_index[form]), \
        .ignored = (form)                                                                                 \
    }
static struct match_index indexes[WILDCARD_FORMS] = {INDEX(0), INDEX(1), INDEX(2), INDEX(3)};

/* Payload sizes go up from 32 bytes to EAGER_LIMIT, in four steps to each power of two. */
enum { SMALLEST_BITS = 5, SIZE_CLASSES = 1 + 4 * (16 - SMALLEST_BITS) };
#define SPARE_BYTES_PER_CLASS (1 * MIB)

static struct pool pools[SIZE_CLASSES];
static uint64_t retired_contexts[256];

static int size_class_of(int64_t bytes, int64_t *rounded)
{
    *rounded = 1 << SMALLEST_BITS;
    if (bytes <= *rounded)
        return 0;
    int bits = 63 - __builtin_clzll(bytes - 1), quarters = (int)((bytes - 1) >> (bits - 2)) + 1;
    *rounded = (int64_t)quarters << (bits - 2);
    return 4 * (bits - SMALLEST_BITS) + quarters - 4;
}

static int64_t kept_bytes(const struct message *message)
{
    return message->is_offer ? 0 : message->bytes + MESSAGE_OVERHEAD;
}

struct message *unexpected_add(struct peer *peer, const struct packet *packet, int64_t payload_bytes)
{
    int64_t rounded;
    int size_class = size_class_of(payload_bytes, &rounded);
    struct pool *pool = &pools[size_class];
    if (unlikely(!pool->block_size)) {
        pool->block_size = sizeof(struct message) + rounded;
        pool->spare_cap = (int)(SPARE_BYTES_PER_CLASS / pool->block_size);
    }
    struct message *message = pool_take(pool);
    message->envelope = packet->envelope;
    message->peer = peer;
    message->bytes = payload_bytes;
    message->ticket = packet->ticket;
    message->indexed_forms = 0;
    message->size_class = size_class;
    message->is_offer = packet->kind == PACKET_OFFER;
    message->arrived = 0;
    list_append(&unexpected_arrivals, &message->in_arrivals);
    credit_note_kept(kept_bytes(message));
    return message;
}

void message_free(struct message *message)
{
    credit_note_kept(-kept_bytes(message));
    pool_give(&pools[message->size_class], message);
}

void unexpected_remove(struct message *message)
{
    list_unlink(&message->in_arrivals);
    for (unsigned forms = message->indexed_forms; forms; forms &= forms - 1)
        match_index_remove(&indexes[__builtin_ctz(forms)], &message->in_index[__builtin_ctz(forms)]);
}

static struct message *message_at(struct list *arrival)
{
    return container_of(arrival, struct message, in_arrivals);
}

struct message *unexpected_search(const struct envelope *pattern)
{
    struct list *const end = &unexpected_arrivals;
    if (envelope_matches(pattern, &message_at(end->next)->envelope))
        return message_at(end->next);
    int form = wildcards_in(pattern);
    struct list *unindexed = end;
    while (unindexed->previous != end && !(message_at(unindexed->previous)->indexed_forms >> form & 1))
        unindexed = unindexed->previous;
    for (; unindexed != end; unindexed = unindexed->next) {
        message_at(unindexed)->indexed_forms |= 1 << form;
        match_index_add(&indexes[form], &message_at(unindexed)->in_index[form]);
    }
    struct list *link = match_index_find(&indexes[form], with_wildcards(pattern, form));
    return link ? container_of(link - form, struct message, in_index) : NULL;
}

static uint64_t *retirement_place(uint64_t context)
{
    return &retired_contexts[context / CONTEXT_LANES % ARRAY_LENGTH(retired_contexts)];
}

/* A place holds the last lane's context, so that zero is never one. */
void context_retire(uint64_t context)
{
    *retirement_place(context) = context | (CONTEXT_LANES - 1);
}

bool context_is_retired(uint64_t context)
{
    return *retirement_place(context) == (context | (CONTEXT_LANES - 1));
}
