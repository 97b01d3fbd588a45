// uses: internals
// run: 0
/* Mutated input for all that parses what the network brings: TCP's stream of frames, hellos, cards and settings. */
#include "base/settings.h"
#include "boot/job.h"
#include "net/addresses.h"
#include "net/link_parts.h"
#include "net/net.h"
#include "net/tcp.h"

#include "check.h"

static uint64_t seed = 1;
static int64_t delivered;

static int64_t draw(int64_t limit)
{
    return (int64_t)random_below(&seed, limit);
}

static void mutate(void *bytes, int64_t count)
{
    ((unsigned char *)bytes)[draw(count)] ^= 1 << draw(8);
}

static void deliver(struct link *link, const struct packet *packet, const void *payload, int64_t bytes)
{
    (void)link, (void)packet;
    static char copy[LARGEST_PAYLOAD];
    CHECK((uintptr_t)payload % 8 == 0);
    memcpy(copy, payload, bytes);
    delivered++;
}

static void *place_nowhere(struct link *link, const struct packet *packet, int64_t bytes, bool is_next)
{
    (void)is_next, (void)link, (void)packet, (void)bytes;
    return NULL;
}

static void ignore_failure(struct link *link, const char *reason)
{
    (void)link, (void)reason;
}

static void ignore_duty(bool is_needed)
{
    (void)is_needed;
}

static void ignore_damage(struct path *path)
{
    (void)path;
}

static const struct link_handlers handlers = {deliver, place_nowhere, ignore_failure, ignore_duty,
                                              .on_first_damage = ignore_damage};

/* Returns its length. With `is_lying`, it is mutated before its checksums are made, so that they hold. */
static int64_t make_frame(char *frame, int sequence, bool is_lying)
{
    struct frame_header header = {.kind = draw(2), .stamp = sequence + 1, .sequence = sequence};
    char *payload = frame + sizeof header;
    header.bytes = header.kind == FRAME_SINGLE ? draw(300) : 0;
    memset(payload, 7, 1024);
    for (int i = 0; header.kind == FRAME_BATCH && i < 3; i++) {
        uint64_t bytes = draw(50);
        memcpy(payload + header.bytes + offsetof(struct record, bytes), &bytes, sizeof bytes);
        header.bytes += record_size((int64_t)bytes);
    }
    int64_t length = (int64_t)sizeof header + header.bytes;
    if (is_lying && header.bytes > 0)
        mutate(payload, header.bytes);
    header.payload_crc = checksum(payload, header.bytes);
    if (is_lying && draw(2))
        mutate(&header, offsetof(struct frame_header, packet));
    header.header_crc = frame_header_checksum(&header);
    memcpy(frame, &header, sizeof header);
    return length;
}

enum { FRAMES = 8 };
enum trouble { NONE, DAMAGE, LIES };

/* Returns how many frames the link took. */
static uint64_t feed_stream(enum trouble trouble)
{
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    struct link *link = link_create(&net.host);
    struct tcp_path *tcp = must_allocate(sizeof *tcp);
    *tcp = (struct tcp_path){{&tcp_rail, PATH_DIRECT, LARGEST_PAYLOAD, LARGEST_PAYLOAD}, {ends[0]}};
    link_add_path(link, &tcp->path);
    CHECK(watch_add(&tcp->watch, EPOLLIN));
    tcp_start(tcp);
    char stream[FRAMES * 2048];
    int64_t length = 0;
    for (int i = 0; i < FRAMES; i++)
        length += make_frame(stream + length, i ^ (i / 4), trouble == LIES && draw(3) == 0);
    if (trouble == DAMAGE)
        mutate(stream, length);
    for (int64_t at = 0, piece; at < length; at += piece) {
        piece = min64(1 + draw(draw(2) ? 100 : 1000), length - at);
        send(ends[1], stream + at, piece, MSG_NOSIGNAL);
        watch_dispatch();
        links_flush(&net.host);
    }
    uint64_t taken = link->expected;
    link_destroy(link);
    close(ends[1]);
    return taken;
}

static void streams(void)
{
    for (int round = 0; round < 2000; round++) {
        CHECK_EQUAL(feed_stream(NONE), FRAMES);
        CHECK(feed_stream(DAMAGE) < FRAMES);
        feed_stream(LIES);
        feed_stream(LIES);
    }
    CHECK(delivered > 2000L * FRAMES);
}

/* This process plays both ranks. No bit of a hello may change, and none may be used twice. */
static void hellos(void)
{
    struct key key = net_job_key();
    struct link *link = net_link(0, &net.card, &key);
    for (int round = 0; round < 4000; round++) {
        struct challenge challenge;
        struct hello hello;
        struct welcome welcome, expected;
        handshake_challenge(&challenge);
        link->key = key;
        if (round % 4 == 1)
            mutate(&link->key, sizeof key);
        job.rank = 1;
        CHECK(handshake_hello(link->paths[0], &challenge, &hello, &expected));
        job.rank = 0;
        if (round % 4 == 2)
            mutate(&hello, sizeof hello);
        if (round % 4 == 3)
            handshake_challenge(&challenge);
        struct path *path = handshake_admit(&challenge, &hello, &welcome);
        CHECK_EQUAL(path != NULL, round % 4 == 0);
        CHECK(!path || (path->link->process == 1 && handshake_is_welcome(&welcome, &expected)));
    }
}

static struct card card_with(uint64_t network, int count, const uint8_t addresses[][4])
{
    struct card card = {network, .address_count = count};
    for (int i = 0; i < count; i++) {
        card.addresses[i] = (struct ip_address){{[10] = 0xff, 0xff}, .prefix = 120, .interface = i};
        memcpy(card.addresses[i].bytes + 12, addresses[i], 4);
    }
    return card;
}

static void cards(void)
{
    struct card a =
        card_with(1, 4, (const uint8_t[][4]){{127, 0, 0, 1}, {172, 17, 0, 1}, {10, 1, 0, 1}, {10, 2, 0, 1}});
    struct card b =
        card_with(2, 4, (const uint8_t[][4]){{127, 0, 0, 1}, {10, 3, 0, 2}, {172, 17, 0, 1}, {10, 2, 0, 2}});
    struct address_pair pairs[ADDRESS_PAIRS];
    CHECK_EQUAL(addresses_pair(&a, &b, pairs), 2);
    CHECK(pairs[0].first == 3 && pairs[0].second == 3 && pairs[0].is_direct);
    CHECK(pairs[1].first == 2 && pairs[1].second == 1 && !pairs[1].is_direct);
    for (int round = 0; round < 20000; round++) {
        mutate(draw(2) ? a.addresses : b.addresses, sizeof a.addresses);
        b.address_count = draw(CARD_ADDRESSES + 1);
        for (int i = addresses_pair(&a, &b, pairs) - 1; i >= 0; i--)
            CHECK(pairs[i].first < a.address_count && pairs[i].second < b.address_count);
    }
}

static void choices_of_interface(void)
{
    int good = 0;
    for (int round = 0; round < 20000; round++) {
        char choice[] = "eth0,10.1.0.0/16 fd00:1111:2222:3333:4444:5555:6666:7777/64,ib*,0123456789012345678901234567";
        for (int edits = round % 8; edits > 0; edits--)
            mutate(choice, sizeof choice - 1);
        bool is_good = addresses_check_choice(choice);
        CHECK(is_good || round % 8 > 0);
        good += is_good;
    }
    CHECK(good < 20000);
}

int main(void)
{
    job.size = 2;
    job.id = 77;
    settings.interfaces = "lo";
    CHECK(net_open(&handlers));
    streams();
    hellos();
    cards();
    choices_of_interface();
    net_close();
}
