/* Requests. Each sort embeds `struct request` as its first member, and brings a class. */
#pragma once
#include "object/object.h"

/* Counts completions down, for a thread that waits or for work that depends on them. */
struct listener {
    int pending;
    /* Runs under the lock when `pending` reaches 0. It must not block, send, or free a request. */
    void (*on_done)(struct listener *listener);
};

struct request;

struct request_class {
    /* Fills the status of a complete request, which may be MPI_STATUS_IGNORE. Returns its error, explained. */
    int (*report)(struct request *request, MPI_Status *status);
    /* Frees a request that is not active. Returns an error only where a user's callback does. */
    int (*release)(struct request *request);
    /* NULL where the sort cannot be persistent, or cancelled. */
    int (*start)(struct request *request);
    int (*cancel)(struct request *request);
    /* The user completes it, through a handle that outlives MPI_Request_free, and that call then releases it. */
    bool ends_by_user;
    /* Follows "waiting for" in reports, where the sort has no communicator. */
    const char *purpose;
    /* NULL, or returns the process that is in the way of that, or -1. */
    int (*find_blocker)(const struct request *request);
};

enum request_state { REQUEST_ACTIVE, REQUEST_COMPLETE, REQUEST_INACTIVE };

struct request {
    struct object object; /* only the handle and its holders are used: a request has one owner */
    const struct request_class *class;
    struct listener *listener; /* NULL, or told once of the completion */
    struct comm *comm;         /* NULL, or a reference to the communicator whose handler gets its error */
    int error;
    uint8_t state;
    bool is_persistent;
};

/* Shared by all operations that finish at once with an empty status. */
INTERNAL struct request request_done;
#define REQUEST_DONE_HANDLE MADE_HANDLE(KIND_REQUEST, 0, 0)

/* Makes an active request. It may already have a handle, from an earlier life in a pool. */
void request_init(struct request *request, const struct request_class *class, struct comm *comm);

/* Undoes request_init, before the memory is freed. */
void request_clear(struct request *request);

/* Stands in `object.destroy`, to mark a request as not predefined. It is never called. */
void request_never_destroyed(struct object *object);

static inline void request_complete(struct request *request)
{
    struct listener *listener = request->listener;
    request->state = REQUEST_COMPLETE;
    request->listener = NULL;
    if (listener && --listener->pending == 0)
        listener->on_done(listener);
}

/* Counts an active request in. */
static inline void request_listen(struct request *request, struct listener *listener)
{
    request->listener = listener;
    listener->pending++;
}

/* For a request with an empty status, at the start of a block from malloc. */
INTERNAL const struct request_class plain_request_class;
int request_report_nothing(struct request *request, MPI_Status *status);
int request_free_block(struct request *request);
