#include "coll/algorithms.h"
#include "coll/tree.h"
#include "generated/coll.h"

static void add_direct_bcast(struct schedule *schedule, struct data data, int root)
{
    const struct team *team = &schedule->team;
    if (team->rank != root)
        schedule_receive(schedule, data, root);
    for (int distance = 1; team->rank == root && distance < team->size; distance++)
        schedule_send(schedule, data, place_at(team, distance));
}

static void add_tree_bcast(struct schedule *schedule, struct data data, int root)
{
    struct tree tree;
    tree_find(&tree, &schedule->team, root);
    if (tree.parent >= 0) {
        schedule_receive(schedule, data, tree.parent);
        schedule_fence(schedule);
    }
    for (int i = 0; i < tree.child_count; i++)
        schedule_send(schedule, data, tree.children[i].first);
}

/* The parts are cut by bytes, since ranks may have different types. */
static void add_halving_bcast(struct schedule *schedule, struct data data, int root)
{
    struct cursor cursor = data_cursor(data);
    struct data bytes = cursor.type ? schedule_scratch_bytes(schedule, data_bytes(data))
                                    : data_of(cursor.base, data_bytes(data), type_byte);
    struct partition parts = even_partition(bytes, schedule->team.size);
    bool is_root = schedule->team.rank == root;
    struct tree tree;
    tree_find(&tree, &schedule->team, root);
    if (cursor.type && is_root)
        schedule_copy(schedule, bytes, data);
    add_tree_scatter(schedule, &tree, &parts);
    add_doubling_allgather(schedule, &parts, root);
    if (cursor.type && !is_root)
        schedule_copy(schedule, data, bytes);
}

void add_bcast_by(struct schedule *schedule, enum algorithm algorithm, struct data data, int root)
{
    (algorithm == DIRECT ? add_direct_bcast
     : algorithm == TREE ? add_tree_bcast
                         : add_halving_bcast)(schedule, data, root);
    schedule_fence(schedule);
}

static void add_two_level_bcast(struct schedule *schedule, struct data data, int root)
{
    struct team all = schedule->team, host = host_team(&all);
    const struct layout *layout = all.group->layout;
    bool starts_here = layout->host_of[root] == layout->host_of[all.rank] && root != layout->neighbours[0];
    schedule->team = host;
    if (starts_here)
        add_bcast(schedule, data, layout_place_of(layout, root));
    if (host.rank == 0) {
        schedule->team = leaders_team(&all);
        add_bcast(schedule, data, layout->host_of[root]);
        schedule->team = host;
    }
    if (!starts_here)
        add_bcast(schedule, data, 0);
    schedule->team = all;
}

void add_bcast(struct schedule *schedule, struct data data, int root)
{
    if (schedule->team.spread == IN_TWO_LEVELS)
        add_two_level_bcast(schedule, data, root);
    else
        add_bcast_by(schedule, choose_algorithm(schedule, COLL_BCAST, data_bytes(data)), data, root);
}

static void add_inter_bcast(struct schedule *schedule, struct data data, int root)
{
    struct team local = schedule->team;
    schedule->team = remote_team(schedule->request.comm);
    if (root == MPI_ROOT)
        schedule_send(schedule, data, 0);
    if (root < 0)
        return;
    if (local.rank == 0)
        schedule_receive(schedule, data, root);
    schedule_fence(schedule);
    schedule->team = local;
    add_bcast(schedule, data, 0);
}

int ferry_bcast(void *buffer, int64_t count, struct type *datatype, int root, struct comm *comm, enum coll_form form,
                struct request **request)
{
    struct schedule *schedule = schedule_create(comm, form, COLL_BCAST, NULL, root);
    if (schedule_is_needless(schedule, count * datatype->size))
        return schedule_launch(schedule, request);
    (comm_is_inter(comm) ? add_inter_bcast : add_bcast)(schedule, data_of(buffer, count, datatype), root);
    return schedule_launch(schedule, request);
}
