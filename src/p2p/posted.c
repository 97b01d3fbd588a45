#include "p2p/posted.h"

struct posted posted = {.recent = LIST_INIT(posted.recent)};

static const struct keying keying = {offsetof(struct transfer, envelope) - offsetof(struct transfer, link), 0};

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
    if (likely(posted.indexed_by_form[0] == posted.index.entry_count)) {
        struct list *link = match_index_find(&posted.index, with_wildcards(envelope, 0), keying);
        if (!link)
            return NULL;
        match_index_remove(&posted.index, link);
        posted.indexed_by_form[0]--;
        return container_of(link, struct transfer, link);
    }
    struct transfer *oldest = NULL;
    for (int form = 0; form < WILDCARD_FORMS; form++) {
        if (posted.indexed_by_form[form] == 0)
            continue;
        struct list *link = match_index_find(&posted.index, with_wildcards(envelope, form), keying);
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
        passed->stage = STAGE_INDEXED;
        passed->order = posted.next_order++;
        posted.indexed_by_form[wildcards_in(&passed->envelope)]++;
        match_index_add(&posted.index, &passed->link, keying);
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
