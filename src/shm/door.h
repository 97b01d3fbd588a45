/* Shared memory with processes of other jobs on this host.
 *
 * Each process that expects such guests listens at a door. To talk, each of two sends the other one greeting, with
 * its job's segment and a new ring that it will write. One dials and the other answers, or both dial at once; either
 * way a channel opens when a greeting has gone in each direction. The socket then only tells when the other is gone. */
#pragma once
#include "boot/process.h"
#include "shm/channel.h"

/* One process's dealings with one guest. It starts as zeros. */
struct visit {
    struct ring *own_ring; /* not NULL once this side has greeted */
    size_t area_size;
    bool is_greeted, has_left;
    int process;
};

struct door_handlers {
    /* Returns NULL to turn the process away. */
    struct visit *(*visit_of)(struct process_name name);
    struct channel *(*channel_of)(struct visit *visit);
    /* The guest has finalized or died. Its ring may still hold records. */
    void (*on_leave)(struct visit *visit);
};

/* Equal for processes that can reach each other's doors. */
uint64_t door_place(void);

/* Returns the door's id, or 0 if it cannot be opened. It may be called again. */
uint64_t door_open(const struct door_handlers *handlers);

/* The door must stay open while it does, or what was written behind that greeting is lost. */
bool door_owes_greeting(void);
void door_close(void);

/* Does nothing if this side has greeted already. */
void door_dial(struct visit *visit, uint64_t door_id);

/* Frees what a guest that has left was given, and closes its channel. */
void door_end_visit(struct visit *visit, struct channel *channel);
