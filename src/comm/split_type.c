/* MPI_Comm_split_type. */
#include "boot/job.h"
#include "comm/hardware.h"
#include "comm/hints.h"
#include "comm/process_sets.h"
#include "comm/split.h"
#include "generated/coll.h"
#include "generated/comm.h"
#include "net/net.h"
#include "object/error.h"
#include "shm/door.h"
#include "type/type.h"

#define RESOURCE_KEY "mpi_hw_resource_type"

/* Jobs that each share one segment agree on a name for their host, so that parents and children find each other. */
static uint64_t own_host(void)
{
    static uint64_t host;
    if (!host)
        host = job.local_size == job.size && net_allows_shared_memory() ? door_place()
                                                                        : scramble(job.id + job_host_of(job.rank));
    return host;
}

static uint64_t color_at(int level)
{
    int place = level < 0 ? -1 : hardware_place(level);
    uint64_t host = own_host();
    return place < 0 ? NO_COLOR : scramble(host + (uint64_t)place * HARDWARE_LEVELS + level) | 1;
}

/* Finds the widest level at which the ranks that take part are not all in one place, or -1. A bit in which two colors
 * differ is set both in the union of the colors and in the union of their complements. */
static int find_dividing_level(struct comm *comm, bool takes_part, int *found)
{
    uint64_t own[HARDWARE_LEVELS][2] = {0}, all[HARDWARE_LEVELS][2];
    for (int level = 0; takes_part && level < HARDWARE_LEVELS; level++) {
        own[level][0] = color_at(level);
        own[level][1] = ~own[level][0];
    }
    int error = ferry_allreduce(own, all, sizeof own / sizeof **own, type_from_handle(MPI_UINT64_T),
                                handle_find(KIND_OP, HANDLE_BITS(MPI_BOR)), comm, COLL_BLOCKING, NULL);
    *found = -1;
    for (int level = HARDWARE_LEVELS - 1; takes_part && !error && level >= 0; level--)
        if (all[level][0] & all[level][1])
            *found = level;
    return error;
}

static uint64_t color_of_process_set(const struct comm *comm, const char *name)
{
    struct group *set = comm->session ? process_set_group(name) : NULL;
    uint64_t color = set ? scramble(scramble(job.id + set->first) + set->size) | 1 : NO_COLOR;
    object_release(set);
    return color;
}

/* Ranks may pass MPI_UNDEFINED beside any other type, so all take the same steps. */
int ferry_comm_split_type(struct comm *comm, int split_type, int key, struct info *info, struct comm **newcomm)
{
    bool is_guided = split_type == MPI_COMM_TYPE_HW_GUIDED || split_type == MPI_COMM_TYPE_RESOURCE_GUIDED;
    bool is_unguided = split_type == MPI_COMM_TYPE_HW_UNGUIDED;
    int level, error = find_dividing_level(comm, is_unguided, &level);
    const char *resource = info_get(info, RESOURCE_KEY), *set = info_get(info, "mpi_pset_name");
    if (split_type == MPI_COMM_TYPE_SHARED)
        level = HOST_LEVEL;
    else if (is_guided && resource)
        level = hardware_level_named(resource);
    bool is_by_set = split_type == MPI_COMM_TYPE_RESOURCE_GUIDED && set && !resource;
    if (!error)
        error = comm_split(comm, is_by_set ? color_of_process_set(comm, set) : color_at(level), key, newcomm);
    if (!is_guided && !is_unguided && split_type != MPI_COMM_TYPE_SHARED && split_type != MPI_UNDEFINED)
        return fail(MPI_ERR_ARG, "split_type is %d, which is no MPI_COMM_TYPE_ constant", split_type);
    comm_take_hints(*newcomm, info);
    if (*newcomm && is_unguided && info) {
        info_set(info, RESOURCE_KEY, hardware_level_name(level));
        info_set((*newcomm)->hints, RESOURCE_KEY, hardware_level_name(level));
    }
    return error;
}
