/* What a link asks of a kind of network, and what that reports back.
 *
 * A rail only moves frames. It may lose, repeat, reorder and damage them. A path is one way to one process over one
 * rail, such as a TCP connection between two interfaces. Everything here runs under the lock and never blocks.
 * Only `poll` and watches call the link: the other operations must not call back, unless they say so. */
#pragma once
#include "base/list.h"
#include "net/card.h"
#include "net/frame.h"

struct link;
struct path;
struct arrival;

enum rail_answer {
    RAIL_DONE,   /* the rail needs the payload no more */
    RAIL_POSTED, /* it may read the payload until it calls path_on_completion, or is told to recall or hang up */
    RAIL_FULL,   /* it has no token and took nothing; it will call path_on_room */
};

/* What a rail knows of the other host without any help from the process there, which may be stopped. */
enum rail_health { HOST_UNKNOWN, HOST_ANSWERS, HOST_IS_SILENT };

struct rail {
    const char *name; /* in FERRY_TRANSPORTS */

    /* Starts listening, and fills in its part of the card. Explains a failure and returns false. */
    bool (*open)(struct card *own);
    void (*close)(void);
    /* Calls link_add_path for each way to the holder of the card. Both ends must add the same paths in one order. */
    void (*add_paths)(struct link *link, const struct card *theirs);
    /* Looks for news that no watch reports, and returns whether there was any. */
    bool (*poll)(int64_t now);
    /* Makes sure that news will wake a watch, and returns how long the process may sleep. */
    int64_t (*prepare_to_sleep)(void);

    /* Starts a handshake (net/handshake.h) that ends in path_on_up or path_on_down; it may call the latter itself.
     * The link hangs up and dials again if neither comes. */
    void (*dial)(struct path *path);
    /* Ends any connection or attempt, takes back its tokens, and touches no payload or arrival afterwards. */
    void (*hang_up)(struct path *path);
    /* The header lasts only for the call. */
    enum rail_answer (*send)(struct path *path, const struct frame_header *header, const void *payload);
    /* If that frame is still posted, its payload is now at `copy`, or if that is NULL, no longer matters. The old
     * memory is about to be reused. A rail that cannot switch buffers should post only what is FRAME_IS_LENT. */
    void (*recall)(struct path *path, uint64_t sequence, const void *copy);
    /* Stops all writing to the arrival's destination. May be NULL if the rail looks at it anew for each write. */
    void (*divert)(struct path *path, struct arrival *arrival);
    /* Asked while a path dials, and when it is overdue. */
    enum rail_health (*health)(struct path *path);
};

/* Data takes the paths of the best class that has one up. The others are dialled only when those are in trouble. */
enum path_class { PATH_FABRIC, PATH_DIRECT, PATH_INDIRECT, PATH_CLASS_COUNT };

/* The first member of a rail's own record, which the rail allocates and the link frees. */
struct path {
    /* The rail fills these in. A link cuts its frames so that each fits all of its paths. */
    const struct rail *rail;
    enum path_class class;
    int64_t largest_copied, largest_lent; /* payloads; at least 320 bytes */
    char name[16], address[56];           /* for messages: the interface here, and the address there */

    /* The rest is the link's. */
    struct link *link;
    int number; /* the same at both ends */
    enum { PATH_DOWN, PATH_DIALING, PATH_UP } state;
    bool was_up, was_refused, is_reported_lost;
    const char *trouble; /* why it is down */
    int strikes;         /* how often in a row it went down soon after it came up */
    int64_t changed_at;  /* when it came up or went down */
    int64_t dial_at;     /* when the present attempt began, or the next will */

    bool is_full, owes_nack;
    uint32_t stamp, seen_stamp;
    int posted, frames_in_flight;
    int probes, times_outdone; /* that are unanswered, and how often another path was heard meanwhile */
    int64_t bytes_in_flight;
    int64_t acknowledged_at, completed_at; /* the two timers run from these */
    int64_t probed_at, heard_at;

    int64_t round_trip, round_trip_spread, shortest_round_trip;
    double speed; /* bytes in a nanosecond, or 0 before it is known */
    int64_t timed_bytes, timed_for, timed_at;
};

void link_add_path(struct link *link, struct path *path);

/* Both ends have proved themselves. This also replaces a connection that the path had. */
void path_on_up(struct path *path);
/* The link hangs up. `trouble` must last; `is_refusal` says that the host answered and nothing listens there. */
void path_on_down(struct path *path, const char *trouble, bool is_refusal);
/* Any of a rail's operations may call this one. */
void path_on_completion(struct path *path);
void path_on_room(struct path *path);
/* Has the link find out whether a path that is up still works. */
void path_doubt(struct path *path);

/* The calls below deliver packets, and so may send on any path and hang up any path, this one included. */

/* Checks a header as it came off the wire. After a bad one, a stream has lost its place and must go down. */
bool path_check_header(struct path *path, const struct frame_header *header);

/* A whole frame, with a header that was checked, and its payload aligned to 8 bytes. */
void path_on_frame(struct path *path, const struct frame_header *header, const void *payload);

/* A frame whose payload is yet to be read, from a stream or by RDMA. A path may have several at once. */
struct arrival {
    struct frame_header header; /* the rail fills this in, and checks it */
    char *destination;          /* for the payload; NULL, now or later, when it is not wanted */

    struct path *path;
    struct frame *held;
    struct list in_link;
    uint32_t checked, crc; /* how much of the payload is summed, and the sum */
};

/* This one neither delivers nor sends. */
void path_begin_arrival(struct path *path, struct arrival *arrival);
/* Neither does this. It is optional, and has the part that has arrived summed while it is in the cache. */
void path_continue_arrival(struct arrival *arrival, int64_t arrived);
/* A payload that could not be read counts as damaged, and is asked for again. */
void path_end_arrival(struct arrival *arrival);
