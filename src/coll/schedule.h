/* A collective, as a series of steps. One description serves blocking, nonblocking and persistent calls.
 *
 * Steps start in order. Copies and reductions are done at once, and transfers by the next fence or the end. No
 * algorithm may count on a send finishing before its receive has started.
 *
 * A schedule runs while it is being described, for as long as it is live: a step that can finish on the spot leaves
 * no trace. A blocking call waits at each fence, and so stays live. A nonblocking one stores what follows its first
 * unfinished fence, for progress to run. A persistent one stores everything. */
#pragma once
#include "coll/data.h"
#include "coll/scratch.h"
#include "coll/signature.h"
#include "coll/team.h"
#include "object/request.h"
#include "p2p/progress.h"
#include "type/op.h"

enum step_kind {
    STEP_SEND,
    STEP_RECEIVE,
    STEP_COMBINE, /* a receive that reduces what arrives with `operand` */
    STEP_COPY,
    STEP_REDUCE,
    STEP_REDUCE_AT_FENCE,
    STEP_FENCE,
};

struct step {
    uint8_t kind, lane;
    bool operand_is_left;
    int rank;                  /* of the other end, in its group */
    struct data data;          /* what is sent, or where the result goes; holds a reference to its type */
    struct transfer *transfer; /* from the step's start until its fence is passed */
    union {
        struct data source;  /* of a copy */
        const void *operand; /* of a combining receive */
        struct {
            const void *left, *right;
        };
    };
};

/* What the first error was about. */
struct fault {
    int rank, tag;
    int64_t bytes, expected_bytes;
};

struct schedule {
    struct request request;
    struct team team; /* whom the ranks in new steps refer to */
    struct op *op;    /* NULL, or a reference */
    int tag, root;
    uint8_t kind, form;
    bool is_live, holds_helper, has_chosen;
    bool is_abandoned; /* it cannot succeed, and only tells the others so */

    struct step *steps;
    int step_count, step_capacity;
    int first_open, next_step; /* the steps between these have started, and wait for their fence */
    struct scratch scratch;
    char *landing; /* scratch that each fence frees for reuse */
    int64_t landing_capacity, landing_used;

    struct listener listener;
    struct task task;
    struct list in_stalled;
    int64_t failed_since;
    struct fault fault;
    struct schedule *next_spare;
};

/* `root` is 0 where there is none. The team starts as the communicator's local group. */
struct schedule *schedule_create(struct comm *comm, enum coll_form form, enum coll_kind kind, struct op *op, int root);

/* Ends the description. Frees a blocking schedule, and hands out any other as a request. */
int schedule_launch(struct schedule *schedule, struct request **request);

/* For a collective in which each rank's `bytes` tell that no rank has any. Such a one needs no steps. */
static inline bool schedule_is_needless(const struct schedule *schedule, int64_t bytes)
{
    return unlikely(bytes == 0) && !comm_is_inter(schedule->request.comm);
}

void schedule_add_send(struct schedule *schedule, void *buffer, int64_t count, struct type *type, int place);
void schedule_add_receive(struct schedule *schedule, void *buffer, int64_t count, struct type *type, int place);
void schedule_add_fence(struct schedule *schedule);

/* These spread the data over registers. */
ALWAYS_INLINE void schedule_send(struct schedule *schedule, struct data data, int place)
{
    schedule_add_send(schedule, data.buffer, data.count, data.type, place);
}

ALWAYS_INLINE void schedule_receive(struct schedule *schedule, struct data data, int place)
{
    schedule_add_receive(schedule, data.buffer, data.count, data.type, place);
}

/* Whether every step so far is done. */
static inline bool schedule_is_settled(const struct schedule *schedule)
{
    return schedule->is_live && schedule->step_count == 0;
}

static inline void schedule_fence(struct schedule *schedule)
{
    schedule->landing_used = 0;
    if (!schedule_is_settled(schedule))
        schedule_add_fence(schedule);
}

/* Receives data like `result`, and by the next fence has reduced it with `operand` into `result`. That may be
 * `operand`, but nothing that is still being sent. */
void schedule_combine(struct schedule *schedule, const struct data *result, const void *operand, bool operand_is_left,
                      int place);

/* The same, for a `result` that is being sent. Nothing is stored before the fence. */
void schedule_combine_at_fence(struct schedule *schedule, const struct data *result, const void *operand,
                               bool operand_is_left, int place);

void schedule_copy(struct schedule *schedule, struct data to, struct data from);

/* result = left op right. `result` may be either. If it is `left`, then `right` may be overwritten. */
void schedule_reduce(struct schedule *schedule, const void *left, const void *right, struct data result);

/* Room for data like `model`, which lasts as long as the schedule, or else until the next fence. */
struct data schedule_scratch(struct schedule *schedule, struct data model);
struct data schedule_landing(struct schedule *schedule, struct data model);

/* Room for `copies` of them, `*stride` bytes apart. Returns the first buffer. */
void *schedule_scratch_array(struct schedule *schedule, struct data model, int copies, int64_t *stride);

static inline struct data schedule_scratch_bytes(struct schedule *schedule, int64_t bytes)
{
    return schedule_scratch(schedule, data_of(NULL, bytes, type_byte));
}

/* For reports. Returns NULL for a request of another sort. */
const struct schedule *schedule_of(const struct request *request);

/* "MPI_Allreduce", whatever the form. */
const char *schedule_name(const struct schedule *schedule);

/* Lists up to `capacity` of the sends and receives that it waits for, and returns how many it listed. */
int schedule_pending_transfers(const struct schedule *schedule, const struct transfer **transfers, int capacity);
