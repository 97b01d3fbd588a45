#include "coll/run.h"

#include "p2p/helper.h"
#include "p2p/receive.h"
#include "p2p/send.h"
#include "p2p/wait.h"

struct list stalled_schedules = LIST_INIT(stalled_schedules);

void schedule_note_error(struct schedule *schedule, int error, struct fault fault)
{
    if (schedule->request.error)
        return;
    schedule->request.error = error;
    schedule->fault = fault;
    schedule->failed_since = 0;
}

static bool is_pending(const struct step *step)
{
    return step->transfer && step->transfer->request.state == REQUEST_ACTIVE;
}

void schedule_abandon(struct schedule *schedule)
{
    schedule->is_abandoned = true;
    for (int i = schedule->first_open; i < schedule->next_step; i++)
        if (is_pending(&schedule->steps[i]))
            transfer_cancel(&schedule->steps[i].transfer->request);
}

int schedule_pending_transfers(const struct schedule *schedule, const struct transfer **transfers, int capacity)
{
    int count = 0;
    for (int i = schedule->first_open; i < schedule->next_step && count < capacity; i++)
        if (is_pending(&schedule->steps[i]))
            transfers[count++] = schedule->steps[i].transfer;
    return count;
}

static void check_outcome(struct schedule *schedule, const struct step *step)
{
    const struct transfer *transfer = step->transfer;
    int error = transfer->request.error;
    if (!error && step->kind != STEP_SEND && transfer->message_bytes < transfer->bytes &&
        schedule_needs_exact_sizes(schedule))
        error = MPI_ERR_NOT_SAME;
    if (unlikely(error))
        schedule_note_error(schedule, error,
                            (struct fault){step->rank, schedule->tag, transfer->message_bytes, transfer->bytes});
}

static void close_transfer(struct schedule *schedule, struct step *step)
{
    check_outcome(schedule, step);
    transfer_free(step->transfer);
    step->transfer = NULL;
}

static bool start_transfer(struct schedule *schedule, struct step *step)
{
    struct comm *comm = schedule->request.comm;
    bool sends = step->kind == STEP_SEND;
    struct envelope envelope = comm_envelope(comm, step->lane, sends ? comm->rank : step->rank, schedule->tag);
    struct transfer *transfer = step->transfer = transfer_must_allocate();
    transfer_init(transfer, comm, envelope, data_cursor(step->data), data_bytes(step->data));
    if (sends) {
        /* Data that may be wrong is held back, and the empty message passes the error on. */
        if (unlikely(schedule->request.error) && (schedule->is_abandoned || schedule_needs_exact_sizes(schedule)))
            transfer->bytes = 0;
        const struct group *group = step->lane == LANE_COLLECTIVE ? comm->remote : comm->local;
        send_start(transfer, peer_of(group_process(group, step->rank)), false);
    } else {
        if (step->kind == STEP_COMBINE) {
            transfer->combines = true;
            transfer->combination =
                (struct combination){schedule->op, step->data.type, step->operand, step->operand_is_left};
        }
        receive_start(transfer);
    }
    if (is_pending(step))
        return true;
    close_transfer(schedule, step);
    return false;
}

static void copy(struct schedule *schedule, struct data to, struct data from)
{
    int64_t bytes = data_bytes(from), room = data_bytes(to);
    if (unlikely(bytes > room))
        schedule_note_error(schedule, MPI_ERR_TRUNCATE,
                            (struct fault){schedule->request.comm->rank, schedule->tag, bytes, room});
    struct cursor target = data_cursor(to), source = data_cursor(from);
    if (likely(!source.type))
        cursor_unpack(&target, source.base, min64(bytes, room));
    else
        cursor_copy(&target, &source, min64(bytes, room));
}

static void reduce(struct schedule *schedule, const struct step *step)
{
    struct data result = step->data;
    /* A user's function only ever overwrites its right operand. */
    bool takes_detour = result.buffer == step->left && schedule->op->code == OP_USER;
    void *target = takes_detour ? (void *)step->right : result.buffer;
    if (unlikely(schedule->request.error))
        return;
    op_apply(schedule->op, step->left, step->right, target, result.count, result.type);
    if (takes_detour)
        copy(schedule, result, data_of(target, result.count, result.type));
}

bool step_start(struct schedule *schedule, struct step *step)
{
    if (unlikely(schedule->is_abandoned) && step->kind != STEP_SEND)
        return false;
    if (step->kind == STEP_COPY)
        copy(schedule, step->data, step->source);
    else if (step->kind == STEP_REDUCE)
        reduce(schedule, step);
    else
        return step->kind == STEP_REDUCE_AT_FENCE || start_transfer(schedule, step);
    return false;
}

void schedule_close_steps(struct schedule *schedule)
{
    for (; schedule->first_open < schedule->next_step; schedule->first_open++) {
        struct step *step = &schedule->steps[schedule->first_open];
        if (step->transfer)
            close_transfer(schedule, step);
        else if (step->kind == STEP_REDUCE_AT_FENCE)
            reduce(schedule, step);
    }
}

/* Counts the pending transfers, and has them tell the listener, if there is one. */
ALWAYS_INLINE int listen_to_pending(struct schedule *schedule, struct listener *listener)
{
    int count = 0;
    for (int i = schedule->first_open; i < schedule->next_step; i++) {
        if (!is_pending(&schedule->steps[i]))
            continue;
        count++;
        if (listener)
            request_listen(&schedule->steps[i].transfer->request, listener);
    }
    return count;
}

bool schedule_try_fence(struct schedule *schedule)
{
    if (schedule->form == COLL_BLOCKING) {
        struct waiter waiter = {WAITER_INIT, .request = &schedule->request};
        if (listen_to_pending(schedule, &waiter.listener) > 0) {
            list_append(&stalled_schedules, &schedule->in_stalled);
            wait_for(&waiter);
            list_unlink(&schedule->in_stalled);
        }
    } else if (listen_to_pending(schedule, NULL) > 0) {
        return false;
    }
    schedule_close_steps(schedule);
    return true;
}

static void complete(struct schedule *schedule)
{
    if (schedule->holds_helper)
        helper_drop();
    schedule->holds_helper = false;
    request_complete(&schedule->request);
}

/* Whether all that is left is to receive small messages, which needs no help and no further step. */
static bool only_listens(const struct schedule *schedule)
{
    if (schedule->next_step != schedule->step_count - 1)
        return false;
    for (int i = schedule->first_open; i < schedule->next_step; i++) {
        const struct step *step = &schedule->steps[i];
        if (step->kind == STEP_REDUCE_AT_FENCE ||
            (step->transfer && (step->kind == STEP_SEND || step->transfer->bytes > EAGER_LIMIT)))
            return false;
    }
    return true;
}

/* A listener may not free requests, so the transfers stay until the schedule is released or started again. */
static void on_last_arrival(struct listener *listener)
{
    struct schedule *schedule = container_of(listener, struct schedule, listener);
    list_unlink(&schedule->in_stalled);
    for (int i = schedule->first_open; i < schedule->next_step; i++)
        if (schedule->steps[i].transfer)
            check_outcome(schedule, &schedule->steps[i]);
    complete(schedule);
}

static bool resume(struct task *task)
{
    schedule_run(container_of(task, struct schedule, task));
    return true;
}

static void on_fence_reached(struct listener *listener)
{
    struct schedule *schedule = container_of(listener, struct schedule, listener);
    list_unlink(&schedule->in_stalled);
    schedule->task.run = resume;
    schedule->task.needs_application = schedule->op && schedule->op->code == OP_USER;
    progress_add(&schedule->task);
}

static void stall(struct schedule *schedule)
{
    bool needs_help = !only_listens(schedule);
    list_append(&stalled_schedules, &schedule->in_stalled);
    schedule->listener.on_done = needs_help ? on_fence_reached : on_last_arrival;
    if (needs_help && !schedule->holds_helper) {
        schedule->holds_helper = true;
        helper_hold();
    }
}

void schedule_run(struct schedule *schedule)
{
    for (; schedule->next_step < schedule->step_count; schedule->next_step++) {
        struct step *step = &schedule->steps[schedule->next_step];
        if (step->kind != STEP_FENCE) {
            step_start(schedule, step);
        } else if (listen_to_pending(schedule, &schedule->listener) > 0) {
            stall(schedule);
            return;
        } else {
            schedule_close_steps(schedule);
        }
    }
    complete(schedule);
}
