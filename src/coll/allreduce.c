/* Where several ranks compute one value, they do it from the same operands in the same order, and get the same bits. */
#include "coll/algorithms.h"
#include "generated/coll.h"

/* Small enough that it is still in the cache when the neighbour's counterpart arrives. */
#define PAIR_SEGMENT (64 * KIB)

ALWAYS_INLINE void add_swap_and_combine(struct schedule *schedule, const struct data *result, void *own, int partner)
{
    schedule_add_send(schedule, own, result->count, result->type, partner);
    bool is_being_sent = own == result->buffer && !schedule_is_settled(schedule);
    (is_being_sent ? schedule_combine_at_fence : schedule_combine)(schedule, result, own, schedule->team.rank < partner,
                                                                   partner);
    schedule_fence(schedule);
}

static void add_pair_allreduce(struct schedule *schedule, struct data own, struct data result)
{
    int64_t done = 0, segment = own.count;
    if (data_bytes(own) > PAIR_SEGMENT && team_shares_host(&schedule->team)) {
        segment = max64(PAIR_SEGMENT / own.type->size, 1);
        schedule_sign(schedule, (own.count - 1) / segment);
    }
    do {
        struct data piece = data_slice(result, done, min64(segment, own.count - done));
        add_swap_and_combine(schedule, &piece, data_slice(own, done, 0).buffer, 1 - schedule->team.rank);
        done += piece.count;
    } while (done < own.count);
}

static void add_direct_allreduce(struct schedule *schedule, struct data own, struct data result)
{
    for (int distance = 1; distance < schedule->team.size; distance++)
        schedule_send(schedule, own, place_at(&schedule->team, distance));
    add_direct_reduction(schedule, own, result);
}

/* The first ranks fold in pairs, to leave a power of two that is still in order. */
static void add_doubling_allreduce(struct schedule *schedule, struct data own, struct data result)
{
    int rank = schedule->team.rank, size = schedule->team.size;
    int players = 1 << (31 - __builtin_clz(size)), pairs = size - players;
    bool is_paired = rank < 2 * pairs;
    if (is_paired && rank % 2 == 1) {
        schedule_send(schedule, own, rank - 1);
        schedule_fence(schedule);
        schedule_receive(schedule, result, rank - 1);
        return;
    }
    if (is_paired) {
        schedule_combine(schedule, &result, own.buffer, true, rank + 1);
        schedule_fence(schedule);
        own = result;
    }
    for (int player = is_paired ? rank / 2 : rank - pairs, bit = 1; bit < players; bit *= 2, own = result) {
        int other = player ^ bit;
        add_swap_and_combine(schedule, &result, own.buffer, other < pairs ? 2 * other : other + pairs);
    }
    if (is_paired)
        schedule_send(schedule, result, rank + 1);
}

static void add_halving_allreduce(struct schedule *schedule, struct data own, struct data result)
{
    const struct team *team = &schedule->team;
    if (try_allreduce_on_boards(schedule, own, result))
        return;
    struct partition parts = even_partition(own, team->size), results = even_partition(result, team->size);
    add_halving_reduce_scatter(schedule, &parts, result.buffer, part_at(&results, team->rank));
    add_doubling_allgather(schedule, &results, -1);
}

ALWAYS_INLINE void add_flat_allreduce(struct schedule *schedule, struct data own, struct data result)
{
    enum algorithm algorithm = choose_algorithm(schedule, COLL_ALLREDUCE, data_bytes(own));
    if (algorithm == DIRECT && schedule->team.size == 2) {
        add_pair_allreduce(schedule, own, result);
    } else if (algorithm == DIRECT) {
        add_direct_allreduce(schedule, own, result);
    } else if (algorithm == DOUBLING) {
        add_doubling_allreduce(schedule, own, result);
    } else if (algorithm == HALVING) {
        add_halving_allreduce(schedule, own, result);
    } else {
        add_reduce_by(schedule, algorithm == STAR ? DIRECT : TREE, own, result, 0);
        add_bcast_by(schedule, algorithm == STAR ? DIRECT : TREE, result, 0);
    }
    schedule_fence(schedule);
}

static NOINLINE void add_allreduce_by_notices(struct schedule *schedule, struct data own, struct data result)
{
    int64_t stride;
    void *blocks = schedule_scratch_array(schedule, own, schedule->team.size, &stride);
    if (schedule->request.error) {
        add_direct_allreduce(schedule, own, result);
        return;
    }
    add_exchange_by_notices(schedule, own, blocks, stride);
    add_reduction_of_blocks(schedule, own, (uintptr_t)blocks, stride, result);
}

static NOINLINE void add_two_level_allreduce(struct schedule *schedule, struct data own, struct data result)
{
    struct team all = schedule->team, host = host_team(&all);
    schedule->team = host;
    add_reduce(schedule, own, result, 0);
    if (host.rank == 0) {
        schedule->team = leaders_team(&all);
        add_flat_allreduce(schedule, result, result);
        schedule->team = host;
    }
    add_bcast(schedule, result, 0);
}

int ferry_allreduce(const void *sendbuf, void *recvbuf, int64_t count, struct type *datatype, struct op *op,
                    struct comm *comm, enum coll_form form, struct request **request)
{
    struct data own = contribution(sendbuf, recvbuf, count, datatype), result = data_of(recvbuf, count, datatype);
    int error = check_reduction(sendbuf, result, op);
    if (error)
        return error;
    struct schedule *schedule = schedule_create(comm, form, COLL_ALLREDUCE, op, 0);
    if (schedule_is_needless(schedule, data_bytes(own)))
        return schedule_launch(schedule, request);
    if (unlikely(comm_is_inter(comm))) {
        add_swap_of_leaders(schedule, add_reduce_to_leader(schedule, own), result);
        add_bcast(schedule, result, 0);
    } else if (goes_in_two_levels(schedule)) {
        add_two_level_allreduce(schedule, own, result);
    } else if (notices_apply(schedule, data_bytes(own))) {
        add_allreduce_by_notices(schedule, own, result);
    } else {
        add_flat_allreduce(schedule, own, result);
    }
    return schedule_launch(schedule, request);
}
