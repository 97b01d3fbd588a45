/* Accesses that travel as packets, at their target. */
#pragma once
#include "p2p/peer.h"
#include "rma/access.h"
#include "rma/window.h"

/* One origin. */
struct client {
    struct win *win;
    struct peer *peer;
    int rank;

    /* The request that is being read. */
    uint64_t number;
    enum { READING_NOTHING, READING_DESCRIPTION, READING_OPERAND } stage;
    bool wants_answer;
    struct access access;
    struct cursor target;
    char *fetched;             /* from malloc, or NULL */
    struct cursor description; /* the bytes are from malloc */
    int64_t description_bytes;
    int64_t remnant_bytes; /* the start of an element that the transport has cut in two */
    _Alignas(int64_t) char remnant[LARGEST_ELEMENT], few_fetched[LARGEST_ELEMENT];

    /* The last datatype, which is likely to come again. */
    struct type *known_type;
    char *known_description;
    int64_t known_bytes;

    struct list answers;  /* that wait for room */
    struct list deferred; /* packets that wait for the guard */
    struct list in_backlog;
};

static inline struct seat *client_seat(const struct client *client)
{
    return &own_control(client->win)->seats[client->rank];
}

/* These run under the guard. */
void client_read_request(struct client *client, const struct packet *packet, const char *payload, int64_t bytes);
void client_read_more(struct client *client, const char *payload, int64_t bytes);

/* Answers the request that is being read, now or in order later. Takes over `block`, which is from malloc or NULL.
 * Data of up to LARGEST_ELEMENT bytes is copied. */
void client_answer(struct client *client, int error, struct cursor data, int64_t bytes, void *block);

/* Has `is_away` cleared when the application next polls. */
void service_await_application(void);

/* Takes NULL. */
void client_free(struct client *client);
