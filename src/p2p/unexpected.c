#include "p2p/unexpected.h"

#include "p2p/credit.h"
#include "p2p/receive.h"

_Static_assert(sizeof(struct message) <= MESSAGE_OVERHEAD, "credit must cover a message's record");

struct list unexpected_arrivals = LIST_INIT(unexpected_arrivals);

static struct match_index indexes[WILDCARD_FORMS];

/* Payload sizes go up from 32 bytes to LONGEST_EAGER, in four steps to each power of two. */
enum { SMALLEST_BITS = 5, SIZE_CLASSES = 1 + 4 * (19 - SMALLEST_BITS) };
#define SPARE_BYTES_PER_CLASS (1 * MIB)
#define SPARE_BYTES_IF_SMALLEST (4 * MIB)

enum { HEAD_MATCHES_TO_TRUST = 16, TAGS_AHEAD = 3 };
static int head_matches = HEAD_MATCHES_TO_TRUST; /* searches in a row that the oldest message answered */

static struct pool pools[SIZE_CLASSES];
uint64_t retired_contexts[256];

static int size_class_of(int64_t bytes, int64_t *rounded)
{
    *rounded = 1 << SMALLEST_BITS;
    if (bytes <= *rounded)
        return 0;
    int bits = 63 - __builtin_clzll(bytes - 1), quarters = (int)((bytes - 1) >> (bits - 2)) + 1;
    *rounded = (int64_t)quarters << (bits - 2);
    return 4 * (bits - SMALLEST_BITS) + quarters - 4;
}

/* In reverse, so that the exact form's link lies beside the fields that every message touches. */
static ptrdiff_t link_offset(int form)
{
    return offsetof(struct message, in_index) + (WILDCARD_FORMS - 1 - form) * sizeof(struct list);
}

static struct list *link_of(struct message *message, int form)
{
    return (struct list *)((char *)message + link_offset(form));
}

static struct keying keying_for(int form)
{
    return (struct keying){(ptrdiff_t)offsetof(struct message, envelope) - link_offset(form), form};
}

static struct message *message_at(struct list *arrival)
{
    return container_of(arrival, struct message, in_arrivals);
}

static int64_t kept_bytes(const struct message *message)
{
    return message->is_offer ? 0 : message->bytes + MESSAGE_OVERHEAD;
}

ALWAYS_INLINE struct message *add(struct peer *peer, const struct packet *packet, int64_t payload_bytes, bool is_offer)
{
    int64_t rounded;
    int size_class = size_class_of(payload_bytes, &rounded);
    struct pool *pool = &pools[size_class];
    if (unlikely(!pool->block_size)) {
        pool->block_size = sizeof(struct message) + rounded;
        pool->spare_cap =
            (int)(((size_class == 0 ? SPARE_BYTES_IF_SMALLEST : SPARE_BYTES_PER_CLASS) / pool->block_size));
    }
    struct message *message = pool_take(pool);
    __builtin_prefetch((char *)pool->spare + link_offset(0));
    __builtin_prefetch((char *)pool->spare + sizeof *message);
    message->envelope = packet->envelope;
    message->peer = peer;
    message->bytes = payload_bytes;
    message->ticket = packet->ticket;
    message->indexed_forms = 0;
    message->size_class = size_class;
    message->is_offer = is_offer;
    message->arrived = 0;
    credit_note_kept(kept_bytes(message));
    /* Where receives come out of order, indexing now saves a walk over cold memory later. */
    if (head_matches < HEAD_MATCHES_TO_TRUST &&
        (list_is_empty(&unexpected_arrivals) || message_at(unexpected_arrivals.previous)->indexed_forms & 1)) {
        message->indexed_forms = 1;
        match_index_add(&indexes[0], link_of(message, 0), keying_for(0));
    }
    list_append(&unexpected_arrivals, &message->in_arrivals);
    if (unlikely(meter.is_on) && packet->envelope.context % CONTEXT_LANES == LANE_POINT_TO_POINT) {
        meter.unexpected_messages++;
        meter_note_event(EVENT_UNEXPECTED_MESSAGE, peer->process, packet->envelope.tag, payload_bytes);
    }
    return message;
}

struct message *unexpected_add(struct peer *peer, const struct packet *packet, int64_t payload_bytes)
{
    return add(peer, packet, payload_bytes, packet->kind == PACKET_OFFER);
}

FLATTENED void unexpected_add_small(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes,
                                    const struct envelope *coming)
{
    if (indexes[0].entry_count > 0)
        match_index_prefetch_bucket(&indexes[0], *coming);
    bytes = clamp64(bytes, 0, 1 << SMALLEST_BITS);
    struct message *message = add(peer, packet, bytes, false);
    copy_bytes(message->payload, payload, bytes);
    message->arrived = bytes;
}

void message_free(struct message *message)
{
    credit_note_kept(-kept_bytes(message));
    pool_give(&pools[message->size_class], message);
}

/* It loads first, since a processor may hold every load back until it knows where the stores before it go. */
void unexpected_remove(struct message *message)
{
    unsigned forms = message->indexed_forms;
    struct list arrival = message->in_arrivals;
    if (forms & 1)
        match_index_remove(&indexes[0], link_of(message, 0));
    list_unlink(&arrival);
    for (forms &= ~1U; forms; forms &= forms - 1)
        match_index_remove(&indexes[__builtin_ctz(forms)], link_of(message, __builtin_ctz(forms)));
}

static NOINLINE void index_the_rest(int form)
{
    struct list *const end = &unexpected_arrivals, *unindexed = end;
    while (unindexed->previous != end && !(message_at(unindexed->previous)->indexed_forms >> form & 1))
        unindexed = unindexed->previous;
    for (; unindexed != end; unindexed = unindexed->next) {
        message_at(unindexed)->indexed_forms |= 1 << form;
        match_index_add(&indexes[form], link_of(message_at(unindexed), form), keying_for(form));
    }
}

static bool are_all_indexed(int form)
{
    return message_at(unexpected_arrivals.previous)->indexed_forms >> form & 1;
}

ALWAYS_INLINE struct message *oldest_if_matching(const struct envelope *pattern)
{
    struct message *oldest = message_at(unexpected_arrivals.next);
    if (!envelope_matches(pattern, &oldest->envelope))
        return NULL;
    head_matches += head_matches < HEAD_MATCHES_TO_TRUST;
    return oldest;
}

ALWAYS_INLINE struct message *search_index(const struct envelope *pattern, int form)
{
    if (form == 0)
        head_matches = 0;
    /* Receives are often posted in the order of their tags. */
    match_index_prefetch_entry(&indexes[form], with_wildcards(pattern, form), TAGS_AHEAD);
    struct list *link = match_index_find(&indexes[form], with_wildcards(pattern, form), keying_for(form));
    return link ? (struct message *)((char *)link - link_offset(form)) : NULL;
}

struct message *unexpected_search(const struct envelope *pattern)
{
    struct message *oldest = oldest_if_matching(pattern);
    if (oldest)
        return oldest;
    int form = wildcards_in(pattern);
    if (!are_all_indexed(form))
        index_the_rest(form);
    return form == 0 ? search_index(pattern, 0) : search_index(pattern, form);
}

static bool is_whole(const struct message *message, int64_t capacity)
{
    return !message->ticket && message->arrived == message->bytes && message->bytes <= capacity;
}

FLATTENED int64_t unexpected_take_small(struct envelope pattern, void *buffer, int64_t capacity)
{
    if (wildcards_in(&pattern))
        __builtin_unreachable();
    struct message *message = oldest_if_matching(&pattern);
    if (!message && !(are_all_indexed(0) && (message = search_index(&pattern, 0))))
        return -1;
    int64_t bytes = message->bytes;
    if (unlikely((uint64_t)bytes > 1 << SMALLEST_BITS || !is_whole(message, capacity) || message->indexed_forms > 1))
        return -1;
    copy_bytes(buffer, message->payload, bytes);
    unexpected_remove(message);
    message_free(message);
    return bytes;
}

FLATTENED struct message *unexpected_deliver(struct transfer *receive, struct envelope pattern)
{
    struct message *message = unexpected_search(&pattern);
    if (!message) {
        posted_add(receive);
        return NULL;
    }
    if (unlikely(!is_whole(message, receive->bytes))) {
        unexpected_remove(message);
        return message;
    }
    receive_whole(receive, message->peer, &message->envelope, message->payload, message->bytes);
    unexpected_remove(message);
    message_free(message);
    return NULL;
}

void context_retire(uint64_t context)
{
    *retirement_place(context) = context | (CONTEXT_LANES - 1);
}
