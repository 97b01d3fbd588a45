/* A large allreduce within a host, done in shared memory. Each rank's board holds one part. The ranks go round the
 * boards, each starting at its own, and reduce their data straight into them. Then all copy the boards out. Every byte
 * is thus touched twice, which is half of what messages need, and only empty messages keep the turns. */
#include "coll/algorithms.h"
#include "p2p/peer.h"

/* Threads may be in collectives of several communicators at once. */
static bool board_is_taken;

static struct channel *channel_to(const struct team *team, int place)
{
    return &peer_of(group_process(team->group, team_member(team, place)))->channel;
}

/* An offer is the count, negated by a rank that has no board to give. Returns the lowest, or 0 if the counts differ.
 * It reads what arrives, which only a blocking schedule can. */
static int64_t lowest_offer(struct schedule *schedule, int64_t offer)
{
    const struct team *team = &schedule->team;
    struct data own = data_of(&offer, sizeof offer, type_byte);
    struct data all = schedule_scratch_bytes(schedule, team->rank == 0 ? team->size * own.count : 0);
    add_gather_by(schedule, DIRECT, own, data_slice(all, 0, own.count), 0);
    for (int place = 1; team->rank == 0 && place < team->size && !schedule->request.error; place++) {
        int64_t other = ((int64_t *)all.buffer)[place];
        offer = llabs(other) == llabs(offer) ? min64(offer, other) : 0;
    }
    add_bcast_by(schedule, DIRECT, own, 0);
    return schedule->request.error ? 0 : offer;
}

static struct data on_board(const struct team *team, const struct partition *parts, int place)
{
    struct data part = part_at(parts, place);
    part.buffer = area_board(channel_to(team, place)->area);
    return part;
}

static void add_on_boards(struct schedule *schedule, struct data own, struct data result)
{
    const struct team *team = &schedule->team;
    struct partition parts = even_partition(own, team->size), results = even_partition(result, team->size);
    schedule_copy(schedule, on_board(team, &parts, team->rank), part_at(&parts, team->rank));
    for (int turn = 1; turn < team->size; turn++) {
        schedule_send(schedule, no_data(), place_at(team, 1));
        schedule_receive(schedule, no_data(), place_at(team, -1));
        schedule_fence(schedule);
        struct data board = on_board(team, &parts, place_at(team, -turn));
        schedule_reduce(schedule, part_at(&parts, place_at(team, -turn)).buffer, board.buffer, board);
    }
    add_flat_barrier(schedule);
    for (int turn = 0; turn < team->size; turn++)
        schedule_copy(schedule, part_at(&results, place_at(team, turn)), on_board(team, &parts, place_at(team, turn)));
    add_flat_barrier(schedule);
}

/* The same operands in the same order, so that the bits do not depend on whether the boards were free. */
static void add_by_messages(struct schedule *schedule, struct data own, struct data result)
{
    const struct team *team = &schedule->team;
    struct partition parts = even_partition(own, team->size), results = even_partition(result, team->size);
    for (int turn = 1; turn < team->size; turn++) {
        struct data partial = part_at(&results, place_at(team, -turn));
        schedule_send(schedule, part_at(turn == 1 ? &parts : &results, place_at(team, 1 - turn)), place_at(team, 1));
        schedule_combine(schedule, &partial, part_at(&parts, place_at(team, -turn)).buffer, true, place_at(team, -1));
        schedule_fence(schedule);
    }
    for (int turn = 0; turn < team->size - 1; turn++) {
        schedule_send(schedule, part_at(&results, place_at(team, 1 - turn)), place_at(team, 1));
        schedule_receive(schedule, part_at(&results, place_at(team, -turn)), place_at(team, -1));
        schedule_fence(schedule);
    }
}

bool try_allreduce_on_boards(struct schedule *schedule, struct data own, struct data result)
{
    const struct team *team = &schedule->team;
    const struct type *type = own.type;
    if (schedule->form != COLL_BLOCKING || !team_shares_host(team) || !schedule->op->commutes ||
        data_bytes(own) < team->size * 4 * KIB)
        return false;
    bool is_able = !board_is_taken && type->is_dense && type->true_lb == 0 && type->size <= BOARD_SPACE &&
                   channel_is_open(channel_to(team, place_at(team, 1)));
    board_is_taken |= is_able;
    int64_t offer = lowest_offer(schedule, is_able ? own.count : -own.count);
    int64_t most = max64(BOARD_SPACE / type->size, 1) * team->size;
    for (int64_t done = 0; offer != 0 && done < own.count; done += most) {
        int64_t count = min64(most, own.count - done);
        (offer > 0 ? add_on_boards : add_by_messages)(schedule, data_slice(own, done, count),
                                                      data_slice(result, done, count));
    }
    /* After a failure, a straggler may still write to the board. */
    if (is_able && !schedule->request.error)
        board_is_taken = false;
    return offer != 0;
}
