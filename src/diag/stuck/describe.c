#include "diag/stuck/describe.h"

#include "base/clock.h"
#include "boot/job.h"
#include "coll/schedule.h"
#include "object/arguments.h"
#include "p2p/posted.h"
#include "p2p/unexpected.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

enum { MESSAGES_TO_CONSIDER = 4096 };

static int job_rank(int process)
{
    return process < job.size ? process : ANOTHER_JOB;
}

static uint64_t comm_context(uint64_t context)
{
    return context / CONTEXT_LANES * CONTEXT_LANES;
}

static struct need *add_need(struct rank_state *state, const struct comm *comm)
{
    if (state->need_count++ >= MOST_NEEDS)
        return NULL;
    struct need *need = &state->needs[state->need_count - 1];
    *need = (struct need){.kind = NEEDS_COLLECTIVE, .rank = ANYONE, .tag = ANY_TAG, .context = comm->context};
    if (comm->scope.name && *comm->scope.name)
        copy_text(need->comm, sizeof need->comm, comm->scope.name);
    else
        snprintf(need->comm, sizeof need->comm, "communicator %04x of %d", (uint16_t)(comm->context >> 16),
                 comm->local->size);
    return need;
}

static void add_transfer(struct rank_state *state, const struct transfer *transfer, const struct comm *comm)
{
    struct need *need = add_need(state, comm);
    int source = transfer->envelope.source;
    bool is_local = transfer->envelope.context % CONTEXT_LANES == LANE_LOCAL_COLLECTIVE;
    const struct group *sources = is_local ? comm->local : comm->remote;
    if (!need)
        return;
    if (!context_is_collective(transfer->envelope.context)) {
        need->kind = transfer->is_send ? NEEDS_RECEIVER : NEEDS_MESSAGE;
        need->tag = transfer->envelope.tag == MPI_ANY_TAG ? ANY_TAG : transfer->envelope.tag;
    }
    if (transfer->is_send)
        need->rank = job_rank(transfer->peer->process);
    else if (source >= 0 && source < sources->size)
        need->rank = job_rank(group_process(sources, source));
}

struct search {
    struct rank_state *state;
    const struct comm *comm; /* NULL for all of the user's transfers */
};

static void add_if_sought(struct transfer *transfer, void *argument)
{
    const struct search *search = argument;
    if (!search->comm && transfer->request.comm)
        add_transfer(search->state, transfer, transfer->request.comm);
    else if (search->comm && comm_context(transfer->envelope.context) == search->comm->context)
        add_transfer(search->state, transfer, search->comm);
}

static void add_transfers_on(struct rank_state *state, const struct comm *comm)
{
    posted_visit(add_if_sought, &(struct search){state, comm});
    transfer_visit_unanswered_sends(add_if_sought, &(struct search){state, comm});
}

static void add_schedule(struct rank_state *state, const struct schedule *schedule)
{
    const struct transfer *pending[MOST_NEEDS];
    for (int i = 0, count = schedule_pending_transfers(schedule, pending, MOST_NEEDS); i < count; i++)
        add_transfer(state, pending[i], schedule->request.comm);
}

static void add_request(struct rank_state *state, const struct request *request)
{
    if (!request || request->state != REQUEST_ACTIVE)
        return;
    if (request->class->purpose && !*state->purpose) {
        copy_text(state->purpose, sizeof state->purpose, request->class->purpose);
        state->blocker = request->class->find_blocker ? job_rank(request->class->find_blocker(request)) : ANYONE;
    }
    if (!request->comm)
        return;
    int count_before = state->need_count;
    if (request->class->report == transfer_report)
        add_transfer(state, (const struct transfer *)request, request->comm);
    else if (schedule_of(request))
        add_schedule(state, schedule_of(request));
    else if (count_before < MOST_NEEDS)
        add_transfers_on(state, request->comm);
    if (state->need_count == count_before)
        add_need(state, request->comm);
}

static void add_waiter(struct rank_state *state, const struct waiter *waiter)
{
    state->thread_count++;
    add_request(state, waiter->request);
    for (int i = 0; i < waiter->handle_count; i++)
        add_request(state, handle_find(KIND_REQUEST, HANDLE_BITS(waiter->handles[i])));
    if (waiter->explain && !*state->purpose)
        state->blocker = job_rank(waiter->explain(waiter, state->purpose, sizeof state->purpose));
    if (waiter->purpose && !*state->purpose)
        copy_text(state->purpose, sizeof state->purpose, waiter->purpose);
}

static int likeness(const struct rank_state *state, struct stray stray)
{
    int64_t best = 0;
    for (const struct need *need = state->needs; need < state->needs + min64(state->need_count, MOST_NEEDS); need++)
        if (need->kind == NEEDS_MESSAGE)
            best = max64(best, (need->rank == stray.rank || need->rank == ANYONE) + (need->context == stray.context) +
                                   (need->tag == stray.tag || need->tag == ANY_TAG));
    return (int)best;
}

/* Those that differ from a need in one field come first. */
static void add_strays(struct rank_state *state)
{
    for (int pass = 0; pass < 2; pass++) {
        int considered = 0;
        list_for_each (message, &unexpected_arrivals, struct message, in_arrivals) {
            struct stray stray = {job_rank(message->peer->process), message->envelope.tag, message->envelope.context};
            if (considered++ == MESSAGES_TO_CONSIDER)
                break;
            if (stray.context % CONTEXT_LANES == LANE_POINT_TO_POINT && (likeness(state, stray) == 2) == (pass == 0) &&
                state->stray_count++ < MOST_STRAYS)
                state->strays[state->stray_count - 1] = stray;
        }
    }
}

static const struct link_map *module_of(const void *address)
{
    Dl_info symbol;
    struct link_map *module = NULL;
    return dladdr1(address, &symbol, (void **)&module, RTLD_DL_LINKMAP) ? module : NULL;
}

static bool is_binding(const struct link_map *module)
{
    const char *name = module ? strrchr(module->l_name, '/') : NULL;
    return name && strncmp(name, "/libmpi", strlen("/libmpi")) == 0;
}

static void locate_caller(struct rank_state *state)
{
    const void *caller = this_thread.caller;
    void *frames[24];
    /* A Fortran program calls through a library of bindings. */
    int depth = is_binding(module_of(caller)) ? backtrace(frames, ARRAY_LENGTH(frames)) : 0;
    for (int i = 1; i < depth && is_binding(module_of(caller)); i++)
        caller = frames[i];
    const struct link_map *module = module_of(caller);
    if (!module)
        return;
    state->address = (uintptr_t)caller - 1 - module->l_addr;
    if (*module->l_name)
        copy_text(state->module, sizeof state->module, module->l_name);
    else if (readlink("/proc/self/exe", state->module, sizeof state->module - 1) < 0)
        state->address = 0;
}

void describe_rank(struct rank_state *state, const struct waiter *waiter, int64_t idle_time)
{
    memset(state, 0, sizeof *state);
    state->job = job.id;
    state->rank = job.rank;
    state->size = job.size;
    state->local_size = job.local_size;
    state->written_at = clock_now();
    state->idle_time = idle_time;
    state->blocker = ANYONE;
    state->is_polling = waiter != load_relaxed(&waiting.poller);
    copy_text(state->call, sizeof state->call, this_thread.call ? this_thread.call->name : "MPI");
    locate_caller(state);
    add_waiter(state, waiter);
    if (state->is_polling && state->need_count == 0)
        add_transfers_on(state, NULL);
    list_for_each (other, &waiting.parked, struct waiter, link)
        add_waiter(state, other);
    add_strays(state);
}
