/* Frames that are kept until they are acknowledged, and queued again when the other end reports them missing. */
#include "net/link_parts.h"

enum { TRIES_ON_A_PATH = 8, TRIES_IN_ALL = 32, FRAMES_TO_TRUST = 256 };

void kept_count(struct link *link, const struct frame *frame, int64_t sign)
{
    link->kept_bytes += sign * frame->capacity;
    link->host->kept_bytes += sign * frame->capacity;
    if (frame_is_lent(frame))
        link->lent_bytes += sign * frame->header.bytes;
}

void kept_recall(struct link *link, const struct frame *frame, const void *copy)
{
    for (int i = 0; i < link->path_count; i++)
        if (link->paths[i]->posted > 0)
            link->paths[i]->rail->recall(link->paths[i], frame->header.sequence, copy);
}

static void replace_with_copy(struct link *link, struct frame *frame)
{
    struct frame *copy = frame_allocate(frame->header.bytes);
    int capacity = copy->capacity;
    *copy = *frame;
    copy->capacity = capacity;
    copy->payload = memcpy(copy->space, frame->payload, frame->header.bytes);
    copy->header.flags &= ~LOAN_FLAGS;
    list_append(&frame->in_order, &copy->in_order);
    list_unlink(&frame->in_order);
    if (!frame->is_in_flight) {
        list_append(&frame->in_queue, &copy->in_queue);
        list_unlink(&frame->in_queue);
    }
    kept_recall(link, frame, copy->payload);
    kept_count(link, frame, -1);
    kept_count(link, copy, 1);
    frame_free(frame);
}

void link_take_back(struct link *link, const void *memory, int64_t bytes)
{
    list_for_each (frame, &link->unacknowledged, struct frame, in_order)
        if (frame_is_lent(frame) && (uintptr_t)frame->payload - (uintptr_t)memory < (uintptr_t)bytes)
            replace_with_copy(link, frame);
}

static void release(struct link *link, struct frame *frame)
{
    if (frame->is_in_flight)
        frame->path->frames_in_flight--;
    else
        list_unlink(&frame->in_queue);
    list_unlink(&frame->in_order);
    kept_recall(link, frame, NULL);
    kept_count(link, frame, -1);
    frame_free(frame);
}

static void retire(struct link *link, struct frame *frame, int64_t now)
{
    if (frame->is_in_flight) {
        /* Any other acknowledgement may have waited for a ride, or be for an earlier try. */
        if (frame->tries == 1 && (frame->header.flags & FRAME_WANTS_ACK))
            path_note_round_trip(frame->path, now - frame->sent_at);
        frame->path->acknowledged_at = now;
        striping_note_arrived(frame->path, frame->header.bytes, now);
    }
    release(link, frame);
}

/* Puts the frames that were sent on the path up to a stamp, and have a number below `limit`, at the head of the
 * queue. Returns the one that has been tried most, or NULL. */
static struct frame *requeue(struct path *path, uint32_t stamp, uint64_t limit)
{
    struct link *link = path->link;
    struct list *head = link->queue.next;
    struct frame *worst = NULL;
    list_for_each (frame, &link->unacknowledged, struct frame, in_order) {
        if (frame->header.sequence >= limit)
            break;
        if (!frame->is_in_flight || frame->path != path || stamp_is_after(frame->header.stamp, stamp))
            continue;
        frame->is_in_flight = false;
        path->frames_in_flight--;
        striping_note_lost(path, frame->header.bytes);
        list_append(head, &frame->in_queue);
        worst = worst && worst->tries >= frame->tries ? worst : frame;
    }
    link_mark_due(link);
    return worst;
}

static void give_up_if_hopeless(struct link *link, const struct frame *frame)
{
    if (frame && link->state == LINK_OPEN && frame->tries >= TRIES_IN_ALL &&
        link->host->clock() - frame->first_sent_at > link->host->peer_timeout)
        link_fail(link, "%d tries to send to it all arrived damaged or not at all, the last at %s", frame->tries,
                  frame->path->address);
}

void kept_abandon_path(struct path *path)
{
    give_up_if_hopeless(path->link, requeue(path, path->stamp, UINT64_MAX));
}

static void take_nack(struct path *path, const struct frame_header *header, int64_t now)
{
    uint64_t limit = header->flags & FRAME_MASK_IS_ALL ? UINT64_MAX : header->acknowledged + MASK_BITS;
    if (path->probes == 1 && header->echo == path->stamp)
        path_note_round_trip(path, now - path->probed_at);
    path->probes = 0;
    struct frame *worst = requeue(path, header->echo, limit);
    if (!worst)
        return;
    path->acknowledged_at = now;
    path->link->wary_until = path->link->next_sequence + FRAMES_TO_TRUST;
    bool is_at_cap = worst->tries % TRIES_ON_A_PATH == 0;
    give_up_if_hopeless(path->link, worst);
    if (is_at_cap)
        path_on_down(path, "it loses or damages too much", false);
}

void kept_take_acknowledgement(struct path *path, const struct frame_header *header, int64_t now)
{
    struct link *link = path->link;
    list_for_each (frame, &link->unacknowledged, struct frame, in_order) {
        uint64_t ahead = frame->header.sequence - header->acknowledged;
        bool is_delivered = frame->header.sequence < header->acknowledged;
        if (!is_delivered && (ahead >= MASK_BITS || header->mask >> ahead == 0))
            break;
        if (is_delivered || header->mask >> ahead & 1)
            retire(link, frame, now);
    }
    if (!list_is_empty(&link->queue))
        link_mark_due(link);
    if (unlikely(header->kind == FRAME_NACK))
        take_nack(path, header, now);
}

void kept_release_all(struct link *link)
{
    list_for_each (frame, &link->unacknowledged, struct frame, in_order)
        release(link, frame);
}
