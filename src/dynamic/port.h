/* Ports, and how two leaders come to agree that one has accepted the other:
 *
 *   client   CALL ->      <- ANSWER or REFUSE      CONFIRM ->
 *
 * A client that runs out of time sends HANG_UP in place of CONFIRM, so the two never disagree. */
#pragma once
#include "dynamic/port_name.h"

struct port {
    struct list link, callers;
    struct port_secret secret;
    bool is_closed; /* by another thread, while `accept_count` accepts still wait */
    int accept_count;
    char name[PORT_NAME_SIZE];
};

/* The outcome: where the two leaders go on talking. */
struct pairing {
    int process;
    uint64_t id;
};

/* Explains a failure and returns NULL. */
struct port *port_open(bool is_on_network);
struct port *port_find(const char *name);
void port_close(struct port *port);

/* Gives up early once `*is_hopeless` holds; that may be NULL. These fail with MPI_ERR_PORT. */
int port_accept(struct port *port, double seconds, const bool *is_hopeless, struct pairing *pairing);
int port_call(const char *name, double seconds, struct pairing *pairing);
