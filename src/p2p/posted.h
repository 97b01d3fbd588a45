/* Receives that wait for a message. Most messages match the oldest, so receives sit in a plain list, and move to the
 * index only when a message passes them by. Every indexed receive is thus older than every listed one. */
#pragma once
#include "p2p/match_index.h"
#include "p2p/transfer.h"

INTERNAL struct posted {
    struct list recent;
    struct match_index index;
    size_t indexed_by_form[WILDCARD_FORMS];
    uint64_t next_order;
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

static inline void posted_add(struct transfer *receive)
{
    list_append(&posted.recent, &receive->link);
}

/* `visit` may remove the receive that it is given. */
void posted_visit(void (*visit)(struct transfer *receive, void *argument), void *argument);

void posted_remove(struct transfer *receive);
struct transfer *posted_search(const struct envelope *envelope);

static inline struct transfer *posted_take_oldest_recent(const struct envelope *envelope)
{
    struct transfer *oldest = list_first(&posted.recent, struct transfer, link);
    if (list_is_empty(&posted.recent) || !envelope_matches(&oldest->envelope, envelope))
        return NULL;
    list_unlink(&oldest->link);
    return oldest;
}

/* Removes and returns the oldest receive that matches, or NULL. */
static inline struct transfer *posted_take(const struct envelope *envelope)
{
    if (unlikely(posted.index.entry_count > 0))
        return posted_search(envelope);
    struct transfer *receive = posted_take_oldest_recent(envelope);
    return likely(receive) || list_is_empty(&posted.recent) ? receive : posted_search(envelope);
}
