/* The life of a schedule, as a request. */
#include "coll/run.h"
#include "object/status.h"
#include "p2p/failure.h"
#include "p2p/shortcut.h"

enum { MOST_SPARES = 8, MOST_KEPT_STEPS = 1024 };

/* They keep their handles, steps and scratch. */
static struct schedule *spares;
static int spare_count;

static int report(struct request *request, MPI_Status *status)
{
    status_set(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    return likely(!request->error) ? MPI_SUCCESS : schedule_explain_error((struct schedule *)request);
}

static COLD void destroy(struct schedule *schedule)
{
    object_unregister(&schedule->request.object);
    free(schedule->scratch.block);
    free(schedule->steps);
    free(schedule);
}

ALWAYS_INLINE void recycle(struct schedule *schedule)
{
    scratch_reset(&schedule->scratch);
    object_release(schedule->op);
    object_release(schedule->request.comm);
    if (unlikely(spare_count == MOST_SPARES || schedule->step_capacity > MOST_KEPT_STEPS)) {
        destroy(schedule);
        return;
    }
    schedule->request.object.holders = 0;
    schedule->next_spare = spares;
    spares = schedule;
    spare_count++;
}

static int release(struct request *request)
{
    struct schedule *schedule = (struct schedule *)request;
    schedule_close_steps(schedule);
    schedule_drop_steps(schedule);
    recycle(schedule);
    return MPI_SUCCESS;
}

/* Shortcuts would not notice a revocation, or that a member has failed. */
ALWAYS_INLINE void begin(struct schedule *schedule)
{
    schedule->request.state = REQUEST_ACTIVE;
    schedule->request.error = comm_failure(schedule->request.comm);
    schedule->is_abandoned = schedule->request.error != MPI_SUCCESS;
}

static int start(struct request *request)
{
    struct schedule *schedule = (struct schedule *)request;
    schedule_close_steps(schedule);
    begin(schedule);
    schedule->first_open = schedule->next_step = 0;
    schedule_run(schedule);
    return MPI_SUCCESS;
}

static const struct request_class schedule_class = {.report = report, .release = release, .start = start};

const struct schedule *schedule_of(const struct request *request)
{
    return request->class == &schedule_class ? (const struct schedule *)request : NULL;
}

static COLD void add_spare(void)
{
    spares = must_allocate(sizeof *spares);
    request_init(&spares->request, &schedule_class, NULL);
    spare_count++;
}

struct schedule *schedule_create(struct comm *comm, enum coll_form form, enum coll_kind kind, struct op *op, int root)
{
    if (unlikely(!spares))
        add_spare();
    struct schedule *schedule = spares;
    spares = schedule->next_spare;
    spare_count--;

    bool is_persistent = form == COLL_PERSISTENT;
    /* Counted apart, since programs start a nonblocking one before a blocking one on some ranks and after it on others.
     */
    bool is_blocking = form == COLL_BLOCKING;
    uint32_t number = 2 * comm->collective_counts[is_blocking]++ + is_blocking;
    schedule->request.comm = object_retain(comm);
    schedule->request.listener = NULL;
    schedule->request.is_persistent = is_persistent;
    schedule->team = local_team(comm);
    schedule->op = op ? object_retain(op) : NULL;
    /* The two sides of an intercommunicator name the root differently. */
    schedule->tag = unlikely(is_persistent)
                        ? persistent_tag(number)
                        : signed_tag(number, kind, op ? (int)op->code : 0, comm_is_inter(comm) ? 0 : root);
    schedule->root = root;
    schedule->kind = kind;
    schedule->form = form;
    schedule->is_live = !is_persistent;
    schedule->has_chosen = false;
    schedule->landing_capacity = schedule->landing_used = 0;
    begin(schedule);
    return schedule;
}

int schedule_launch(struct schedule *schedule, struct request **request)
{
    schedule_fence(schedule);
    if (likely(schedule->form == COLL_BLOCKING)) {
        int error = likely(!schedule->request.error) ? MPI_SUCCESS : schedule_explain_error(schedule);
        recycle(schedule);
        if (likely(!error))
            shortcut_end_call();
        return error;
    }
    if (schedule->form == COLL_NONBLOCKING) {
        schedule->is_live = false;
        schedule_run(schedule);
    } else if (schedule->request.error) {
        int error = schedule_explain_error(schedule);
        release(&schedule->request);
        return error;
    } else {
        schedule->request.state = REQUEST_INACTIVE;
    }
    *request = &schedule->request;
    return MPI_SUCCESS;
}
