/* The TCP rail. A path is one connection at a time, which either end may dial.
 * tcp_listen.c and tcp_dial.c make the connections, and tcp.c moves frames over them. */
#pragma once
#include "base/watch.h"
#include "net/handshake.h"

INTERNAL const struct rail tcp_rail;

/* Whether FERRY_PORTS is well formed. Explains it if not. */
bool tcp_check_settings(void);

struct tcp_path {
    struct path path;
    struct watch watch; /* its descriptor is -1 without a connection */
    struct ip_address here, there;

    /* Dialling. */
    bool has_said_hello; /* on this connection, which this end therefore dialled */
    struct welcome expected;
    bool is_vetting; /* this attempt hears only a listener of Ferry's */
    bool is_doubted; /* such an attempt has failed since the path was last up */

    /* The frame that the socket has taken only part of. */
    struct frame_header out_header;
    const char *out_payload; /* NULL once it no longer matters */
    int64_t out_done, out_size;
    bool is_unwritable;

    /* The frame that is being read. */
    struct arrival arrival;
    int64_t header_done, payload_left;
    bool expects_bulk;
};

static inline struct tcp_path *tcp_path_of(struct path *path)
{
    return container_of(path, struct tcp_path, path);
}

/* tcp.c */
/* The path has a watched connection on which both ends have proved themselves. */
void tcp_start(struct tcp_path *tcp);
void tcp_hang_up(struct path *path);
void tcp_fail(struct tcp_path *tcp, int error);

/* tcp_listen.c */
bool tcp_open(struct card *own);
void tcp_close(void);
void tcp_add_paths(struct link *link, const struct card *theirs);
/* Closes the connections that have taken too long to prove themselves. Returns when to call again. */
int64_t tcp_expire_strangers(int64_t now);
/* Returns false if there is none. */
bool tcp_dismiss_oldest_stranger(void);

/* tcp_dial.c */
void tcp_dial(struct path *path);
/* For a path that dials, and has been accepted: whether that may be by the peer, busy or stopped, and no stranger. */
bool tcp_vet_listener(struct tcp_path *tcp);
/* Ends any vetting, and calls tcp_start. */
void tcp_start_proven(struct tcp_path *tcp);
