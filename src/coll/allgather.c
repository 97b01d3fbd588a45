#include "coll/algorithms.h"
#include "coll/occasion.h"
#include "generated/coll.h"

static void add_direct_allgather(struct schedule *schedule, struct data own, const struct blocks *all)
{
    struct blocks out = repeated_block(own);
    add_direct_exchange(schedule, &out, all);
}

/* Each host has one range of the blocks. Its leader gathers them, swaps with the other leaders, and passes all on. */
static void add_two_level_allgather(struct schedule *schedule, struct data own, struct data first)
{
    struct team all = schedule->team, host = host_team(&all);
    const struct layout *layout = all.group->layout;
    schedule->team = host;
    add_gather(schedule, own, data_slice(first, layout->neighbours[0] * first.count, first.count), 0);
    if (host.rank == 0) {
        int64_t *starts = must_allocate((layout->host_count + 1) * sizeof *starts);
        for (int i = 0; i <= layout->host_count; i++)
            starts[i] = (i < layout->host_count ? layout->leaders[i] : all.size) * first.count;
        schedule->team = leaders_team(&all);
        add_doubling_allgather(schedule, &(struct partition){.whole = first, .starts = starts}, -1);
        schedule->team = host;
        free(starts);
    }
    add_bcast(schedule, data_slice(first, 0, all.size * first.count), 0);
}

static void add_allgather(struct schedule *schedule, struct data own, const struct blocks *all)
{
    const struct team *team = &schedule->team;
    if (team->spread == IN_TWO_LEVELS && team->group->layout->is_in_order) {
        add_two_level_allgather(schedule, own, all->first);
    } else if (choose_algorithm(schedule, COLL_ALLGATHER, data_bytes(all->first)) == DIRECT) {
        add_direct_allgather(schedule, own, all);
    } else {
        schedule_copy(schedule, block_at(all, team->rank), own);
        add_doubling_allgather(schedule, &(struct partition){.whole = all->first, .each = all->first.count}, -1);
    }
}

static void add_inter_allgather(struct schedule *schedule, struct data own, const struct blocks *all)
{
    const struct team *team = &schedule->team;
    struct data ours = schedule_scratch_bytes(schedule, team->rank == 0 ? team->size * data_bytes(own) : 0);
    struct data theirs = data_slice(all->first, 0, schedule->request.comm->remote->size * all->first.count);
    add_gather(schedule, own, data_slice(ours, 0, data_bytes(own)), 0);
    add_swap_of_leaders(schedule, ours, theirs);
    add_bcast(schedule, theirs, 0);
}

/* Blocks that do not lie end to end are gathered packed, and then put in their places. */
static void add_doubling_allgatherv(struct schedule *schedule, struct data own, const struct blocks *all)
{
    int rank = schedule->team.rank, size = schedule->team.size;
    bool is_tight = true;
    for (int i = 1; i < size && is_tight; i++)
        is_tight =
            counts_at(all->displacements, i) == counts_at(all->displacements, i - 1) + counts_at(all->counts, i - 1);
    int64_t *starts = must_allocate((size + 1) * sizeof *starts);
    for (int i = 0; i < size; i++)
        starts[i + 1] = starts[i] + counts_at(all->counts, i) * (is_tight ? 1 : all->first.type->size);
    struct partition parts = {is_tight ? block_at(all, 0) : schedule_scratch_bytes(schedule, starts[size]),
                              .starts = starts};
    schedule_copy(schedule, part_at(&parts, rank), own);
    add_doubling_allgather(schedule, &parts, -1);
    for (int i = 0; i < size && !is_tight; i++)
        schedule_copy(schedule, block_at(all, i), part_at(&parts, i));
    free(starts);
}

static void add_allgatherv(struct schedule *schedule, struct data own, const struct blocks *all)
{
    int64_t total = 0;
    for (int i = 0; i < schedule->team.size; i++)
        total += counts_at(all->counts, i) * all->first.type->size;
    if (choose_algorithm(schedule, COLL_ALLGATHER, total / schedule->team.size) == DIRECT)
        add_direct_allgather(schedule, own, all);
    else
        add_doubling_allgatherv(schedule, own, all);
}

static int allgather(enum coll_kind kind, enum occasion occasion, struct data own, const struct blocks *all,
                     struct comm *comm, enum coll_form form, struct request **request)
{
    if (own.buffer == MPI_IN_PLACE)
        own = block_at(all, comm->rank);
    else if (!comm_is_inter(comm) && check_apart(own.buffer, block_at(all, comm->rank)))
        return MPI_ERR_BUFFER;
    struct schedule *schedule = schedule_create(comm, form, kind, NULL, 0);
    schedule->tag |= (int)occasion << TAG_OP_SHIFT;
    if (kind == COLL_ALLGATHER && schedule_is_needless(schedule, data_bytes(own) | data_bytes(all->first)))
        return schedule_launch(schedule, request);
    if (!comm_is_inter(comm)) {
        (kind == COLL_ALLGATHER ? add_allgather : add_allgatherv)(schedule, own, all);
    } else if (kind == COLL_ALLGATHER) {
        add_inter_allgather(schedule, own, all);
    } else {
        schedule->team = remote_team(comm);
        add_direct_allgather(schedule, own, all);
    }
    return schedule_launch(schedule, request);
}

int ferry_allgather(const void *sendbuf, int64_t sendcount, struct type *sendtype, void *recvbuf, int64_t recvcount,
                    struct type *recvtype, struct comm *comm, enum coll_form form, struct request **request)
{
    struct blocks all = even_blocks(recvbuf, recvcount, recvtype);
    return allgather(COLL_ALLGATHER, OCCASION_NONE, data_of(sendbuf, sendcount, sendtype), &all, comm, form, request);
}

int allgather_for(struct comm *comm, enum occasion occasion, const void *own, void *all, int64_t bytes_each)
{
    struct blocks blocks = even_blocks(all, bytes_each, type_byte);
    return allgather(COLL_ALLGATHER, occasion, data_of(own, bytes_each, type_byte), &blocks, comm, COLL_BLOCKING, NULL);
}

int ferry_allgatherv(const void *sendbuf, int64_t sendcount, struct type *sendtype, void *recvbuf,
                     struct counts recvcounts, struct counts displs, struct type *recvtype, struct comm *comm,
                     enum coll_form form, struct request **request)
{
    struct blocks all = varied_blocks(recvbuf, recvcounts, displs, recvtype);
    return allgather(COLL_ALLGATHERV, OCCASION_NONE, data_of(sendbuf, sendcount, sendtype), &all, comm, form, request);
}
