#include "p2p/posted.h"

struct posted posted = {.recent = LIST_INIT(posted.recent)};

/* Each receive that a message passes by has this many later ones indexed at once, if it is among many. */
enum { INDEXED_PER_PASSED = 32, MOST_TO_INDEX = 1 << 18 };

void posted_add_to_index(struct transfer *receive)
{
    receive->stage = STAGE_INDEXED;
    receive->order = posted.next_order++;
    posted.indexed_by_form[wildcards_in(&receive->envelope)]++;
    match_index_add(&posted.index, &receive->link, POSTED_KEYING);
}

void posted_remove(struct transfer *receive)
{
    if (receive->stage == STAGE_POSTED) {
        list_unlink(&receive->link);
        return;
    }
    match_index_remove(&posted.index, &receive->link);
    posted.indexed_by_form[wildcards_in(&receive->envelope)]--;
}

static struct transfer *take_indexed(const struct envelope *envelope)
{
    struct transfer *oldest = NULL;
    for (int form = 0; form < WILDCARD_FORMS; form++) {
        if (posted.indexed_by_form[form] == 0)
            continue;
        struct list *link = match_index_find(&posted.index, with_wildcards(envelope, form), POSTED_KEYING);
        if (link && (!oldest || container_of(link, struct transfer, link)->order < oldest->order))
            oldest = container_of(link, struct transfer, link);
    }
    if (oldest)
        posted_remove(oldest);
    return oldest;
}

struct transfer *posted_search(const struct envelope *envelope)
{
    struct transfer *receive = posted.index.entry_count ? take_indexed(envelope) : NULL;
    while (!receive && !list_is_empty(&posted.recent) && !(receive = posted_take_oldest_recent(envelope))) {
        struct transfer *passed = list_first(&posted.recent, struct transfer, link);
        list_unlink(&passed->link);
        posted_add_to_index(passed);
        if (posted.index.entry_count > MANY_RECEIVES)
            posted.receives_to_index = min64(posted.receives_to_index + INDEXED_PER_PASSED, MOST_TO_INDEX);
    }
    return receive;
}

void posted_visit(void (*visit)(struct transfer *receive, void *argument), void *argument)
{
    for (size_t i = 0; posted.index.entry_count > 0 && i < posted.index.bucket_count; i++)
        list_for_each (receive, &posted.index.buckets[i], struct transfer, link)
            visit(receive, argument);
    list_for_each (receive, &posted.recent, struct transfer, link)
        visit(receive, argument);
}
