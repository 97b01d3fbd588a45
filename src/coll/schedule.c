#include "coll/schedule.h"

#include "object/error.h"
#include "object/status.h"
#include "p2p/completion.h"
#include "p2p/helper.h"
#include "p2p/receive.h"
#include "p2p/send.h"

#include <limits.h>

/* The last one that was freed, with its array of steps. */
static struct schedule *spare;

static struct step *append(struct schedule *schedule, int kind, struct data data)
{
    if (schedule->step_count == schedule->step_capacity) {
        schedule->step_capacity = schedule->step_capacity ? schedule->step_capacity * 2 : 16;
        schedule->steps = must_reallocate(schedule->steps, schedule->step_capacity * sizeof(struct step));
    }
    struct step *step = &schedule->steps[schedule->step_count++];
    *step = (struct step){.kind = kind, .data = data};
    object_retain(data.type);
    return step;
}

void schedule_send(struct schedule *schedule, struct data data, int rank)
{
    append(schedule, STEP_SEND, data)->rank = rank;
}

void schedule_receive(struct schedule *schedule, struct data data, int rank)
{
    append(schedule, STEP_RECEIVE, data)->rank = rank;
}

void schedule_copy(struct schedule *schedule, struct data to, struct data from)
{
    if (to.buffer == from.buffer && to.type == from.type)
        return;
    append(schedule, STEP_COPY, to)->source = from;
    object_retain(from.type);
}

void schedule_reduce(struct schedule *schedule, const void *left, const void *right, struct data result)
{
    struct step *step = append(schedule, STEP_REDUCE, result);
    step->left = left;
    step->right = right;
}

void schedule_fence(struct schedule *schedule)
{
    append(schedule, STEP_FENCE, (struct data){.type = type_byte});
}

struct data schedule_scratch(struct schedule *schedule, struct data model)
{
    void *block = type_allocate(model.type, model.count, &model.buffer);
    schedule->is_out_of_memory |= !block;
    schedule->scratch = must_reallocate(schedule->scratch, (schedule->scratch_count + 1) * sizeof block);
    schedule->scratch[schedule->scratch_count++] = block;
    return model;
}

static struct cursor cursor_of(struct data data)
{
    return cursor_over(data.buffer, data.count, data.type);
}

static void start_transfer(struct schedule *schedule, struct step *step)
{
    const struct comm *comm = schedule->request.comm;
    bool sends = step->kind == STEP_SEND;
    struct envelope envelope = comm_envelope(comm, LANE_COLLECTIVE, sends ? comm->rank : step->rank, schedule->tag);
    struct peer *peer = sends ? comm_peer(comm, step->rank) : NULL;
    step->transfer = NULL;
    if (sends && send_at_once(peer, envelope, cursor_of(step->data), data_bytes(step->data)))
        return;
    step->transfer = transfer_must_allocate();
    transfer_init(step->transfer, NULL, envelope, cursor_of(step->data), data_bytes(step->data));
    if (sends)
        send_start(step->transfer, peer, false);
    else
        receive_start(step->transfer);
    if (step->transfer->request.state == REQUEST_ACTIVE)
        request_listen(&step->transfer->request, &schedule->listener);
}

/* After an error the schedule still runs to its end, so that no other rank is left waiting. */
static void note_error(struct schedule *schedule, int error)
{
    schedule->request.error = schedule->request.error ? schedule->request.error : error;
}

static void copy(struct schedule *schedule, const struct step *step)
{
    struct cursor to = cursor_of(step->data), from = cursor_of(step->source);
    if (data_bytes(step->source) > data_bytes(step->data))
        note_error(schedule, MPI_ERR_TRUNCATE);
    cursor_copy(&to, &from, min64(data_bytes(step->source), data_bytes(step->data)));
}

static void reap_transfers(struct schedule *schedule)
{
    for (; schedule->first_unreaped < schedule->next_step; schedule->first_unreaped++) {
        struct step *step = &schedule->steps[schedule->first_unreaped];
        if ((step->kind == STEP_SEND || step->kind == STEP_RECEIVE) && step->transfer) {
            note_error(schedule, step->transfer->request.error);
            transfer_free(step->transfer);
        }
    }
}

/* The schedule counts itself among the pending while it runs, since a user's operation releases the lock. */
static bool advance(struct task *task)
{
    struct schedule *schedule = container_of(task, struct schedule, task);
    schedule->listener.pending++;
    for (; schedule->next_step < schedule->step_count; schedule->next_step++) {
        struct step *step = &schedule->steps[schedule->next_step];
        if (step->kind == STEP_FENCE && schedule->listener.pending > 1)
            break;
        if (step->kind == STEP_FENCE)
            reap_transfers(schedule);
        else if (step->kind == STEP_COPY)
            copy(schedule, step);
        else if (step->kind == STEP_REDUCE)
            op_apply(schedule->op, step->left, step->right, step->data.buffer, step->data.count, step->data.type);
        else
            start_transfer(schedule, step);
    }
    if (--schedule->listener.pending > 0)
        return true;
    if (schedule->holds_helper)
        helper_drop();
    schedule->holds_helper = false;
    request_complete(&schedule->request);
    return true;
}

static void on_transfers_done(struct listener *listener)
{
    progress_add(&container_of(listener, struct schedule, listener)->task);
}

static void run(struct schedule *schedule)
{
    schedule->request.state = REQUEST_ACTIVE;
    schedule->request.error = MPI_SUCCESS;
    schedule->next_step = schedule->first_unreaped = 0;
    advance(&schedule->task);
}

static int start(struct request *request)
{
    struct schedule *schedule = (struct schedule *)request;
    schedule->holds_helper = true;
    helper_hold();
    run(schedule);
    return MPI_SUCCESS;
}

static int report(struct request *request, MPI_Status *status)
{
    status_set(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    if (request->error)
        return fail(request->error, "a rank sent more than this one's count and datatype allow; the ranks disagree");
    return MPI_SUCCESS;
}

static int release(struct request *request)
{
    struct schedule *schedule = (struct schedule *)request;
    for (int i = 0; i < schedule->step_count; i++) {
        object_release(schedule->steps[i].data.type);
        if (schedule->steps[i].kind == STEP_COPY)
            object_release(schedule->steps[i].source.type);
    }
    for (int i = 0; i < schedule->scratch_count; i++)
        free(schedule->scratch[i]);
    free(schedule->scratch);
    object_release(schedule->op);
    request_clear(request);
    if (spare) {
        free(spare->steps);
        free(spare);
    }
    spare = schedule;
    return MPI_SUCCESS;
}

static const struct request_class schedule_class = {.report = report, .release = release, .start = start};

struct schedule *schedule_create(struct comm *comm, struct op *op)
{
    struct schedule *schedule = spare ? spare : must_allocate(sizeof *schedule);
    spare = NULL;
    *schedule = (struct schedule){
        .listener.on_done = on_transfers_done,
        .task = {.run = advance, .needs_application = op && op->code == OP_USER},
        .op = op ? object_retain(op) : NULL,
        .rank = comm->rank,
        .size = comm->local->size,
        .tag = (int)(comm->collective_count++ & INT_MAX),
        .steps = schedule->steps,
        .step_capacity = schedule->step_capacity,
    };
    request_init(&schedule->request, &schedule_class, comm);
    return schedule;
}

int schedule_launch(struct schedule *schedule, enum coll_form form, struct request **request)
{
    if (schedule->is_out_of_memory) {
        release(&schedule->request);
        return fail_for_memory("the collective's intermediate results");
    }
    schedule_fence(schedule);
    if (form == COLL_BLOCKING) {
        run(schedule);
        return request_wait_and_release(&schedule->request, MPI_STATUS_IGNORE);
    }
    *request = &schedule->request;
    schedule->request.is_persistent = form == COLL_PERSISTENT;
    schedule->request.state = REQUEST_INACTIVE;
    return form == COLL_PERSISTENT ? MPI_SUCCESS : start(&schedule->request);
}
