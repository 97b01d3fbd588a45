#include "coll/team.h"

#include "base/memory.h"
#include "boot/job.h"
#include "shm/segment.h"

/* Ranks with different affinities may differ on whether the host is crowded, so the first to ask decides for all. */
static enum spread spread_of_this_host(void)
{
    /* Those that stand apart (shm/segment.h) have nowhere to share a verdict, and talk over the network. */
    if (job.local_size == 1 && job.size > 1)
        return ALL_APART;
    uint8_t verdict = SPREAD_UNKNOWN, own = segment.is_crowded ? ON_CROWDED_HOST : ON_ONE_HOST;
    _Atomic uint8_t *shared = &segment_area(0)->crowding;
    return load_relaxed(shared) == own || atomic_compare_exchange_strong(shared, &verdict, own) ? own : verdict;
}

void group_lay_out(struct group *group, const int *hosts, int host_limit)
{
    int size = group->size, host_count = 0, neighbour_count = 0;
    int *numbers = must_allocate(host_limit * sizeof(int)); /* one more than each host's, once it has been seen */
    for (int rank = 0; rank < size; rank++) {
        if (!numbers[hosts[rank]])
            numbers[hosts[rank]] = ++host_count;
        neighbour_count += hosts[rank] == hosts[group->rank];
    }
    group->spread = host_count == 1 ? spread_of_this_host() : host_count == size ? ALL_APART : IN_TWO_LEVELS;
    if (group->spread == IN_TWO_LEVELS) {
        struct layout *layout = group->layout =
            must_allocate(sizeof *layout + ((size_t)size + host_count + neighbour_count) * sizeof(int));
        layout->is_in_order = true;
        layout->host_of = layout->storage;
        layout->leaders = layout->host_of + size;
        layout->neighbours = layout->leaders + host_count;
        for (int rank = 0; rank < size; rank++) {
            int host = layout->host_of[rank] = numbers[hosts[rank]] - 1;
            if (host == layout->host_count)
                layout->leaders[layout->host_count++] = rank;
            layout->is_in_order &= host == layout->host_count - 1;
            if (hosts[rank] == hosts[group->rank])
                layout->neighbours[layout->neighbour_count++] = rank;
        }
        layout->place = layout_place_of(layout, group->rank);
    }
    free(numbers);
}

static bool is_within_job(const struct group *group)
{
    /* The ends of a range are its extremes. */
    int step = group->members ? 1 : (int)max64(group->size - 1, 1);
    for (int rank = 0; rank < group->size; rank += step)
        if (group_process(group, rank) >= job.size)
            return false;
    return true;
}

void group_find_spread(struct group *group)
{
    if (!is_within_job(group)) {
        group->spread = ALL_APART;
    } else if (!job.hosts) {
        group->spread = spread_of_this_host();
    } else {
        int *hosts = must_allocate(group->size * sizeof(int));
        for (int rank = 0; rank < group->size; rank++)
            hosts[rank] = job_host_of(group_process(group, rank));
        group_lay_out(group, hosts, job.host_count);
        free(hosts);
    }
}

struct team host_team(const struct team *all)
{
    const struct layout *layout = all->group->layout;
    return (struct team){all->group, layout->neighbours, layout->place, layout->neighbour_count, spread_of_this_host(),
                         all->lane};
}

struct team leaders_team(const struct team *all)
{
    const struct layout *layout = all->group->layout;
    return (struct team){all->group,         layout->leaders, layout->host_of[all->rank],
                         layout->host_count, ALL_APART,       all->lane};
}

int layout_place_of(const struct layout *layout, int rank)
{
    int place = 0;
    while (layout->neighbours[place] != rank)
        place++;
    return place;
}
