/* A reliable, ordered stream of packets to and from one other process, over any number of paths.
 * The clock and the rails are arguments, so that a simulation can run this same code. */
#pragma once
#include "boot/process.h"
#include "net/rail.h"
#include "type/cursor.h"

#define NEVER INT64_MAX

enum { LINK_PATHS = 16, LARGEST_BATCHED = 16 << 10 };

/* How links reach the layer above. Only `deliver` and `on_failure` may send, or end a link. */
struct link_handlers {
    /* The payload is aligned to 8 bytes, or is where `place` said. */
    void (*deliver)(struct link *link, const struct packet *packet, const void *payload, int64_t bytes);
    /* Where a large payload should go, or NULL. It is written there unchecked, perhaps twice, before it is delivered.
     * `is_next` says that all packets before it have been delivered. */
    void *(*place)(struct link *link, const struct packet *packet, int64_t bytes, bool is_next);
    void (*on_failure)(struct link *link, const char *reason);
    /* Whether any link has a timer running, and so needs progress even while the application computes. */
    void (*on_duty)(bool is_needed);
    /* Asks for links_flush within 100 microseconds. It may flush now. Returns false if it cannot promise. */
    bool (*promise_flush)(int64_t now);
    /* A path that was up has stayed down, or has come back. */
    void (*on_path_news)(struct path *path);
    /* The first frame of all that arrives with a bad checksum. */
    void (*on_first_damage)(struct path *path);
    /* Whether what is lent with this packet stays as it is, unless an error ends the loan. */
    bool (*is_steady)(const struct packet *packet);
};

struct link_counters {
    int64_t frames, resends; /* sent, and how many of those were sent again */
    int64_t damaged;         /* frames that arrived with a bad checksum */
    int64_t failovers;       /* paths that went down */
    int64_t rejoins;         /* and that came back */
};

/* What the links of one process share. */
struct link_host {
    int64_t (*clock)(void);
    struct link_handlers handlers;
    int64_t peer_timeout;
    int64_t resend_budget, kept_bytes; /* for copies of what is not acknowledged */

    struct list timed; /* links with a timer running */
    int64_t deadline;  /* no timer is due before this */
    struct list due;   /* links with something for the next flush */
    uint64_t flushes;
    bool is_gathering; /* a flush is certain to follow soon */
    bool is_closing;
    struct link_counters counters;
};

struct link {
    /* The batch that is being filled, and its free space. */
    char *batch_next, *batch_end;
    struct frame *batch;

    struct link_host *host;
    enum { LINK_UNUSED, LINK_OPEN, LINK_ENDED } state;
    struct list in_timed, in_due;

    /* Sending. */
    uint64_t next_sequence;
    struct list unacknowledged; /* frames, in order */
    struct list queue;          /* those of them that wait for a path */
    int64_t kept_bytes, lent_bytes;
    int64_t largest_copied, largest_lent;
    uint64_t wary_until; /* the sequence number from which the last loss is forgotten */
    /* These tell a burst from a lone packet. */
    int64_t sent_at;
    uint64_t sent_after_flush;
    int64_t burst_bytes, last_burst_bytes;
    int burst_frames, bursts_in_a_row;
    bool has_batched;

    /* Receiving. */
    uint64_t expected;
    struct list held;     /* frames that came early, in order */
    struct list arrivals; /* frames that are being read */
    int64_t ack_at;       /* when an acknowledgement is due, or NEVER */
    struct path *last_heard;

    struct path *paths[LINK_PATHS];
    int path_count;
    struct path *first_path; /* the first that is up in the best class, or NULL */
    int stripes;             /* how many of that class are up, or have been */
    enum path_class worst_dialled;
    bool was_up;
    bool watches_host_only, has_refused_watch; /* see link_watch */
    int64_t checked_at, out_of_reach_for;

    int process;
    struct process_name name;
    bool is_neighbouring_job; /* no launcher tells of its death, and no network lies between */
    struct key key;
    char host_name[sizeof((struct card *)0)->host];
};

void link_host_init(struct link_host *host);
struct link *link_create(struct link_host *host);

/* Has the link fail if the other host vanishes, even while nothing is sent. To be called again now and then.
 * Unless the process itself is needed, it may have finalized without ever talking to this one: if its host refuses,
 * the link then only notes that, and is unused again. */
void link_watch(struct link *link, bool is_process_needed);

/* Hangs up, and drops all that is queued or sent later. It is safe in a handler. */
void link_end(struct link *link);
void link_say_goodbye(struct link *link);
void link_destroy(struct link *link);

static inline bool link_batch_has_room(const struct link *link, int64_t bytes)
{
    return bytes <= LARGEST_BATCHED && record_size(bytes) <= link->batch_end - link->batch_next;
}

/* Returns the packet, for the caller to fill in. */
ALWAYS_INLINE struct packet *link_add_to_batch(struct link *link, struct cursor *data, int64_t bytes)
{
    struct record *record = (struct record *)link->batch_next;
    link->batch_next += record_size(bytes);
    /* The padding must not carry old memory onto the wire. */
    memset(link->batch_next - sizeof(uint64_t), 0, sizeof(uint64_t));
    record->bytes = bytes;
    cursor_pack(data, record->payload, bytes);
    return &record->packet;
}

/* Sends the packet with a copy of the first part of `bytes`, which is all of them up to 256. Returns the size of
 * that part, or -1 when the link is full. */
int64_t link_send(struct link *link, const struct packet *packet, struct cursor *data, int64_t bytes);

/* The same, but contiguous data is not copied. It must stay until the other end has answered its delivery with a
 * packet, or until the link ends. */
int64_t link_lend(struct link *link, const struct packet *packet, struct cursor *data, int64_t bytes);

/* Ends a loan early: the link makes its own copy of what it still has from that memory. */
void link_take_back(struct link *link, const void *memory, int64_t bytes);

/* Sends what has gathered, and the acknowledgements that cannot wait. */
void links_flush(struct link_host *host);

/* Runs the timers, once `host->deadline` has come. */
void links_run_timers(struct link_host *host, int64_t now);

bool links_are_quiet(const struct link_host *host);
void links_begin_closing(struct link_host *host);
