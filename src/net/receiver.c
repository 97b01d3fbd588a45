/* Checking frames, and delivering each once and in order. */
#include "net/link_parts.h"

void receiver_describe(const struct link *link, struct frame_header *header)
{
    header->acknowledged = link->expected;
    header->mask = 0;
    list_for_each (frame, &link->held, struct frame, in_order) {
        if (frame->header.sequence - link->expected >= MASK_BITS)
            return;
        header->mask |= (uint64_t)1 << (frame->header.sequence - link->expected);
    }
    header->flags |= FRAME_MASK_IS_ALL;
}

/* A frame that is still being read is not missing. */
uint32_t receiver_echo(const struct path *path)
{
    uint32_t echo = path->seen_stamp;
    list_for_each (arrival, &path->link->arrivals, struct arrival, in_link)
        if (arrival->path == path && !stamp_is_after(arrival->header.stamp, echo))
            echo = arrival->header.stamp - 1;
    return echo;
}

/* What finds no room stays owed, and the link is due again when there is some. */
void receiver_flush(struct link *link)
{
    for (int i = 0; i < link->path_count; i++)
        if (unlikely(link->paths[i]->owes_nack) && sender_signal(link->paths[i], FRAME_NACK))
            link->paths[i]->owes_nack = false;
    if (link->ack_at == 0 && !sender_signal(link->last_heard, FRAME_ACK) && link->first_path)
        sender_signal(link->first_path, FRAME_ACK);
}

static void owe_nack(struct path *path)
{
    path->owes_nack = true;
    link_mark_due(path->link);
}

static void owe_ack(struct path *path, bool at_once)
{
    struct link *link = path->link;
    link->last_heard = path;
    if (at_once) {
        link->ack_at = 0;
        link_mark_due(link);
    } else if (link->ack_at == NEVER) {
        link->ack_at = path->heard_at + ACK_DELAY;
        link_check_by(link, link->ack_at);
    }
}

static COLD bool note_damage(struct path *path)
{
    if (path->link->host->counters.damaged++ == 0)
        path->link->host->handlers.on_first_damage(path);
    return false;
}

bool path_check_header(struct path *path, const struct frame_header *header)
{
    if (likely(header->header_crc == frame_header_checksum(header)) && header->kind < FRAME_KIND_COUNT &&
        header->bytes <= (frame_is_numbered(header) ? LARGEST_PAYLOAD : 0) &&
        header->acknowledged <= path->link->next_sequence)
        return true;
    return note_damage(path);
}

static void note_stamp(struct path *path, uint32_t stamp)
{
    if (!stamp_is_after(stamp, path->seen_stamp))
        return;
    if (unlikely(stamp != path->seen_stamp + 1))
        owe_nack(path);
    path->seen_stamp = stamp;
}

/* Returns whether the frame has a payload to go on with. */
static bool take_header(struct path *path, const struct frame_header *header)
{
    struct link *link = path->link;
    path->heard_at = link->host->clock();
    kept_take_acknowledgement(path, header, path->heard_at);
    if (unlikely(header->kind == FRAME_PROBE))
        owe_nack(path);
    else if (unlikely(header->kind == FRAME_GOODBYE))
        link_end(link);
    return frame_is_numbered(header) && link->state == LINK_OPEN;
}

/* The node of the last held frame that is not after `sequence`, or else the head. */
static struct list *place_among_held(struct link *link, uint64_t sequence)
{
    struct list *node = link->held.previous;
    while (node != &link->held && container_of(node, struct frame, in_order)->header.sequence > sequence)
        node = node->previous;
    return node;
}

static bool is_new(struct link *link, uint64_t sequence)
{
    struct list *before = place_among_held(link, sequence);
    return sequence - link->expected < FRAME_WINDOW &&
           (before == &link->held || container_of(before, struct frame, in_order)->header.sequence != sequence);
}

static void divert(struct arrival *arrival)
{
    if (!arrival->destination)
        return;
    if (arrival->path->rail->divert && arrival->path->state == PATH_UP)
        arrival->path->rail->divert(arrival->path, arrival);
    frame_free(arrival->held);
    arrival->held = NULL;
    arrival->destination = NULL;
}

/* A copy that is stuck on another path must not write on after this one has handed the buffer back. */
static void divert_other_copies(struct link *link, uint64_t sequence)
{
    list_for_each (arrival, &link->arrivals, struct arrival, in_link)
        if (arrival->header.sequence == sequence)
            divert(arrival);
}

static bool is_intact(struct path *path, const struct frame_header *header, uint32_t crc)
{
    if (likely(crc == header->payload_crc))
        return true;
    owe_nack(path);
    return note_damage(path);
}

static void deliver_batch(struct link *link, const char *next, int64_t left)
{
    while (left > 0 && link->state == LINK_OPEN) {
        const struct record *record = (const struct record *)next;
        if (unlikely(left < record_size(0) || record->bytes > LARGEST_BATCHED || record_size(record->bytes) > left)) {
            link_fail(link, "it sent a malformed batch of packets");
            return;
        }
        link->host->handlers.deliver(link, &record->packet, record->payload, record->bytes);
        next += record_size(record->bytes);
        left -= record_size(record->bytes);
    }
}

/* The frame counts as delivered first, so that any answer to it acknowledges it. */
static void deliver(struct link *link, const struct frame_header *header, const void *payload)
{
    link->expected++;
    if (header->kind == FRAME_BATCH)
        deliver_batch(link, payload, header->bytes);
    else
        link->host->handlers.deliver(link, &header->packet, payload, header->bytes);
}

static void deliver_held(struct link *link)
{
    while (!list_is_empty(&link->held)) {
        struct frame *frame = list_first(&link->held, struct frame, in_order);
        if (frame->header.sequence != link->expected)
            return;
        list_unlink(&frame->in_order);
        /* An answer to the frame before it may have carried the acknowledgement that was owed. */
        owe_ack(link->last_heard, link->ack_at == 0);
        deliver(link, &frame->header, frame->payload);
        frame_free(frame);
    }
}

static void hold(struct link *link, struct frame *frame, const struct frame_header *header)
{
    frame->header = *header;
    list_append(place_among_held(link, header->sequence)->next, &frame->in_order);
}

void path_on_frame(struct path *path, const struct frame_header *header, const void *payload)
{
    struct link *link = path->link;
    note_stamp(path, header->stamp);
    if (!take_header(path, header))
        return;
    bool is_repeat = !is_new(link, header->sequence);
    owe_ack(path, is_repeat || (header->flags & FRAME_WANTS_ACK));
    if (is_repeat || !is_intact(path, header, checksum(payload, header->bytes)))
        return;
    divert_other_copies(link, header->sequence);
    if (likely(header->sequence == link->expected)) {
        deliver(link, header, payload);
        deliver_held(link);
        return;
    }
    struct frame *frame = frame_allocate(header->bytes);
    copy_bytes(frame->space, payload, header->bytes);
    hold(link, frame, header);
}

void path_begin_arrival(struct path *path, struct arrival *arrival)
{
    struct link *link = path->link;
    const struct frame_header *header = &arrival->header;
    note_stamp(path, header->stamp);
    arrival->path = path;
    arrival->held = NULL;
    arrival->destination = NULL;
    arrival->checked = 0;
    arrival->crc = EMPTY_CHECKSUM;
    if (frame_is_numbered(header) && is_new(link, header->sequence)) {
        divert_other_copies(link, header->sequence);
        char *place = header->kind == FRAME_SINGLE ? link->host->handlers.place(link, &header->packet, header->bytes,
                                                                                header->sequence == link->expected)
                                                   : NULL;
        arrival->held = frame_allocate(place ? 0 : header->bytes);
        arrival->destination = arrival->held->payload = place ? place : arrival->held->space;
    }
    list_append(&link->arrivals, &arrival->in_link);
}

void path_continue_arrival(struct arrival *arrival, int64_t arrived)
{
    if (arrival->destination)
        arrival->crc =
            checksum_continue(arrival->crc, arrival->destination + arrival->checked, arrived - arrival->checked);
    arrival->checked = arrived;
}

void path_end_arrival(struct arrival *arrival)
{
    struct path *path = arrival->path;
    struct link *link = path->link;
    struct frame_header header = arrival->header;
    struct frame *frame = arrival->held;
    list_unlink(&arrival->in_link);
    path_continue_arrival(arrival, header.bytes);
    if (frame && is_intact(path, &header, arrival->crc))
        hold(link, frame, &header);
    else if (frame)
        frame_free(frame);
    else
        owe_nack(path);
    if (!take_header(path, &header))
        return;
    owe_ack(path, header.flags & FRAME_WANTS_ACK);
    deliver_held(link);
}

void receiver_abandon_path(struct path *path)
{
    list_for_each (arrival, &path->link->arrivals, struct arrival, in_link) {
        if (arrival->path == path) {
            divert(arrival);
            list_unlink(&arrival->in_link);
        }
    }
    path->owes_nack = false;
}

void receiver_clear(struct link *link)
{
    list_for_each (frame, &link->held, struct frame, in_order)
        frame_free(frame);
    list_init(&link->held);
    link->ack_at = NEVER;
}
