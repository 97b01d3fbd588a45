#include "coll/algorithms.h"
#include "coll/occasion.h"
#include "generated/coll.h"

/* Rank 0 learns that all have arrived. */
static void add_arrival(struct schedule *schedule)
{
    add_gather(schedule, no_data(), no_data(), 0);
}

void add_flat_barrier(struct schedule *schedule)
{
    const struct team *team = &schedule->team;
    enum algorithm algorithm = choose_algorithm(schedule, COLL_BARRIER, 0);
    if (algorithm == DIRECT) {
        for (int distance = 1; distance < team->size; distance++)
            schedule_send(schedule, no_data(), place_at(team, distance));
        for (int distance = 1; distance < team->size; distance++)
            schedule_receive(schedule, no_data(), place_at(team, -distance));
        schedule_fence(schedule);
    } else if (algorithm == DOUBLING) {
        for (int distance = 1; distance < team->size; distance *= 2) {
            schedule_send(schedule, no_data(), place_at(team, distance));
            schedule_receive(schedule, no_data(), place_at(team, -distance));
            schedule_fence(schedule);
        }
    } else {
        add_gather_by(schedule, algorithm == STAR ? DIRECT : TREE, no_data(), no_data(), 0);
        add_bcast_by(schedule, algorithm == STAR ? DIRECT : TREE, no_data(), 0);
    }
}

static void add_two_level_barrier(struct schedule *schedule)
{
    struct team all = schedule->team, host = host_team(&all);
    schedule->team = host;
    add_arrival(schedule);
    if (host.rank == 0) {
        schedule->team = leaders_team(&all);
        add_flat_barrier(schedule);
        schedule->team = host;
    }
    add_bcast(schedule, no_data(), 0);
}

void add_swap_of_leaders(struct schedule *schedule, struct data out, struct data in)
{
    struct team local = schedule->team;
    if (local.rank != 0)
        return;
    schedule->team = remote_team(schedule->request.comm);
    schedule_send(schedule, out, 0);
    schedule_receive(schedule, in, 0);
    schedule_fence(schedule);
    schedule->team = local;
}

static inline int barrier(struct comm *comm, enum coll_form form, enum occasion occasion, struct request **request)
{
    struct schedule *schedule = schedule_create(comm, form, COLL_BARRIER, NULL, 0);
    schedule->tag |= (int)occasion << TAG_OP_SHIFT;
    if (unlikely(comm_is_inter(comm))) {
        add_arrival(schedule);
        add_swap_of_leaders(schedule, no_data(), no_data());
        add_bcast(schedule, no_data(), 0);
    } else if (goes_in_two_levels(schedule)) {
        add_two_level_barrier(schedule);
    } else if (notices_apply(schedule, 0)) {
        add_exchange_by_notices(schedule, no_data(), NULL, 0);
    } else {
        add_flat_barrier(schedule);
    }
    return schedule_launch(schedule, request);
}

int ferry_barrier(struct comm *comm, enum coll_form form, struct request **request)
{
    return barrier(comm, form, OCCASION_NONE, request);
}

int barrier_for(struct comm *comm, enum occasion occasion)
{
    return barrier(comm, COLL_BLOCKING, occasion, NULL);
}
