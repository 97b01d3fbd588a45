#include "coll/algorithms.h"
#include "generated/coll.h"

/* How many ranks a direct exchange deals with at a time. */
enum { WINDOW = 64, WINDOW_IN_PLACE = 8 };

/* Most blocks of the v and w forms are often empty, and both ends know it. */
static bool is_skipped(const struct schedule *schedule, struct data block)
{
    return schedule->kind == COLL_ALLTOALLV && data_bytes(block) == 0;
}

/* In each turn the ranks pair off, so a block is overwritten only by the rank that it has gone to. */
static void add_exchange_in_place(struct schedule *schedule, const struct blocks *blocks)
{
    const struct team *team = &schedule->team;
    for (int turn = 0; turn < team->size; turn++) {
        int partner = (turn - team->rank + team->size) % team->size;
        struct data block = block_at(blocks, partner);
        if (partner != team->rank && !is_skipped(schedule, block)) {
            struct data copy = schedule_landing(schedule, data_of(NULL, data_bytes(block), type_byte));
            schedule_copy(schedule, copy, block);
            schedule_send(schedule, copy, partner);
            schedule_receive(schedule, block, partner);
        }
        if ((turn + 1) % WINDOW_IN_PLACE == 0)
            schedule_fence(schedule);
    }
    schedule_fence(schedule);
}

/* The two sides of an intercommunicator go round one ring, as large as the larger side. */
void add_direct_exchange(struct schedule *schedule, const struct blocks *out, const struct blocks *in)
{
    const struct team *team = &schedule->team;
    const struct group *local = schedule->request.comm->local;
    bool is_inter = team->group != local;
    struct team ring = {.rank = team->rank, .size = is_inter ? (int)max64(team->size, local->size) : team->size};
    for (int first = 0; first < ring.size; first += WINDOW) {
        int start = first == 0 && !is_inter ? 1 : first, end = (int)min64(first + WINDOW, ring.size);
        for (int turn = start; turn < end; turn++) {
            int to = place_at(&ring, turn);
            if (to < team->size && !is_skipped(schedule, block_at(out, to)))
                schedule_send(schedule, block_at(out, to), to);
        }
        if (start > first)
            schedule_copy(schedule, block_at(in, team->rank), block_at(out, team->rank));
        for (int turn = start; turn < end; turn++) {
            int from = place_at(&ring, -turn);
            if (from < team->size && !is_skipped(schedule, block_at(in, from)))
                schedule_receive(schedule, block_at(in, from), from);
        }
        schedule_fence(schedule);
    }
}

/* Copies the blocks whose index has `bit` set, to or from `packed`. Returns the part of it that they fill. */
static struct data add_packing(struct schedule *schedule, bool packs, const struct partition *work, struct data packed,
                               int bit)
{
    int64_t used = 0;
    for (int64_t first = bit; first < schedule->team.size; first += 2 * (int64_t)bit) {
        struct data run = parts_at(work, (int)first, (int)min64(first + bit, schedule->team.size));
        struct data place = data_slice(packed, used, run.count);
        schedule_copy(schedule, packs ? place : run, packs ? run : place);
        used += run.count;
    }
    return data_slice(packed, 0, used);
}

/* Bruck's algorithm. A block's index in `work` is how far it has to go, and it makes one hop for each bit of that. */
static void add_doubling_alltoall(struct schedule *schedule, struct data out, const struct blocks *in)
{
    const struct team *team = &schedule->team;
    int rank = team->rank, size = team->size;
    int64_t bytes = data_bytes(out);
    struct partition source = {.whole = out, .each = out.count};
    struct partition work = {.whole = schedule_scratch_bytes(schedule, size * bytes), .each = bytes};
    struct data leaving = schedule_scratch_bytes(schedule, size / 2 * bytes);
    struct data arriving = schedule_scratch_bytes(schedule, size / 2 * bytes);
    schedule_copy(schedule, parts_at(&work, 0, size - rank), parts_at(&source, rank, size));
    schedule_copy(schedule, parts_at(&work, size - rank, size), parts_at(&source, 0, rank));
    for (int bit = 1; bit < size; bit *= 2) {
        struct data sent = add_packing(schedule, true, &work, leaving, bit);
        schedule_send(schedule, sent, place_at(team, bit));
        schedule_receive(schedule, data_slice(arriving, 0, sent.count), place_at(team, -bit));
        schedule_fence(schedule);
        add_packing(schedule, false, &work, arriving, bit);
    }
    for (int distance = 0; distance < size; distance++)
        schedule_copy(schedule, block_at(in, place_at(team, -distance)), part_at(&work, distance));
}

static int alltoall(enum coll_kind kind, const struct blocks *out, const struct blocks *in, struct comm *comm,
                    enum coll_form form, struct request **request)
{
    bool is_in_place = out->first.buffer == MPI_IN_PLACE;
    if (!is_in_place && !comm_is_inter(comm) && data_bytes(block_at(out, comm->rank)) > 0 &&
        out->first.buffer != MPI_BOTTOM && out->types == in->types &&
        check_apart(block_at(out, comm->rank).buffer, block_at(in, comm->rank)))
        return MPI_ERR_BUFFER;
    struct schedule *schedule = schedule_create(comm, form, kind, NULL, 0);
    if (kind == COLL_ALLTOALL &&
        schedule_is_needless(schedule, data_bytes(in->first) | data_bytes((is_in_place ? in : out)->first)))
        return schedule_launch(schedule, request);
    if (comm_is_inter(comm))
        schedule->team = remote_team(comm);
    if (kind == COLL_ALLTOALL && !comm_is_inter(comm) &&
        choose_algorithm(schedule, kind, data_bytes(in->first)) == DOUBLING)
        add_doubling_alltoall(schedule, (is_in_place ? in : out)->first, in);
    else if (is_in_place)
        add_exchange_in_place(schedule, in);
    else
        add_direct_exchange(schedule, out, in);
    return schedule_launch(schedule, request);
}

int ferry_alltoall(const void *sendbuf, int64_t sendcount, struct type *sendtype, void *recvbuf, int64_t recvcount,
                   struct type *recvtype, struct comm *comm, enum coll_form form, struct request **request)
{
    struct blocks out = even_blocks(sendbuf, sendcount, sendtype), in = even_blocks(recvbuf, recvcount, recvtype);
    return alltoall(COLL_ALLTOALL, &out, &in, comm, form, request);
}

int ferry_alltoallv(const void *sendbuf, struct counts sendcounts, struct counts sdispls, struct type *sendtype,
                    void *recvbuf, struct counts recvcounts, struct counts rdispls, struct type *recvtype,
                    struct comm *comm, enum coll_form form, struct request **request)
{
    struct blocks out = varied_blocks(sendbuf, sendcounts, sdispls, sendtype);
    struct blocks in = varied_blocks(recvbuf, recvcounts, rdispls, recvtype);
    return alltoall(COLL_ALLTOALLV, &out, &in, comm, form, request);
}

int ferry_alltoallw(const void *sendbuf, struct counts sendcounts, struct counts sdispls,
                    const MPI_Datatype sendtypes[], void *recvbuf, struct counts recvcounts, struct counts rdispls,
                    const MPI_Datatype recvtypes[], struct comm *comm, enum coll_form form, struct request **request)
{
    struct blocks out = typed_blocks(sendbuf, sendcounts, sdispls, sendtypes);
    struct blocks in = typed_blocks(recvbuf, recvcounts, rdispls, recvtypes);
    return alltoall(COLL_ALLTOALLV, &out, &in, comm, form, request);
}
