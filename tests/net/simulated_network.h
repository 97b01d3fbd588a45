/* Two ends of a link, joined by wires that misbehave as a seed says, on a clock that jumps from event to event. */
#pragma once
#include "check.h"

#include "net/link_parts.h"

/* A stream keeps its order, loses nothing while it is connected, and knows whether the other host answers. */
struct wire {
    bool is_stream;
    int loss, repetition, reordering, damage; /* in a thousand */
    int64_t latency, largest_payload;
    double speed;
    int64_t cut_from, cut_until;
    int connection; /* 0 for none; each has a new number */
    int64_t carried;
};

struct parcel {
    struct list link;
    int64_t due_at;
    int connection;
    bool is_being_read;
    struct arrival arrival;
    const char *posted; /* the sender's payload, until the wire has read it */
    _Alignas(8) char payload[];
};

struct simulated_path {
    struct path path;
    struct wire *wire;
    struct simulated_path *other;
    struct end *end;
    int connection, tokens;
    int64_t free_at, dialled_at;
    struct list inbound;
};

struct end {
    struct link_host host;
    struct link *link;
    int64_t stopped_from, stopped_until, stop_period, flush_at;
    bool is_on_duty;
    char failure[512];
};

enum { WIRES = 3, TOKENS = 4 };

static uint64_t seed;
static int64_t now;
static struct end ends[2];
static struct wire wires[WIRES];
static int wire_count;

static inline int64_t draw(int64_t limit)
{
    return (int64_t)random_below(&seed, limit);
}

static inline bool happens(int per_thousand)
{
    return per_thousand > 0 && draw(1000) < per_thousand;
}

static inline struct simulated_path *path_at(const struct end *end, int number)
{
    return (struct simulated_path *)end->link->paths[number];
}

static inline bool is_cut(const struct wire *wire)
{
    return wire->cut_from <= now && now < wire->cut_until;
}

static inline bool is_stopped(const struct end *end)
{
    return end->stopped_from <= now && now < end->stopped_until;
}

/* The wire reads a posted payload as late as it may, so that the sanitizer sees one that was freed too soon. */
static void finish_post(struct simulated_path *from, struct parcel *parcel)
{
    if (!parcel->posted)
        return;
    memcpy(parcel->payload, parcel->posted, parcel->arrival.header.bytes);
    parcel->posted = NULL;
    from->tokens++;
    path_on_completion(&from->path);
    path_on_room(&from->path);
}

static struct parcel *dispatch(struct simulated_path *from, const struct frame_header *header, const void *payload)
{
    struct wire *wire = from->wire;
    struct parcel *parcel = malloc(sizeof *parcel + header->bytes);
    from->free_at = max64(from->free_at, now) + (int64_t)((double)(header->bytes + sizeof *header) / wire->speed);
    *parcel = (struct parcel){.due_at = from->free_at + wire->latency, .connection = from->connection};
    parcel->due_at += happens(wire->reordering) ? draw(5 * wire->latency) : 0;
    parcel->arrival.header = *header;
    copy_bytes(parcel->payload, payload, header->bytes);
    struct list *before = from->other->inbound.previous;
    while (!wire->is_stream && before != &from->other->inbound && ((struct parcel *)before)->due_at > parcel->due_at)
        before = before->previous;
    list_append(before->next, &parcel->link);
    wire->carried += header->bytes;
    return parcel;
}

static enum rail_answer simulated_send(struct path *path, const struct frame_header *header, const void *payload)
{
    struct simulated_path *from = (struct simulated_path *)path;
    CHECK(path->state == PATH_UP && header->bytes <= from->wire->largest_payload);
    if (from->tokens == 0)
        return RAIL_FULL;
    if (happens(from->wire->repetition))
        dispatch(from, header, payload);
    struct parcel *parcel = dispatch(from, header, payload);
    if (header->bytes == 0 || happens(700))
        return RAIL_DONE;
    memset(parcel->payload, 0, header->bytes);
    parcel->posted = payload;
    from->tokens--;
    return RAIL_POSTED;
}

static void simulated_recall(struct path *path, uint64_t sequence, const void *copy)
{
    list_for_each (parcel, &((struct simulated_path *)path)->other->inbound, struct parcel, link) {
        static const char junk[LARGEST_PAYLOAD];
        if (parcel->posted && parcel->arrival.header.sequence == sequence)
            parcel->posted = copy ? copy : junk;
    }
}

static void simulated_dial(struct path *path)
{
    ((struct simulated_path *)path)->dialled_at = now;
}

static void simulated_hang_up(struct path *path)
{
    struct simulated_path *self = (struct simulated_path *)path;
    list_for_each (parcel, &self->other->inbound, struct parcel, link)
        parcel->posted = NULL;
    if (self->wire->connection == self->connection)
        self->wire->connection = 0;
    self->connection = 0;
}

static enum rail_health simulated_health(struct path *path)
{
    const struct wire *wire = ((struct simulated_path *)path)->wire;
    return !wire->is_stream ? HOST_UNKNOWN : is_cut(wire) ? HOST_IS_SILENT : HOST_ANSWERS;
}

static const struct rail simulated_rail = {.dial = simulated_dial,
                                           .hang_up = simulated_hang_up,
                                           .send = simulated_send,
                                           .recall = simulated_recall,
                                           .health = simulated_health};

static void damage(void *bytes, int64_t count)
{
    ((unsigned char *)bytes)[draw(count)] ^= 1 + draw(255);
}

/* Reads a payload in two halves with time between them, as a stream or RDMA would. Returns whether it is done. */
static bool read_in_halves(struct simulated_path *to, struct parcel *parcel)
{
    struct arrival *arrival = &parcel->arrival;
    int64_t half = arrival->header.bytes / 2;
    if (!parcel->is_being_read) {
        path_begin_arrival(&to->path, arrival);
        if (arrival->destination)
            memcpy(arrival->destination, parcel->payload, half);
        path_continue_arrival(arrival, draw(half + 1));
        parcel->is_being_read = true;
        parcel->due_at = now + (happens(to->wire->damage) ? draw(SECOND) : 1);
        return false;
    }
    if (arrival->destination)
        memcpy(arrival->destination + half, parcel->payload + half, arrival->header.bytes - half);
    path_end_arrival(arrival);
    return true;
}

/* Returns whether the parcel is used up. */
static bool hand_over(struct simulated_path *to, struct parcel *parcel)
{
    struct wire *wire = to->wire;
    struct frame_header *header = &parcel->arrival.header;
    finish_post(to->other, parcel);
    if (!to->connection || parcel->connection != to->connection)
        return true;
    if (parcel->is_being_read)
        return read_in_halves(to, parcel);
    if (is_cut(wire) || happens(wire->loss))
        return true;
    if (happens(wire->damage / 4))
        damage(header, sizeof *header);
    else if (header->bytes && happens(wire->damage))
        damage(parcel->payload, header->bytes);
    if (!path_check_header(&to->path, header)) {
        if (wire->is_stream)
            path_on_down(&to->path, "a damaged header", false);
        return true;
    }
    if (header->bytes && happens(500))
        return read_in_halves(to, parcel);
    path_on_frame(&to->path, header, parcel->payload);
    return true;
}

static void connect_ends(struct simulated_path *dialler)
{
    static int connections;
    struct simulated_path *both[] = {dialler, dialler->other};
    simulated_hang_up(&dialler->other->path);
    dialler->wire->connection = ++connections;
    for (int i = 0; i < 2; i++) {
        both[i]->connection = connections;
        both[i]->tokens = TOKENS;
        path_on_up(&both[i]->path);
    }
}

/* Does what is due on the path, and returns when more will be. */
static int64_t run_path(struct simulated_path *self)
{
    struct wire *wire = self->wire;
    if (wire->is_stream && is_cut(wire))
        return wire->cut_until;
    if (wire->is_stream && self->path.state == PATH_UP && wire->connection != self->connection)
        path_on_down(&self->path, "reset", false);
    int64_t next = NEVER;
    if (self->path.state == PATH_DIALING && !is_cut(wire) && self->other->end->link->state != LINK_ENDED) {
        next = max64(self->dialled_at + 2 * wire->latency,
                     is_stopped(self->other->end) ? self->other->end->stopped_until : 0);
        if (next <= now)
            connect_ends(self);
    }
    while (!list_is_empty(&self->inbound)) {
        struct parcel *parcel = list_first(&self->inbound, struct parcel, link);
        if (parcel->due_at > now)
            return min64(next, parcel->due_at);
        if (hand_over(self, parcel)) {
            list_unlink(&parcel->link);
            free(parcel);
        }
    }
    return next;
}

/* One round of progress. */
static void run_end(struct end *end)
{
    end->host.is_gathering = true;
    for (int i = 0; i < wire_count; i++)
        run_path(path_at(end, i));
    if (now >= end->host.deadline)
        links_run_timers(&end->host, now);
    end->host.is_gathering = false;
    links_flush(&end->host);
    end->flush_at = NEVER;
    CHECK(end->is_on_duty || links_are_quiet(&end->host));
}

static int64_t next_event(const struct end *end)
{
    if (is_stopped(end))
        return end->stopped_until;
    int64_t next = list_is_empty(&end->host.due) ? end->host.deadline : min64(end->flush_at, now + 100 * MICROSECOND);
    for (int i = 0; i < wire_count; i++) {
        const struct simulated_path *self = path_at(end, i);
        int64_t due_at = list_is_empty(&self->inbound) ? NEVER : ((struct parcel *)self->inbound.next)->due_at;
        if (self->path.state == PATH_DIALING && self->dialled_at + 2 * wires[i].latency > now)
            due_at = min64(due_at, self->dialled_at + 2 * wires[i].latency);
        next = min64(next, wires[i].is_stream && is_cut(&wires[i]) ? wires[i].cut_until : due_at);
    }
    return min64(next, end->host.deadline);
}

static int64_t simulated_clock(void)
{
    return now;
}

static struct end *running;

static inline struct end *end_of(const struct link *link)
{
    return container_of(link->host, struct end, host);
}

static void note_failure(struct link *link, const char *reason)
{
    snprintf(end_of(link)->failure, sizeof end_of(link)->failure, "%s", reason);
}

static void note_first_duty(bool is_needed)
{
    ends[0].is_on_duty = is_needed;
}

static void note_second_duty(bool is_needed)
{
    ends[1].is_on_duty = is_needed;
}

static bool promise_flush(int64_t time)
{
    running->flush_at = min64(running->flush_at, time + 100 * MICROSECOND);
    return true;
}

static bool is_steady(const struct packet *packet)
{
    return packet->ticket % 2;
}

static void ignore_news(struct path *path)
{
    (void)path;
}

/* The wires are set up by now. `handlers` brings `deliver` and `place`. */
static void network_create(struct link_handlers handlers, int64_t timeout, int64_t budget)
{
    handlers.on_failure = note_failure;
    handlers.promise_flush = promise_flush;
    handlers.is_steady = is_steady;
    handlers.on_path_news = handlers.on_first_damage = ignore_news;
    now = SECOND;
    for (int side = 0; side < 2; side++) {
        struct end *end = &ends[side];
        handlers.on_duty = side ? note_second_duty : note_first_duty;
        *end = (struct end){{simulated_clock, handlers, timeout, budget}, .flush_at = NEVER};
        link_host_init(&end->host);
        end->link = link_create(&end->host);
        for (int i = 0; i < wire_count; i++) {
            struct simulated_path *path = must_allocate(sizeof *path);
            path->path = (struct path){&simulated_rail, wires[i].is_stream ? PATH_DIRECT : PATH_FABRIC,
                                       wires[i].largest_payload, wires[i].largest_payload};
            snprintf(path->path.address, sizeof path->path.address, "wire %d", i);
            path->wire = &wires[i];
            path->end = end;
            list_init(&path->inbound);
            link_add_path(end->link, &path->path);
        }
    }
    for (int i = 0; i < wire_count; i++) {
        path_at(&ends[0], i)->other = path_at(&ends[1], i);
        path_at(&ends[1], i)->other = path_at(&ends[0], i);
    }
}

static void network_destroy(void)
{
    link_end(ends[0].link);
    link_end(ends[1].link);
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < wire_count; i++)
            list_for_each (parcel, &path_at(&ends[side], i)->inbound, struct parcel, link)
                free(parcel);
        link_destroy(ends[side].link);
        CHECK(ends[side].host.kept_bytes == 0 && !ends[side].is_on_duty);
    }
}
