/* Two ends of a channel in one process, which pretend that their cores are far apart now and then. */
// run: 0
// uses: internals
#include "check.h"
#include "shm/channel.h"

enum { SLOTS = 64, LONGEST = 100 };

static struct end {
    struct channel channel;
    uint64_t sent, received;
} ends[2];

static struct area area;
static int batons_seen;

static void open_ends(struct ring **rings, uint64_t position)
{
    for (int i = 0; i < 2; i++) {
        memset(rings[i], 0, ring_size(SLOTS));
        rings[i]->is_watched = true;
        rings[i]->consumed = position;
        struct channel *channel = &ends[i].channel;
        ends[i] = (struct end){0};
        channel_open_over(channel, rings[i], rings[!i], SLOTS);
        channel->area = &area;
        channel->batons = (struct batons){{&rings[i]->baton}, 1};
        channel->writer.next = channel->reader.next = channel->reader.told = position;
    }
}

static void send_one(struct end *end, int64_t bytes)
{
    unsigned char payload[LONGEST];
    memset(payload, (int)end->sent, sizeof payload);
    ring_reload_credits(&end->channel.writer);
    if (channel_has_inline_room(&end->channel, bytes))
        channel_send_inline(&end->channel, (struct packet_words){end->sent++}, &(struct cursor){(char *)payload},
                            bytes);
}

static void receive_one(struct end *end, const struct end *other)
{
    const struct slot *slot = channel_peek(&end->channel);
    CHECK_EQUAL(slot != NULL, end->received < other->sent);
    if (!slot)
        return;
    const unsigned char *payload = channel_payload(&end->channel, slot);
    for (int i = 0; i < slot->bytes; i++)
        CHECK_EQUAL(payload[i], end->received % 256);
    CHECK_EQUAL(slot->packet.words[0], end->received++);
    batons_seen += slot->place == IN_BATON;
    channel_consume(&end->channel, slot);
}

int main(void)
{
    struct ring *rings[] = {aligned_alloc(FALSE_SHARING_RANGE, ring_size(SLOTS)),
                            aligned_alloc(FALSE_SHARING_RANGE, ring_size(SLOTS))};
    uint64_t state = 1;
    for (int bit = 11; bit < 40; bit++) {
        open_ends(rings, ((uint64_t)1 << bit) - 1024);
        for (int step = 0; step < 30000; step++) {
            int side = (int)random_below(&state, 2);
            ends[side].channel.writer.is_distant = random_below(&state, 8) > 0;
            if (random_below(&state, 5) < 2)
                send_one(&ends[side], (int64_t)random_below(&state, step % 4 ? SLOT_PAYLOAD + 1 : LONGEST));
            else
                receive_one(&ends[side], &ends[!side]);
        }
    }
    CHECK(batons_seen > 10000);
    free(rings[0]), free(rings[1]);
    return 0;
}
