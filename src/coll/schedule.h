/* A collective, as a list of steps. Blocking, nonblocking and persistent calls all run the same list.
 *
 * Steps start in order. Copies and reductions are done at once, and sends and receives by the next fence or the end. */
#pragma once
#include "object/arguments.h"
#include "object/comm.h"
#include "object/request.h"
#include "p2p/progress.h"
#include "type/op.h"

struct data {
    void *buffer;
    int64_t count;
    struct type *type;
};

static inline int64_t data_bytes(struct data data)
{
    return data.count * data.type->size;
}

/* `count` elements, starting at element `first`. */
static inline struct data data_slice(struct data data, int64_t first, int64_t count)
{
    return (struct data){(void *)((uintptr_t)data.buffer + first * data.type->extent), count, data.type};
}

struct step {
    enum { STEP_SEND, STEP_RECEIVE, STEP_COPY, STEP_REDUCE, STEP_FENCE } kind;
    int rank;
    struct data data; /* what is sent, or where the result goes */
    union {
        struct transfer *transfer;
        struct data source;
        struct {
            const void *left, *right;
        };
    };
};

struct schedule {
    struct request request;
    struct listener listener;
    struct task task;
    struct op *op; /* NULL, or a reference */
    int rank, size, tag;
    struct step *steps;
    int step_count, step_capacity;
    int next_step, first_unreaped;
    void **scratch;
    int scratch_count;
    bool is_out_of_memory, holds_helper;
};

struct schedule *schedule_create(struct comm *comm, struct op *op);

void schedule_send(struct schedule *schedule, struct data data, int rank);
void schedule_receive(struct schedule *schedule, struct data data, int rank);
void schedule_copy(struct schedule *schedule, struct data to, struct data from);
/* result = left op right, as op_apply has it. */
void schedule_reduce(struct schedule *schedule, const void *left, const void *right, struct data result);
void schedule_fence(struct schedule *schedule);

/* Room for data like `model`, which lasts as long as the schedule. */
struct data schedule_scratch(struct schedule *schedule, struct data model);

/* Runs the schedule to its end and frees it, or else hands it out as a request. */
int schedule_launch(struct schedule *schedule, enum coll_form form, struct request **request);
