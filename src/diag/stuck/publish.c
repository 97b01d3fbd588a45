#include "diag/stuck/publish.h"

#include "p2p/outbox.h"
#include "p2p/progress.h"

#include <sys/mman.h>
#include <unistd.h>

static int state_fd = -1;
static struct rank_state published;

static void write_at(size_t offset, const void *bytes, size_t size)
{
    (void)!pwrite(state_fd, bytes, size, (off_t)offset);
}

static void inquire_if_asked(void)
{
    static int64_t last_asked_at;
    int64_t asked_at = 0;
    if (pread(state_fd, &asked_at, sizeof asked_at, offsetof(struct state_file, asked_at)) < 0 ||
        asked_at == last_asked_at)
        return;
    last_asked_at = asked_at;
    for (int rank = 0; rank < job.size; rank++)
        if (job_local_rank_of(rank) < 0)
            outbox_send_control(peer_of(rank), (struct packet){.kind = PACKET_INQUIRY}, NULL, 0);
}

void publish_state(const struct rank_state *state)
{
    if (state_fd < 0)
        state_fd = memfd_create(STATE_FILE_NAME, MFD_CLOEXEC);
    published = *state;
    write_at(offsetof(struct state_file, own), state, sizeof *state);
    inquire_if_asked();
}

void withdraw_state(void)
{
    published.written_at = 0;
    write_at(offsetof(struct state_file, own.written_at), &published.written_at, sizeof published.written_at);
}

void send_state(struct peer *peer, enum packet_kind kind, const struct rank_state *state)
{
    for (int64_t at = 0; at < (int64_t)sizeof *state; at += WHOLE_PAYLOAD)
        outbox_send_control(peer, (struct packet){.words = {at}, .kind = kind}, (const char *)state + at,
                            min64((int64_t)sizeof *state - at, WHOLE_PAYLOAD));
}

/* Being looked at is no activity, or it would end the very wait that it is to show. */
static void on_inquiry(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes)
{
    (void)packet, (void)payload, (void)bytes;
    progress_activity--;
    state_expire(&published);
    send_state(peer, PACKET_TESTIMONY, &published);
}

static void on_testimony(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes)
{
    progress_activity--;
    if (!is_piece_of_state(peer, packet, bytes))
        return;
    size_t entry = offsetof(struct state_file, others) + peer->process * sizeof(struct testimony);
    write_at(entry + offsetof(struct testimony, state) + packet->words[0], payload, bytes);
    if (packet->words[0] + bytes == sizeof(struct rank_state))
        write_at(entry + offsetof(struct testimony, heard_at), &(int64_t){clock_now()}, sizeof(int64_t));
}

AT_LOAD void handle_inquiries(void)
{
    packet_handlers[PACKET_INQUIRY] = on_inquiry;
    packet_handlers[PACKET_TESTIMONY] = on_testimony;
}
