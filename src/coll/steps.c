/* Adding steps to a schedule. A live one first tries to do each with no step and no transfer. */
#include "coll/run.h"
#include "p2p/send.h"
#include "p2p/shortcut.h"

/* Returns the place of the next step, for the caller to fill and `add`. */
ALWAYS_INLINE struct step *draft(struct schedule *schedule, enum step_kind kind, struct data data)
{
    if (unlikely(schedule->step_count == schedule->step_capacity)) {
        schedule->step_capacity = schedule->step_capacity ? schedule->step_capacity * 2 : 16;
        schedule->steps = must_reallocate(schedule->steps, schedule->step_capacity * sizeof(struct step));
    }
    struct step *step = &schedule->steps[schedule->step_count];
    step->kind = kind;
    step->data = data;
    step->transfer = NULL;
    return step;
}

static void add(struct schedule *schedule, struct step *step)
{
    if (schedule->is_live && !step_start(schedule, step))
        return;
    object_retain(step->data.type);
    if (step->kind == STEP_COPY)
        object_retain(step->source.type);
    schedule->step_count++;
    schedule->next_step += schedule->is_live;
}

ALWAYS_INLINE struct step *draft_transfer(struct schedule *schedule, enum step_kind kind, struct data data, int place)
{
    struct step *step = draft(schedule, kind, data);
    step->lane = schedule->team.lane;
    step->rank = team_member(&schedule->team, place);
    return step;
}

ALWAYS_INLINE struct peer *peer_at(const struct schedule *schedule, int place)
{
    return peer_of(group_process(schedule->team.group, team_member(&schedule->team, place)));
}

ALWAYS_INLINE struct envelope envelope_from(const struct schedule *schedule, int source)
{
    return comm_envelope(schedule->request.comm, schedule->team.lane, source, schedule->tag);
}

ALWAYS_INLINE bool may_take_shortcuts(const struct schedule *schedule)
{
    return schedule->is_live && !schedule->request.error;
}

void schedule_add_send(struct schedule *schedule, void *buffer, int64_t count, struct type *type, int place)
{
    struct data data = {buffer, count, type};
    if (likely(may_take_shortcuts(schedule))) {
        struct peer *peer = peer_at(schedule, place);
        struct envelope envelope = envelope_from(schedule, schedule->request.comm->rank);
        if (likely(send_at_once(peer, envelope, data_cursor(data), data_bytes(data))))
            return;
        struct cursor cursor = data_cursor(data);
        if (channel_is_open(&peer->channel) &&
            send_without_request(peer, envelope, cursor.base, cursor.type, data_bytes(data)))
            return;
    }
    add(schedule, draft_transfer(schedule, STEP_SEND, data, place));
}

/* An open receive from the same rank would come first, so there must be none. */
ALWAYS_INLINE const struct slot *find_arrival(struct schedule *schedule, int64_t bytes, int place, struct peer **peer)
{
    if (!may_take_shortcuts(schedule) || schedule->step_count > 0)
        return NULL;
    *peer = peer_at(schedule, place);
    return shortcut_find(*peer, envelope_from(schedule, team_member(&schedule->team, place)), bytes, bytes,
                         schedule->form == COLL_BLOCKING);
}

void schedule_add_receive(struct schedule *schedule, void *buffer, int64_t count, struct type *type, int place)
{
    struct data data = {buffer, count, type};
    struct peer *peer;
    const struct slot *slot = find_arrival(schedule, data_bytes(data), place, &peer);
    if (!slot) {
        add(schedule, draft_transfer(schedule, STEP_RECEIVE, data, place));
        return;
    }
    struct cursor cursor = data_cursor(data);
    cursor_unpack(&cursor, channel_payload(&peer->channel, slot), slot->bytes);
    shortcut_consume(peer, slot);
}

static void add_reduction(struct schedule *schedule, enum step_kind kind, const void *left, const void *right,
                          struct data result)
{
    struct step *step = draft(schedule, kind, result);
    step->left = left;
    step->right = right;
    add(schedule, step);
}

void schedule_reduce(struct schedule *schedule, const void *left, const void *right, struct data result)
{
    if (likely(may_take_shortcuts(schedule)) && schedule->op->code != OP_USER)
        op_apply(schedule->op, left, right, result.buffer, result.count, result.type);
    else
        add_reduction(schedule, STEP_REDUCE, left, right, result);
}

void schedule_combine_at_fence(struct schedule *schedule, const struct data *result, const void *operand,
                               bool operand_is_left, int place)
{
    struct data incoming = schedule_landing(schedule, *result);
    schedule_receive(schedule, incoming, place);
    add_reduction(schedule, STEP_REDUCE_AT_FENCE, operand_is_left ? operand : incoming.buffer,
                  operand_is_left ? incoming.buffer : operand, *result);
}

/* Pieces of a message end on multiples of a cache line. Those from the network are aligned only to a word. */
ALWAYS_INLINE bool can_combine_in_transit(const struct schedule *schedule, const struct type *type, int place)
{
    bool has_plain_elements = type->is_dense && type->true_lb == 0 && type->size > 0 && type->size <= CACHE_LINE &&
                              (type->size & (type->size - 1)) == 0;
    return schedule->op->code != OP_USER && has_plain_elements &&
           (type->size <= (int64_t)sizeof(uint64_t) || channel_is_open(&peer_at(schedule, place)->channel));
}

void schedule_combine(struct schedule *schedule, const struct data *result, const void *operand, bool operand_is_left,
                      int place)
{
    if (unlikely(!can_combine_in_transit(schedule, result->type, place))) {
        schedule_combine_at_fence(schedule, result, operand, operand_is_left, place);
        return;
    }
    struct peer *peer;
    const struct slot *slot = find_arrival(schedule, data_bytes(*result), place, &peer);
    if (slot) {
        const void *incoming = channel_payload(&peer->channel, slot);
        op_apply(schedule->op, operand_is_left ? operand : incoming, operand_is_left ? incoming : operand,
                 result->buffer, result->count, result->type);
        shortcut_consume(peer, slot);
        return;
    }
    struct step *step = draft_transfer(schedule, STEP_COMBINE, *result, place);
    step->operand = operand;
    step->operand_is_left = operand_is_left;
    add(schedule, step);
}

void schedule_copy(struct schedule *schedule, struct data to, struct data from)
{
    if (to.buffer == from.buffer && to.type == from.type && to.count == from.count)
        return;
    struct step *step = draft(schedule, STEP_COPY, to);
    step->source = from;
    add(schedule, step);
}

void schedule_add_fence(struct schedule *schedule)
{
    if (schedule->is_live && schedule_try_fence(schedule)) {
        schedule_drop_steps(schedule);
        return;
    }
    schedule->is_live = false;
    if (schedule->step_count == 0 || schedule->steps[schedule->step_count - 1].kind != STEP_FENCE)
        add(schedule, draft(schedule, STEP_FENCE, no_data()));
}

/* The whole cache lines that the elements span, which begin `*lowest` bytes from the buffer's address. */
static int64_t span_of(struct data data, int64_t *lowest)
{
    int64_t reach = max64(data.count - 1, 0) * data.type->extent;
    *lowest = data.type->true_lb + min64(reach, 0);
    /* A user's operation may touch an element's padding, and counts on its alignment. */
    int64_t misalignment = *lowest & (CACHE_LINE - 1);
    *lowest -= misalignment;
    return round_up(misalignment + max64(data.type->true_extent, data.type->extent) + llabs(reach), CACHE_LINE);
}

static char *take(struct schedule *schedule, int64_t bytes)
{
    char *memory = scratch_take(&schedule->scratch, bytes);
    if (unlikely(!memory)) {
        schedule_note_error(schedule, MPI_ERR_NO_MEM, (struct fault){.bytes = bytes});
        schedule_abandon(schedule);
    }
    return memory;
}

void *schedule_scratch_array(struct schedule *schedule, struct data model, int copies, int64_t *stride)
{
    int64_t lowest;
    *stride = span_of(model, &lowest);
    return (void *)((uintptr_t)take(schedule, *stride * copies) - lowest);
}

struct data schedule_scratch(struct schedule *schedule, struct data model)
{
    model.buffer = schedule_scratch_array(schedule, model, 1, &(int64_t){0});
    return model;
}

struct data schedule_landing(struct schedule *schedule, struct data model)
{
    int64_t lowest, bytes = span_of(model, &lowest);
    if (bytes > schedule->landing_capacity - schedule->landing_used) {
        schedule->landing_capacity = schedule->landing_used + bytes;
        schedule->landing_used = 0;
        schedule->landing = take(schedule, schedule->landing_capacity);
    }
    model.buffer = (void *)((uintptr_t)schedule->landing + schedule->landing_used - lowest);
    schedule->landing_used += bytes;
    return model;
}
