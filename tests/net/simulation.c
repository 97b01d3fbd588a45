// uses: internals
// run: 0
/* The real link under loss, repetition, reordering, damage, dead rails and stopped processes.
 * `net-simulation FIRST COUNT` runs other seeds. */
#include "simulated_network.h"

enum { COPIED, LENT, FINISHED };
enum { MOST_MESSAGES = 400 };

#define TIMEOUT (20 * SECOND)

/* What one end sends, and what the other has made of it. */
static struct flow {
    struct message {
        int64_t bytes, start_at;
        int kind;
        char *source, *target;
    } messages[MOST_MESSAGES];
    int count, sending, receiving, finished;
    int64_t sent, received; /* of the present message */
    int64_t delivered_at;   /* the last whole one */
    uint32_t packets_sent, packets_received;
    int answered; /* the next message that may need a FINISHED */
} flows[2];

static unsigned char *noise;

static const unsigned char *content(const struct flow *flow, int number)
{
    return noise + number * 2 + (flow - flows);
}

static struct flow *flow_into(const struct link *link)
{
    return &flows[end_of(link) == &ends[0]];
}

static char *target_of(struct message *message)
{
    return message->target ? message->target : (message->target = malloc(message->bytes + 1));
}

static void *place(struct link *link, const struct packet *packet, int64_t bytes, bool is_next)
{
    struct flow *flow = flow_into(link);
    struct message *message = &flow->messages[packet->words[0]];
    CHECK_EQUAL(is_next, packet->ticket == flow->packets_received);
    if (packet->kind == FINISHED || (packet->kind == COPIED && !is_next) || packet->words[0] % 3 == 0)
        return NULL;
    CHECK((int)packet->words[0] >= flow->receiving && (int64_t)packet->words[1] + bytes <= message->bytes);
    return target_of(message) + packet->words[1];
}

/* Buffers are freed as soon as MPI would hand them back, so the sanitizer catches a late frame. */
static void deliver(struct link *link, const struct packet *packet, const void *payload, int64_t bytes)
{
    struct flow *flow = flow_into(link);
    CHECK_EQUAL(packet->ticket, flow->packets_received++);
    if (packet->kind == FINISHED) {
        struct flow *own = &flows[flow == &flows[0]];
        free(own->messages[packet->words[0]].source);
        own->messages[packet->words[0]].source = NULL;
        own->finished++;
        return;
    }
    struct message *message = &flow->messages[flow->receiving];
    CHECK((int)packet->words[0] == flow->receiving && (int64_t)packet->words[1] == flow->received);
    memmove(target_of(message) + flow->received, payload, bytes);
    flow->received += bytes;
    if (flow->received < message->bytes)
        return;
    CHECK(flow->received == message->bytes);
    CHECK(memcmp(message->target, content(flow, flow->receiving), message->bytes) == 0);
    free(message->target);
    message->target = NULL;
    flow->received = 0;
    flow->receiving++;
    flow->delivered_at = now;
}

static bool send_piece(struct link *link, struct flow *flow)
{
    struct message *message = &flow->messages[flow->sending];
    if (!message->source)
        message->source = memcpy(malloc(message->bytes + 1), content(flow, flow->sending), message->bytes);
    struct packet packet = {.words = {flow->sending, flow->sent}, .kind = message->kind, .ticket = flow->packets_sent};
    struct cursor data = {.base = message->source, .position = flow->sent};
    int64_t left = message->bytes - flow->sent;
    int64_t taken = (message->kind == LENT ? link_lend : link_send)(link, &packet, &data, left);
    if (taken < 0)
        return false;
    CHECK(taken >= min64(left, 256) && data.position == flow->sent + taken);
    flow->packets_sent++;
    flow->sent = taken < left ? data.position : 0;
    if (taken == left && message->kind == COPIED) {
        free(message->source);
        message->source = NULL;
        flow->finished++;
    }
    flow->sending += taken == left;
    return true;
}

/* Returns when it next has something to send, unless the link is what it waits for. */
static int64_t run_application(int side)
{
    struct link *link = ends[side].link;
    struct flow *flow = &flows[side], *inbound = &flows[!side];
    for (; inbound->answered < inbound->receiving; inbound->answered++) {
        struct packet packet = {.words = {inbound->answered}, .kind = FINISHED, .ticket = flow->packets_sent};
        if (inbound->messages[inbound->answered].kind != LENT)
            continue;
        if (link_send(link, &packet, &(struct cursor){(char *)noise}, 0) < 0)
            return NEVER;
        flow->packets_sent++;
    }
    while (flow->sending < flow->count) {
        if (flow->messages[flow->sending].start_at > now)
            return flow->messages[flow->sending].start_at;
        if (!send_piece(link, flow))
            break;
    }
    return NEVER;
}

static bool is_done(int side)
{
    return flows[side].finished == flows[side].count && flows[side].receiving == flows[side].count &&
           links_are_quiet(&ends[side].host);
}

/* Returns false if a link failed. */
static bool run(void)
{
    while (!is_done(0) || !is_done(1)) {
        int64_t next = NEVER;
        for (int side = 0; side < 2; side++) {
            running = &ends[side];
            if (now >= running->stopped_until)
                running->stopped_from += running->stop_period, running->stopped_until += running->stop_period;
            if (is_stopped(running))
                continue;
            run_end(running);
            next = min64(next, run_application(side));
            CHECK(running->host.kept_bytes <= running->host.resend_budget);
            if (*running->failure)
                return false;
        }
        next = min64(next, min64(next_event(&ends[0]), next_event(&ends[1])));
        CHECK((next != NEVER && now < 3600 * SECOND) || (is_done(0) && is_done(1)));
        now = next == NEVER ? now : max64(next, now + 1);
    }
    return true;
}

static void plan_flow(struct flow *flow, int count, int64_t largest, int64_t longest_pause)
{
    flow->count = count;
    for (int64_t i = 0, at = now; i < count; i++) {
        at += happens(200) ? draw(longest_pause) : 0;
        int64_t bytes = happens(100) ? draw(largest) : draw(happens(300) ? 3000 : 40);
        flow->messages[i] = (struct message){bytes, at, bytes > 10000 && happens(700) ? LENT : COPIED};
    }
}

static void start(int64_t budget)
{
    memset(flows, 0, sizeof flows);
    network_create((struct link_handlers){deliver, place}, TIMEOUT, budget);
}

static void finish(void)
{
    network_destroy();
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < flows[side].count; i++) {
            free(flows[side].messages[i].source);
            free(flows[side].messages[i].target);
        }
    }
}

static struct wire clean_stream(double speed)
{
    return (struct wire){
        .is_stream = true, .latency = 20 * MICROSECOND, .largest_payload = LARGEST_PAYLOAD, .speed = speed};
}

static int some_rate(void)
{
    return happens(500) ? 0 : (int)draw(happens(200) ? 300 : 30);
}

static struct wire some_wire(void)
{
    struct wire wire = clean_stream(0.05 * (double)(1 << draw(8)));
    wire.latency = (1 + draw(50)) * (happens(100) ? MILLISECOND : MICROSECOND);
    wire.damage = some_rate();
    if (happens(400)) {
        wire.is_stream = false;
        wire.loss = some_rate(), wire.repetition = some_rate(), wire.reordering = some_rate();
        wire.largest_payload = happens(200) ? 448 : 1024 << draw(9);
    }
    if (happens(400)) {
        wire.cut_from = SECOND + draw(happens(500) ? MILLISECOND : 100 * MILLISECOND);
        wire.cut_until = wire.cut_from + draw(TIMEOUT / 4);
    }
    return wire;
}

/* All but the first wire may die for good. */
static void everything_arrives_once(void)
{
    wire_count = 1 + (int)draw(WIRES);
    bool has_small_wire = false;
    for (int i = 0; i < wire_count; i++) {
        wires[i] = some_wire();
        wires[i].cut_until = i > 0 && wires[i].cut_until && happens(500) ? NEVER : wires[i].cut_until;
        has_small_wire |= wires[i].largest_payload < 4096;
    }
    start(happens(300) ? 64 * KIB : 32 * MIB);
    for (int side = 0; side < 2; side++)
        plan_flow(&flows[side], (int)draw(50),
                  has_small_wire ? 20 * KIB
                  : happens(100) ? MIB
                                 : 100 * KIB,
                  20 * MILLISECOND);
    bool has_arrived = run();
    if (!has_arrived)
        check_failed(__FILE__, __LINE__, ends[0].failure, ends[1].failure);
    finish();
}

static int64_t total(size_t offset)
{
    return *(int64_t *)((char *)&ends[0].host.counters + offset) +
           *(int64_t *)((char *)&ends[1].host.counters + offset);
}

#define TOTAL(counter) total(offsetof(struct link_counters, counter))

static void a_stopped_process_is_only_slow(void)
{
    wire_count = 1 + (int)draw(2);
    wires[0] = wires[1] = clean_stream(1);
    start(32 * MIB);
    plan_flow(&flows[0], 100, MIB, MILLISECOND);
    plan_flow(&flows[1], 10, MIB, MILLISECOND);
    ends[1].stopped_from = now + draw(3 * MILLISECOND);
    ends[1].stopped_until = now + 5 * TIMEOUT;
    CHECK(run() && now >= ends[1].stopped_until);
    CHECK(TOTAL(resends) == 0 && TOTAL(failovers) == 0);
    finish();
}

static void only_what_is_missing_goes_again(void)
{
    wire_count = 1;
    wires[0] = clean_stream(1);
    wires[0].damage = 3; /* too little to reach a header */
    start(32 * MIB);
    plan_flow(&flows[0], MOST_MESSAGES, MIB, MILLISECOND);
    CHECK(run());
    CHECK_EQUAL(TOTAL(resends), TOTAL(damaged));
    finish();
}

static void a_lost_peer_is_given_up_in_time(void)
{
    wire_count = 2;
    for (int i = 0; i < wire_count; i++) {
        wires[i] = clean_stream(1);
        wires[i].is_stream = happens(500);
        wires[i].cut_from = SECOND + draw(MILLISECOND);
        wires[i].cut_until = NEVER;
    }
    start(32 * MIB);
    plan_flow(&flows[0], 200, MIB, 10 * MILLISECOND);
    CHECK(!run() && now >= SECOND + TIMEOUT && now < TIMEOUT + 6 * SECOND);
    const char *failure = ends[!*ends[0].failure].failure;
    CHECK(strstr(failure, "wire 0") && strstr(failure, "wire 1"));
    finish();
}

static void endless_damage_is_an_error(void)
{
    wire_count = 1;
    wires[0] = clean_stream(0.001);
    wires[0].damage = 1000;
    start(32 * MIB);
    flows[0].messages[flows[0].count++] = (struct message){.bytes = 1000};
    CHECK(!run() && strstr(ends[0].failure, "damaged") && flows[0].receiving == 0);
    finish();
}

static enum rail_answer send_after_a_store(struct path *path, const struct frame_header *header, const void *payload)
{
    if (header->bytes > 0 && payload == flows[0].messages[1].source)
        flows[0].messages[1].source[0] = (char)content(&flows[0], 1)[0];
    return simulated_send(path, header, payload);
}

/* As when a rank stores into its window between the checksum and the copy of an answer to a get. */
static void a_store_during_a_send_is_not_fatal(void)
{
    struct rail rail = simulated_rail;
    rail.send = send_after_a_store;
    wire_count = 1;
    wires[0] = clean_stream(1);
    start(32 * MIB);
    ends[0].link->paths[0]->rail = &rail;
    int64_t bytes = 20000;
    char *source = memcpy(malloc(bytes), content(&flows[0], 1), bytes);
    source[0] ^= 1;
    flows[0].messages[flows[0].count++] = (struct message){.bytes = 8};
    flows[0].messages[flows[0].count++] = (struct message){bytes, now + SECOND, COPIED, source};
    CHECK(run() && TOTAL(damaged) == 1);
    finish();
}

/* A link that waits for room has asked for the acknowledgement that makes it. */
static void no_budget_waits_for_a_timer(void)
{
    wire_count = 1;
    wires[0] = clean_stream(100);
    wires[0].latency = 100;
    start((16 * KIB + draw(16 * KIB)) << draw(9));
    flows[0].messages[flows[0].count++] = (struct message){.bytes = 1 + draw(320 * KIB)};
    CHECK(run());
    CHECK(flows[0].delivered_at - SECOND < ACK_DELAY);
    finish();
}

static void plan_bulk(int count)
{
    for (flows[0].count = 0; flows[0].count < count;)
        flows[0].messages[flows[0].count++] = (struct message){MIB, 0, LENT};
}

static void rails_share_by_speed(void)
{
    double ratio = (double)(1 + draw(10));
    wire_count = 2;
    int fast = (int)draw(2);
    wires[fast] = clean_stream(0.05 * ratio);
    wires[!fast] = clean_stream(0.05);
    start(32 * MIB);
    plan_bulk(60);
    CHECK(run());
    CHECK((double)(now - SECOND) < 1.1 * 60 * MIB / (0.05 * (ratio + 1)));
    finish();
}

static void a_mended_rail_rejoins(void)
{
    wire_count = 2;
    wires[0] = wires[1] = clean_stream(0.02);
    struct wire *broken = &wires[draw(2)];
    broken->cut_from = SECOND + 10 * MILLISECOND;
    broken->cut_until = broken->cut_from + 500 * MILLISECOND;
    start(32 * MIB);
    plan_bulk(60);
    CHECK(run() && TOTAL(failovers) > 0 && TOTAL(rejoins) > 0 && broken->carried > 22 * MIB);
    finish();
}

/* The path is full during each pause, so its probes are never sent, and never answered. */
static void short_pauses_do_not_add_up(void)
{
    wire_count = 2;
    wires[0] = wires[1] = clean_stream(0.05);
    wires[0].is_stream = false;
    wires[0].largest_payload = 8 * KIB;
    start(32 * MIB);
    ends[1].stopped_from = now + 5 * MILLISECOND;
    ends[1].stopped_until = ends[1].stopped_from + 15 * MILLISECOND;
    ends[1].stop_period = 20 * MILLISECOND;
    plan_bulk(8);
    CHECK(run() && TOTAL(failovers) == 0 && wires[1].carried == 0);
    finish();
}

int main(int argc, char **argv)
{
    static const struct {
        void (*test)(void);
        int one_in;
    } scenarios[] = {{everything_arrives_once, 1},           {a_stopped_process_is_only_slow, 100},
                     {only_what_is_missing_goes_again, 200}, {a_lost_peer_is_given_up_in_time, 100},
                     {endless_damage_is_an_error, 1000},     {rails_share_by_speed, 500},
                     {a_mended_rail_rejoins, 300},           {a_store_during_a_send_is_not_fatal, 1000},
                     {short_pauses_do_not_add_up, 1000},     {no_budget_waits_for_a_timer, 20}};
    int first = argc > 2 ? (int)strtol(argv[1], NULL, 10) : 0, count = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 3000;
    CHECK(libraries_load());
    noise = malloc(2 * MIB);
    for (int64_t i = 0; i < 2 * MIB; i++)
        noise[i] = draw(256);
    /* A failed check prints the seed as its rank. */
    for (rank = first; rank < first + count; rank++) {
        for (int i = 0; i < LENGTH(scenarios); i++) {
            seed = rank;
            if (rank % scenarios[i].one_in == 0)
                scenarios[i].test();
        }
    }
    free(noise);
}
