/* The record of a window. */
#pragma once
#include "base/list.h"
#include "object/comm.h"
#include "object/error.h"
#include "rma/control.h"

enum target_access {
    TARGET_CLOSED,
    TARGET_UNPOSTED, /* named in MPI_Win_start, and its post has not been seen */
    TARGET_LOCKING,
    TARGET_OPEN,
};

/* One rank's part of the window, as this process sees it. */
struct target {
    char *mapped;                      /* its memory, where this process can load and store it, or NULL */
    int64_t size, disp_unit;           /* the size is 0 in a dynamic window */
    struct control *control;           /* NULL where it is not mapped */
    struct conversation *conversation; /* the messages to it (rma/origin.h); NULL before the first */
    uint8_t access;
    bool holds_lock; /* as opposed to asserting MPI_MODE_NOCHECK */
    bool awaits_lock;
    bool has_left; /* it is in MPI_Win_free; known only after a death */
    uint32_t lock_attempt;
    uint32_t unused_posts;
    uint32_t window_id;
    uintptr_t address; /* of its memory, in its own process */
    struct neighbour *neighbour;
    struct client *client; /* the messages from it (rma/service.h); NULL before the first */
};

enum epoch { EPOCH_NONE, EPOCH_STARTED, EPOCH_LOCKS, EPOCH_LOCK_ALL, EPOCH_FENCE };

struct win {
    struct scope scope;
    struct target *targets;
    int size, rank;
    enum epoch epoch;
    bool was_accessed;  /* since the last fence */
    bool is_served;     /* some origin depends on this process's progress, so the helper thread is held */
    bool is_all_mapped; /* by every rank, and none has died */
    bool needs_repair;
    int calls_to_poll;
    uint32_t flush_count;
    const struct peer *last_sender; /* of a packet, and its rank */
    int last_sender_rank;
    struct list busy; /* conversations with operations under way */

    int locked_count;
    struct group *started;    /* a reference, between MPI_Win_start and MPI_Win_complete */
    struct group *exposed_to; /* a reference, between MPI_Win_post and the end of its epoch */
    int awaited_completions;

    /* The first failure of an operation, kept for the next call that synchronizes. */
    int error;
    char *error_text;

    struct comm *comm; /* private */
    uint32_t id;       /* names it in packets */
    struct list in_windows;
    struct info *hints;
    void *base;
    void *allocation; /* a block of the heap that goes with the window, or NULL */
    struct region *regions;
    int64_t region_capacity;
    int64_t empty_region_count; /* they are only counted, since they may lie anywhere */
    struct {
        MPI_Aint size;
        int disp_unit, flavor, model;
    } attributes;

    /* The region of a dynamic window that was last looked up. */
    struct {
        int rank;
        uint64_t version;
        int64_t address, size;
        char *mapped;
    } recent;
};

INTERNAL struct list windows;

/* An id is an index and a serial number, so that a packet that outlives its window finds no other. */
enum { WINDOW_LIMIT = 1 << 18 };
INTERNAL struct registry windows_by_index;

/* Returns NULL for a window that has been freed. */
static inline struct win *window_by_id(uint32_t id)
{
    struct win *win = registry_find(&windows_by_index, id % WINDOW_LIMIT);
    return likely(win && win->id == id) ? win : NULL;
}

/* For messages to the user. The text lasts until the next call. */
const char *window_label(const struct win *win);

static inline struct control *own_control(const struct win *win)
{
    return win->targets[win->rank].control;
}

static inline bool window_is_dynamic(const struct win *win)
{
    return win->attributes.flavor == MPI_WIN_FLAVOR_DYNAMIC;
}

static inline bool window_has_rank(const struct win *win, int rank)
{
    return (unsigned)rank < (unsigned)win->size;
}

static inline bool target_is_open(const struct win *win, const struct target *target)
{
    return likely(win->epoch >= EPOCH_LOCK_ALL) || target->access == TARGET_OPEN;
}

/* These explain what is wrong, and return the error class. */
COLD int bad_target_rank(const struct win *win, int rank);
COLD int bad_epoch(const struct win *win, const char *problem);
int check_assertions(int assertions, int allowed);

/* Refuses to begin an epoch, or to free the window, in an access epoch other than `allowed`. */
int check_epoch_is_over(const struct win *win, enum epoch allowed);

/* Keeps an error that has just been explained for window_take_error. */
COLD void window_keep_error(struct win *win, int error);
int window_take_error(struct win *win);
