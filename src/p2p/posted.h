/* Receives that wait for a message. Most messages match the oldest, so receives sit in a plain list, and move to the
 * index only when a message passes them by. Every indexed receive is thus older than every listed one. */
#pragma once
#include "p2p/match_index.h"
#include "p2p/transfer.h"

/* So many that their index does not stay in the nearest cache. */
enum { MANY_RECEIVES = 64 };

INTERNAL struct posted {
    struct list recent;
    struct match_index index;
    size_t indexed_by_form[WILDCARD_FORMS];
    uint64_t next_order;
    int64_t receives_to_index; /* as they are posted */
} posted;

static inline bool envelope_matches(const struct envelope *pattern, const struct envelope *envelope)
{
    return pattern->context == envelope->context && (pattern->tag == envelope->tag || pattern->tag == MPI_ANY_TAG) &&
           (pattern->source == envelope->source || pattern->source == MPI_ANY_SOURCE);
}

static inline bool posted_has_any(void)
{
    return !list_is_empty(&posted.recent) || posted.index.entry_count > 0;
}

#define POSTED_KEYING ((struct keying){offsetof(struct transfer, envelope) - offsetof(struct transfer, link), 0})

void posted_add_to_index(struct transfer *receive);

static inline void posted_add(struct transfer *receive)
{
    /* Where messages come out of order, indexing now saves a walk over cold memory later. */
    if (unlikely(posted.receives_to_index > 0) && list_is_empty(&posted.recent)) {
        posted.receives_to_index--;
        posted_add_to_index(receive);
    } else {
        list_append(&posted.recent, &receive->link);
    }
}

/* For an index that has had entries, and has no wildcards. */
ALWAYS_INLINE struct transfer *posted_find_exact(const struct envelope *envelope)
{
    struct list *link = match_index_find(&posted.index, with_wildcards(envelope, 0), POSTED_KEYING);
    return link ? container_of(link, struct transfer, link) : NULL;
}

ALWAYS_INLINE void posted_remove_exact(struct transfer *receive)
{
    match_index_remove(&posted.index, &receive->link);
    posted.indexed_by_form[0]--;
}

/* `visit` may remove the receive that it is given. */
void posted_visit(void (*visit)(struct transfer *receive, void *argument), void *argument);

void posted_remove(struct transfer *receive);
struct transfer *posted_search(const struct envelope *envelope);

static inline struct transfer *posted_oldest_if_matching(const struct envelope *envelope)
{
    struct transfer *oldest = list_first(&posted.recent, struct transfer, link);
    return !list_is_empty(&posted.recent) && envelope_matches(&oldest->envelope, envelope) ? oldest : NULL;
}

static inline struct transfer *posted_take_oldest_recent(const struct envelope *envelope)
{
    struct transfer *oldest = posted_oldest_if_matching(envelope);
    if (oldest)
        list_unlink(&oldest->link);
    return oldest;
}

/* Of those that are not indexed. A lone receive is as quickly tried where it is. */
static inline bool posted_has_one_at_most(void)
{
    return posted.recent.next == posted.recent.previous;
}

/* Removes and returns the oldest receive that matches, or NULL. */
static inline struct transfer *posted_take(const struct envelope *envelope)
{
    if (unlikely(posted.index.entry_count > 0))
        return posted_search(envelope);
    struct transfer *receive = posted_take_oldest_recent(envelope);
    return likely(receive) || posted_has_one_at_most() ? receive : posted_search(envelope);
}
