/* Gather and scatter, which mirror each other. */
#include "coll/algorithms.h"
#include "coll/tree.h"
#include "generated/coll.h"

static void add_direct(struct schedule *schedule, bool gathers, struct data own, const struct blocks *all, int root)
{
    const struct team *team = &schedule->team;
    bool is_inter = team->group != schedule->request.comm->local;
    if (root != (is_inter ? MPI_ROOT : team->rank)) {
        if (root >= 0)
            (gathers ? schedule_add_send : schedule_add_receive)(schedule, own.buffer, own.count, own.type, root);
    } else {
        for (int place = 0; place < team->size; place++) {
            struct data block = block_at(all, place);
            if (place != root)
                (gathers ? schedule_add_receive : schedule_add_send)(schedule, block.buffer, block.count, block.type,
                                                                     place);
        }
        if (!is_inter)
            schedule_copy(schedule, gathers ? block_at(all, root) : own, gathers ? own : block_at(all, root));
    }
    schedule_fence(schedule);
}

/* Ranks in the middle of the tree hold their subtree's blocks packed. */
static void add_tree(struct schedule *schedule, bool gathers, struct data own, struct data all, int root)
{
    struct tree tree;
    tree_find(&tree, &schedule->team, root);
    struct partition parts = {.whole = own, .each = own.count, .origin = tree.own.first};
    if (tree.parent < 0) {
        parts.whole = all;
        parts.each = all.count;
    } else if (tree.child_count > 0) {
        parts.each = data_bytes(own);
        parts.whole = schedule_scratch_bytes(schedule, parts.each * (tree.own.end - tree.own.first));
    }
    if (gathers) {
        schedule_copy(schedule, part_at(&parts, schedule->team.rank), own);
        add_tree_gather(schedule, &tree, &parts);
    } else {
        add_tree_scatter(schedule, &tree, &parts);
        schedule_copy(schedule, own, part_at(&parts, schedule->team.rank));
    }
}

void add_gather_by(struct schedule *schedule, enum algorithm algorithm, struct data own, struct data all, int root)
{
    if (algorithm == TREE)
        add_tree(schedule, true, own, all, root);
    else
        add_direct(schedule, true, own, &(struct blocks){.first = all}, root);
}

void add_gather(struct schedule *schedule, struct data own, struct data all, int root)
{
    int64_t bytes = data_bytes(schedule->team.rank == root ? all : own);
    add_gather_by(schedule, choose_algorithm(schedule, COLL_GATHER, bytes), own, all, root);
}

/* Only the root knows the sizes in the v forms, so those always go directly. */
static int gather_or_scatter(enum coll_kind kind, struct data own, struct blocks all, int root, struct comm *comm,
                             enum coll_form form, struct request **request)
{
    bool gathers = kind == COLL_GATHER || kind == COLL_GATHERV, is_root = !comm_is_inter(comm) && comm->rank == root;
    if (is_root && own.buffer == MPI_IN_PLACE)
        own = block_at(&all, root);
    else if (is_root && check_apart(own.buffer, block_at(&all, root)))
        return MPI_ERR_BUFFER;
    struct schedule *schedule = schedule_create(comm, form, kind, NULL, root);
    if (comm_is_inter(comm))
        schedule->team = remote_team(comm);
    bool is_even = !comm_is_inter(comm) && (kind == COLL_GATHER || kind == COLL_SCATTER);
    if (is_even && schedule_is_needless(schedule, data_bytes(own) | (is_root ? data_bytes(all.first) : 0)))
        return schedule_launch(schedule, request);
    if (is_even && choose_algorithm(schedule, kind, data_bytes(is_root ? all.first : own)) == TREE)
        add_tree(schedule, gathers, own, all.first, root);
    else
        add_direct(schedule, gathers, own, &all, root);
    return schedule_launch(schedule, request);
}

int ferry_gather(const void *sendbuf, int64_t sendcount, struct type *sendtype, void *recvbuf, int64_t recvcount,
                 struct type *recvtype, int root, struct comm *comm, enum coll_form form, struct request **request)
{
    return gather_or_scatter(COLL_GATHER, data_of(sendbuf, sendcount, sendtype),
                             even_blocks(recvbuf, recvcount, recvtype), root, comm, form, request);
}

int ferry_gatherv(const void *sendbuf, int64_t sendcount, struct type *sendtype, void *recvbuf,
                  struct counts recvcounts, struct counts displs, struct type *recvtype, int root, struct comm *comm,
                  enum coll_form form, struct request **request)
{
    return gather_or_scatter(COLL_GATHERV, data_of(sendbuf, sendcount, sendtype),
                             varied_blocks(recvbuf, recvcounts, displs, recvtype), root, comm, form, request);
}

int ferry_scatter(const void *sendbuf, int64_t sendcount, struct type *sendtype, void *recvbuf, int64_t recvcount,
                  struct type *recvtype, int root, struct comm *comm, enum coll_form form, struct request **request)
{
    return gather_or_scatter(COLL_SCATTER, data_of(recvbuf, recvcount, recvtype),
                             even_blocks(sendbuf, sendcount, sendtype), root, comm, form, request);
}

int ferry_scatterv(const void *sendbuf, struct counts sendcounts, struct counts displs, struct type *sendtype,
                   void *recvbuf, int64_t recvcount, struct type *recvtype, int root, struct comm *comm,
                   enum coll_form form, struct request **request)
{
    return gather_or_scatter(COLL_SCATTERV, data_of(recvbuf, recvcount, recvtype),
                             varied_blocks(sendbuf, sendcounts, displs, sendtype), root, comm, form, request);
}
