/* Making frames, and putting them on paths. */
#include "net/link_parts.h"

/* Packets closer together than this, with no round of progress between them, are a burst. */
#define BURST_GAP (20 * MICROSECOND)
#define LENDING_LIMIT (MASK_BITS * (int64_t)USUAL_LENT_PAYLOAD)
/* Acknowledgements come before this much is kept, so that frames are reused while they are in the cache. */
#define KEPT_WITHOUT_ACK (768 * KIB)

enum {
    /* A link may keep this fraction of the budget that is left, so absent peers cannot use it all. */
    SHARES = 8,
    BURSTS_TO_TRUST = 3,
};

static struct frame *oldest(const struct link *link)
{
    return list_first(&link->unacknowledged, struct frame, in_order);
}

static int64_t window_used(const struct link *link)
{
    return list_is_empty(&link->unacknowledged) ? 0 : (int64_t)(link->next_sequence - oldest(link)->header.sequence);
}

static int64_t share(const struct link *link)
{
    return (link->host->resend_budget - link->host->kept_bytes) / SHARES;
}

static bool put_on_path(struct path *path, struct frame_header *header, const void *payload)
{
    struct link *link = path->link;
    header->stamp = path->stamp + 1;
    receiver_describe(link, header);
    header->header_crc = frame_header_checksum(header);
    enum rail_answer answer = path->rail->send(path, header, payload);
    if (unlikely(answer != RAIL_DONE)) {
        if (!path->posted && !path->is_full) {
            path->completed_at = link->host->clock();
            link_check_by(link, path->completed_at + path_patience(path));
        }
        path->posted += answer == RAIL_POSTED;
        path->is_full = answer == RAIL_FULL;
        if (path->is_full)
            return false;
    }
    path->stamp++;
    link->ack_at = NEVER;
    return true;
}

bool sender_signal(struct path *path, enum frame_kind kind)
{
    struct frame_header header = {.kind = kind};
    header.echo = receiver_echo(path);
    return path->state == PATH_UP && !path->is_full && put_on_path(path, &header, NULL);
}

static bool keeps_enough_to_ask(const struct link *link)
{
    return link->kept_bytes >= min64(KEPT_WITHOUT_ACK, share(link) / 2);
}

static bool wants_ack(const struct link *link, const struct frame *frame)
{
    return keeps_enough_to_ask(link) || link->lent_bytes >= LENDING_LIMIT / 2 ||
           (link->stripes > 1 && frame->header.bytes >= SMALLEST_STRIPED) || frame->tries > 0 ||
           (frame->header.sequence % MASK_BITS == 0 && window_used(link) >= MASK_BITS) || link->host->is_closing;
}

static bool transmit(struct path *path, struct frame *frame, int64_t now)
{
    struct link *link = path->link;
    struct frame_header *header = &frame->header;
    /* An earlier try may have summed the application's own memory, which can change if it is a window's. */
    header->payload_crc = checksum(frame->payload, header->bytes);
    header->flags = (header->flags & LOAN_FLAGS) | (wants_ack(link, frame) ? FRAME_WANTS_ACK : 0) |
                    (frame->tries ? FRAME_IS_RESENT : 0);
    if (!put_on_path(path, header, frame->payload))
        return false;
    link->host->counters.frames++;
    link->host->counters.resends += frame->tries > 0;
    if (frame->tries++ == 0)
        frame->first_sent_at = now;
    frame->sent_at = now;
    frame->path = path;
    frame->is_in_flight = true;
    striping_note_sent(path, header->bytes, now);
    if (path->frames_in_flight++ == 0) {
        path->acknowledged_at = now;
        link_check_by(link, now + path_patience(path));
    }
    return true;
}

static void pump(struct link *link, int64_t now)
{
    list_for_each (frame, &link->queue, struct frame, in_queue) {
        struct path *path = striping_choose(link, frame, now);
        if (!path || !transmit(path, frame, now))
            return;
        list_unlink(&frame->in_queue);
    }
}

static void enqueue(struct link *link, struct frame *frame)
{
    frame->header.sequence = link->next_sequence++;
    list_append(&link->unacknowledged, &frame->in_order);
    list_append(&link->queue, &frame->in_queue);
    /* The packets around a loan are no burst, and each would set a timer. */
    link->burst_bytes += frame_is_lent(frame) ? 0 : frame->header.bytes;
}

static void seal_batch(struct link *link)
{
    struct frame *batch = link->batch;
    batch->header.bytes = link->batch_next - batch->space;
    link->batch = NULL;
    link->batch_next = link->batch_end = NULL;
    enqueue(link, batch);
}

/* A batch that could not go yet stays open for more. */
void sender_flush(struct link *link)
{
    if (list_is_empty(&link->queue) && !link->batch)
        return;
    int64_t now = link->host->clock();
    pump(link, now);
    if (link->batch && list_is_empty(&link->queue) && link->first_path) {
        seal_batch(link);
        pump(link, now);
    }
}

/* Returns a frame for as much of `bytes` as the budget allows, or NULL. An idle link always gets a small one, and no
 * link is refused before it has asked for an acknowledgement, which would otherwise come only by a timer. */
static struct frame *take_frame(struct link *link, int64_t bytes)
{
    if (window_used(link) >= FRAME_WINDOW)
        return NULL;
    int64_t room = share(link) - link->kept_bytes;
    if (unlikely(frame_capacity_for(bytes) > room)) {
        if (link->kept_bytes > 0 && keeps_enough_to_ask(link))
            return NULL;
        bytes = min64(bytes, room >= USUAL_COPIED_PAYLOAD ? USUAL_COPIED_PAYLOAD
                             : room >= MEDIUM_FRAME       ? MEDIUM_FRAME
                                                          : SMALL_FRAME);
    }
    return frame_allocate(bytes);
}

/* Waiting for company costs a timer, so two packets alone are not worth it, unless a longer burst came last.
 * After several, even the first packet waits, but only on a link whose timer keeps someone on duty to flush it. */
static bool is_in_burst(struct link *link, int64_t now)
{
    if (link->sent_after_flush != link->host->flushes || now - link->sent_at > BURST_GAP) {
        link->sent_after_flush = link->host->flushes;
        bool was_burst = link->has_batched && link->burst_bytes > 4 * record_size(8);
        link->bursts_in_a_row = was_burst ? (int)min64(link->bursts_in_a_row + 1, BURSTS_TO_TRUST) : 0;
        link->last_burst_bytes = link->burst_bytes;
        link->burst_bytes = link->burst_frames = 0;
        link->has_batched = false;
    }
    int sent_alone = link->bursts_in_a_row == BURSTS_TO_TRUST ? 0 : link->bursts_in_a_row > 0 ? 1 : 2;
    return link->burst_frames++ >= sent_alone && list_is_linked(&link->in_timed);
}

static bool open_batch(struct link *link, int64_t bytes, bool follows_another)
{
    bool is_long = follows_another || link->last_burst_bytes > MEDIUM_FRAME || record_size(bytes) > MEDIUM_FRAME / 2;
    int64_t size = min64(is_long ? USUAL_COPIED_PAYLOAD : MEDIUM_FRAME, link->largest_copied);
    struct frame *batch = take_frame(link, size);
    if (!batch)
        return false;
    size = min64(size, batch->capacity);
    if (record_size(bytes) > size) {
        frame_free(batch);
        return false;
    }
    batch->header.kind = FRAME_BATCH;
    kept_count(link, batch, 1);
    link->batch = batch;
    link->batch_next = batch->space;
    link->batch_end = batch->space + size;
    link->has_batched = true;
    link_mark_due(link);
    return true;
}

static void enqueue_single(struct link *link, struct frame *frame, const struct packet *packet, int64_t bytes)
{
    frame->header.kind = FRAME_SINGLE;
    frame->header.packet = *packet;
    frame->header.bytes = bytes;
    kept_count(link, frame, 1);
    enqueue(link, frame);
}

static int64_t send_single(struct link *link, const struct packet *packet, struct cursor *data, int64_t bytes,
                           int64_t now)
{
    bool takes_long_frames = link->stripes == 1 && !link_is_losing(link);
    bytes = min64(min64(bytes, link->largest_copied), takes_long_frames ? bytes : USUAL_COPIED_PAYLOAD);
    struct frame *frame = take_frame(link, bytes);
    if (!frame)
        return -1;
    bytes = min64(bytes, frame->capacity);
    enqueue_single(link, frame, packet, bytes);
    /* The copy is only for resending, so it can be made while the frame is on its way. */
    bool copies_later = !data->type && bytes > MEDIUM_FRAME;
    if (copies_later) {
        frame->payload = cursor_address(data);
        pump(link, now);
        frame->payload = frame->space;
    }
    cursor_pack(data, frame->space, bytes);
    if (copies_later)
        kept_recall(link, frame, frame->space);
    else
        pump(link, now);
    return bytes;
}

/* Returns false for a link that has ended, which swallows the data. */
static bool prepare(struct link *link, struct cursor *data, int64_t bytes)
{
    if (unlikely(link->state == LINK_UNUSED))
        paths_open(link, 0);
    if (unlikely(link->state == LINK_ENDED)) {
        data->position += bytes;
        return false;
    }
    if (link->batch)
        seal_batch(link);
    return true;
}

int64_t link_send(struct link *link, const struct packet *packet, struct cursor *data, int64_t bytes)
{
    if (!link_batch_has_room(link, bytes)) {
        struct link_host *host = link->host;
        bool had_batch = link->batch != NULL;
        if (!prepare(link, data, bytes))
            return bytes;
        int64_t now = host->clock();
        pump(link, now);
        bool is_flush_coming = host->is_gathering || !list_is_empty(&link->queue);
        bool may_wait =
            bytes <= LARGEST_BATCHED &&
            (is_flush_coming || ((had_batch || is_in_burst(link, now)) && host->handlers.promise_flush(now)));
        if (!may_wait || !open_batch(link, bytes, had_batch)) {
            bytes = send_single(link, packet, data, bytes, now);
            link->sent_at = host->clock();
            return bytes;
        }
    }
    *link_add_to_batch(link, data, bytes) = *packet;
    return bytes;
}

int64_t link_lend(struct link *link, const struct packet *packet, struct cursor *data, int64_t bytes)
{
    if (data->type || bytes <= LARGEST_BATCHED)
        return link_send(link, packet, data, bytes);
    if (!list_is_empty(&link->queue) || link->lent_bytes >= LENDING_LIMIT)
        return -1;
    if (!prepare(link, data, bytes))
        return bytes;
    struct frame *frame = take_frame(link, 0);
    if (frame) {
        bytes = min64(bytes, striping_fragment_size(link));
        frame->header.flags = FRAME_IS_LENT | (link->host->handlers.is_steady(packet) ? FRAME_IS_STEADY : 0);
        frame->payload = cursor_address(data);
        data->position += bytes;
        enqueue_single(link, frame, packet, bytes);
    }
    pump(link, link->host->clock());
    return frame ? bytes : -1;
}

void sender_clear(struct link *link)
{
    if (link->batch)
        seal_batch(link);
    kept_release_all(link);
}
