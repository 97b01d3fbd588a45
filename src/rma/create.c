/* Making and freeing windows. */
#include "comm/create.h"

#include "base/memory.h"
#include "boot/job.h"
#include "coll/occasion.h"
#include "generated/coll.h"
#include "generated/rma.h"
#include "object/attribute.h"
#include "p2p/helper.h"
#include "rma/allocate.h"
#include "rma/hints.h"
#include "rma/neighbour.h"
#include "rma/origin.h"
#include "rma/recovery.h"
#include "rma/service.h"

/* What each rank tells the others. */
struct card {
    int64_t size, disp_unit;
    uint64_t address;
    struct heap_name heap;
    struct heap_place memory, control;
    uint32_t id;
    int32_t error;
};

struct list windows = LIST_INIT(windows);
struct registry windows_by_index;

/* Requests may keep the record alive for longer. */
static void dismantle(struct win *win)
{
    for (struct target *target = win->targets; target < win->targets + win->size; target++) {
        conversation_free(target->conversation);
        client_free(target->client);
        neighbour_close(target->neighbour);
    }
    heap_free(own_control(win));
    heap_free(win->allocation);
    heap_free(win->regions);
    if (win->is_served)
        helper_drop();
    registry_remove(&windows_by_index, win->id % WINDOW_LIMIT);
    list_unlink(&win->in_windows);
    object_release(win->exposed_to);
    object_release(win->hints);
    object_release(win->comm);
    object_release(win->started);
    free(win->targets);
    free(win->error_text);
}

static void destroy(struct object *object)
{
    scope_clear((struct scope *)object);
    free(object);
}

static struct win *make_record(struct comm *comm, const struct info *info, int flavor)
{
    static uint32_t serial;
    struct win *win = must_allocate(sizeof *win);
    scope_init(&win->scope, KIND_WIN, NULL, destroy);
    win->comm = comm_create(comm->local, comm->local, context_derive(comm, 0), comm);
    win->size = comm->local->size;
    win->rank = comm->rank;
    win->targets = must_allocate(win->size * sizeof *win->targets);
    win->hints = hints_create(info, flavor);
    win->attributes.flavor = flavor;
    win->id = registry_add(&windows_by_index, win) % WINDOW_LIMIT + ++serial * WINDOW_LIMIT;
    list_init(&win->busy);
    list_append(&windows, &win->in_windows);
    return win;
}

static int check_shape(int64_t size, int64_t disp_unit)
{
    if (size < 0)
        return fail(MPI_ERR_SIZE, "size is %" PRId64 ", which is negative", size);
    if (disp_unit <= 0)
        return fail(MPI_ERR_DISP, "disp_unit is %" PRId64 ", but must be positive", disp_unit);
    return MPI_SUCCESS;
}

static bool may_be_neighbour(const struct win *win, int process)
{
    if (win->attributes.flavor == MPI_WIN_FLAVOR_SHARED)
        return true;
    return (process >= job.size || job_local_rank_of(process) >= 0) && channel_is_open(&peer_of(process)->channel);
}

static void meet(struct win *win, int rank, const struct card *card)
{
    struct target *target = &win->targets[rank];
    int process = group_process(win->comm->local, rank);
    target->size = card->size;
    target->disp_unit = card->disp_unit;
    target->address = card->address;
    target->window_id = card->id;
    if (rank == win->rank) {
        target->mapped = win->base;
    } else if (may_be_neighbour(win, process)) {
        target->neighbour = neighbour_open(process, card->heap);
        target->control = neighbour_map(target->neighbour, card->control);
        target->mapped = target->control ? neighbour_map(target->neighbour, card->memory) : NULL;
    }
}

static int failed_elsewhere(int error, int rank)
{
    return fail(error, "rank %d could not make its part of the window", rank);
}

/* Every rank learns of an error on any, so that none is left waiting. */
static int exchange_cards(struct win *win, struct comm *comm, struct card own)
{
    struct card *cards = must_allocate(win->size * sizeof own);
    int error = allgather_for(comm, OCCASION_WINDOW, &own, cards, sizeof own);
    error = error ? error : own.error;
    for (int rank = 0; rank < win->size && !error; rank++)
        if (cards[rank].error)
            error = failed_elsewhere(cards[rank].error, rank);
    for (int rank = 0; rank < win->size && !error; rank++)
        meet(win, rank, &cards[rank]);
    free(cards);
    return error;
}

static int introduce(struct win *win, struct comm *comm, int64_t size, int64_t disp_unit, int error)
{
    struct control *control =
        heap_allocate((int64_t)(sizeof *control + win->size * sizeof(struct seat)), FALSE_SHARING_RANGE, true);
    win->targets[win->rank].control = control;
    if (!error && !control)
        error = fail_for_memory("a window");
    if (!error && window_by_id(win->id) != win)
        error = fail(MPI_ERR_OTHER, "this process has %d windows, which is the limit", WINDOW_LIMIT);
    return exchange_cards(win, comm,
                          (struct card){size, disp_unit, (uintptr_t)win->base, heap_name(),
                                        heap_place_of(win->base, size), heap_place_of(control, 1), win->id, error});
}

static int reduce(struct comm *comm, int64_t *values, int count, MPI_Op op)
{
    return ferry_allreduce(MPI_IN_PLACE, values, count, type_from_handle(MPI_INT64_T),
                           handle_find(KIND_OP, HANDLE_BITS(op)), comm, COLL_BLOCKING, NULL);
}

static bool maps_everything(const struct win *win)
{
    for (const struct target *target = win->targets; target < win->targets + win->size; target++)
        if (!target->control || (target->size > 0 && !target->mapped))
            return false;
    return true;
}

/* No rank leaves this before all are ready for its packets. */
static int agree_on_reach(struct win *win, struct comm *comm)
{
    int64_t needs_messages = window_is_dynamic(win) ? win->size > 1 : !maps_everything(win);
    int error = reduce(comm, &needs_messages, 1, MPI_MAX);
    win->is_all_mapped = !needs_messages;
    if (error || !needs_messages)
        return error;
    if (win->attributes.flavor == MPI_WIN_FLAVOR_SHARED)
        return fail(MPI_ERR_RMA_SHARED, "the ranks cannot map each other's memory: they must be on one host, and able "
                                        "to open each other's /proc/PID/fd");
    win->is_served = true;
    helper_hold();
    return MPI_SUCCESS;
}

static void preset_attributes(struct win *win)
{
    const struct target *own = &win->targets[win->rank];
    win->attributes.size = own->size;
    win->attributes.disp_unit = (int)own->disp_unit;
    win->attributes.model = MPI_WIN_UNIFIED;
    attribute_preset(&win->scope, MPI_WIN_BASE, win->base);
    attribute_preset(&win->scope, MPI_WIN_SIZE, &win->attributes.size);
    attribute_preset(&win->scope, MPI_WIN_DISP_UNIT, &win->attributes.disp_unit);
    attribute_preset(&win->scope, MPI_WIN_CREATE_FLAVOR, &win->attributes.flavor);
    attribute_preset(&win->scope, MPI_WIN_MODEL, &win->attributes.model);
}

static int finish(struct win *win, struct comm *comm, int error, struct win **result)
{
    error = error ? error : agree_on_reach(win, comm);
    if (error) {
        dismantle(win);
        object_release(win);
        return error;
    }
    preset_attributes(win);
    *result = win;
    return MPI_SUCCESS;
}

int ferry_win_create(void *base, int64_t size, int64_t disp_unit, struct info *info, struct comm *comm,
                     struct win **win)
{
    struct win *made = make_record(comm, info, MPI_WIN_FLAVOR_CREATE);
    made->base = base;
    int error = check_shape(size, disp_unit);
    if (!error && !base && size > 0)
        error = fail(MPI_ERR_ARG, "base is NULL, but size is %" PRId64, size);
    return finish(made, comm, introduce(made, comm, size, disp_unit, error), win);
}

int ferry_win_create_dynamic(struct info *info, struct comm *comm, struct win **win)
{
    struct win *made = make_record(comm, info, MPI_WIN_FLAVOR_DYNAMIC);
    return finish(made, comm, introduce(made, comm, 0, 1, MPI_SUCCESS), win);
}

/* Gives this rank a block of `bytes`, whatever the `size` of its part. */
static int allocate(struct win *win, struct comm *comm, int64_t bytes, int64_t size, int64_t disp_unit,
                    const struct info *info)
{
    int error = check_shape(size, disp_unit);
    if (!error && bytes > 0)
        error = allocate_for_user(bytes, info, true, &win->allocation);
    win->base = win->allocation;
    return introduce(win, comm, size, disp_unit, error);
}

int ferry_win_allocate(int64_t size, int64_t disp_unit, struct info *info, struct comm *comm, void **baseptr,
                       struct win **win)
{
    struct win *made = make_record(comm, info, MPI_WIN_FLAVOR_ALLOCATE);
    int error = allocate(made, comm, size, size, disp_unit, info);
    *baseptr = error ? NULL : made->base;
    return finish(made, comm, error, win);
}

/* Rank 0 has allocated for all, and the parts follow its own. */
static void line_up(struct win *win)
{
    char *next = win->targets[0].mapped;
    for (int rank = 0; next && rank < win->size; rank++) {
        win->targets[rank].mapped = next;
        next += win->targets[rank].size;
    }
    win->base = win->targets[win->rank].mapped;
}

int ferry_win_allocate_shared(int64_t size, int64_t disp_unit, struct info *info, struct comm *comm, void **baseptr,
                              struct win **win)
{
    struct win *made = make_record(comm, info, MPI_WIN_FLAVOR_SHARED);
    enum { BYTES, WISHES_FOR_ONE_BLOCK };
    int64_t totals[] = {clamp64(size, 0, INT64_MAX / made->size), !hints_allow_gaps(made->hints)};
    int error = reduce(comm, totals, ARRAY_LENGTH(totals), MPI_SUM);
    bool is_one_block = totals[WISHES_FOR_ONE_BLOCK] > 0;
    if (!error)
        error = allocate(made, comm, !is_one_block ? size : made->rank == 0 ? totals[BYTES] : 0, size, disp_unit, info);
    if (!error && is_one_block)
        line_up(made);
    *baseptr = error ? NULL : made->base;
    return finish(made, comm, error, win);
}

int ferry_win_free(struct win *win)
{
    int error = check_epoch_is_over(win, EPOCH_NONE);
    if (!error && win->exposed_to)
        error = bad_epoch(win, "is still exposed: call MPI_Win_wait first");
    if (!error)
        error = attributes_delete_all(&win->scope);
    if (error)
        return error;
    window_take_leave(win);
    dismantle(win);
    return MPI_SUCCESS;
}
