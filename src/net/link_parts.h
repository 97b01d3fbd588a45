/* What the files of the link share: link.c, sender.c, kept.c, receiver.c, paths.c and striping.c. */
#pragma once
#include "base/clock.h"
#include "net/checksum.h"
#include "net/link.h"

/* How long an acknowledgement waits for a frame to ride on. */
#define ACK_DELAY (2 * MILLISECOND)

enum { SMALL_FRAME = 512, MEDIUM_FRAME = 8 << 10, SMALLEST_STRIPED = 32 << 10 };

/* One that is not acknowledged yet, or one that has arrived and waits for its turn. */
struct frame {
    struct list in_order;
    char *payload; /* `space`, or the application's memory */
    int capacity;

    /* Sending only. */
    int tries;
    struct list in_queue;
    struct path *path; /* that it was last sent on */
    bool is_in_flight;
    int64_t first_sent_at, sent_at;

    struct frame_header header;
    char space[];
};

/* The capacity of the smallest frame that holds `bytes`. */
int frame_capacity_for(int64_t bytes);
struct frame *frame_allocate(int64_t bytes);
void frame_free(struct frame *frame);

enum { LOAN_FLAGS = FRAME_IS_LENT | FRAME_IS_STEADY };

static inline bool frame_is_lent(const struct frame *frame)
{
    return frame->header.flags & FRAME_IS_LENT;
}

static inline uint32_t frame_header_checksum(const struct frame_header *header)
{
    return checksum(&header->payload_crc, sizeof *header - sizeof header->header_crc);
}

/* Stamps wrap. */
static inline bool stamp_is_after(uint32_t stamp, uint32_t other)
{
    return (int32_t)(stamp - other) > 0;
}

/* link.c */
void link_check_by(struct link *link, int64_t time);
PRINTF_LIKE(2) void link_fail(struct link *link, const char *format, ...);

static inline void link_mark_due(struct link *link)
{
    if (!list_is_linked(&link->in_due))
        list_append(&link->host->due, &link->in_due);
}

/* The longer a frame is, the likelier it is to be hit, so such a link sends short ones. */
static inline bool link_is_losing(const struct link *link)
{
    return link->next_sequence < link->wary_until;
}

/* sender.c */
void sender_flush(struct link *link);
/* Sends a frame that has no number, if the path has room. */
bool sender_signal(struct path *path, enum frame_kind kind);
void sender_clear(struct link *link);

/* kept.c */
/* Counts a frame's memory in, or with a sign of -1, out. */
void kept_count(struct link *link, const struct frame *frame, int64_t sign);
/* Tells the rails that the frame's payload has moved to `copy`, or if that is NULL, is gone. */
void kept_recall(struct link *link, const struct frame *frame, const void *copy);
void kept_take_acknowledgement(struct path *path, const struct frame_header *header, int64_t now);
/* Queues again all that was in flight on the path. */
void kept_abandon_path(struct path *path);
void kept_release_all(struct link *link);

/* receiver.c */
void receiver_describe(const struct link *link, struct frame_header *header);
uint32_t receiver_echo(const struct path *path);
void receiver_flush(struct link *link);
void receiver_abandon_path(struct path *path);
void receiver_clear(struct link *link);

/* paths.c */
/* Starts dialling, after `delay`. */
void paths_open(struct link *link, int64_t delay);
/* Runs the timers of all paths, and returns when they are next due. */
int64_t paths_check(struct link *link, int64_t now);
int64_t path_patience(const struct path *path);
void path_note_round_trip(struct path *path, int64_t sample);
void path_hang_up(struct path *path);

/* striping.c */
/* Returns the path for the frame, or NULL if it should wait. */
struct path *striping_choose(struct link *link, const struct frame *frame, int64_t now);
int64_t striping_fragment_size(const struct link *link);
void striping_note_sent(struct path *path, int64_t bytes, int64_t now);
void striping_note_arrived(struct path *path, int64_t bytes, int64_t now);
void striping_note_lost(struct path *path, int64_t bytes);
