#include "comm/hardware.h"

#include "generated/environment.h"
#include "object/info.h"

#include <dlfcn.h>
#include <hwloc.h>

#define PREFIX "hwloc://"

static const struct {
    hwloc_obj_type_t type;
    const char *name;
} levels[HARDWARE_LEVELS] = {
    {HWLOC_OBJ_MACHINE, PREFIX "Machine"},   {HWLOC_OBJ_PACKAGE, PREFIX "Package"},
    {HWLOC_OBJ_NUMANODE, PREFIX "NUMANode"}, {HWLOC_OBJ_L3CACHE, PREFIX "L3Cache"},
    {HWLOC_OBJ_L2CACHE, PREFIX "L2Cache"},   {HWLOC_OBJ_L1CACHE, PREFIX "L1Cache"},
    {HWLOC_OBJ_CORE, PREFIX "Core"},         {HWLOC_OBJ_PU, PREFIX "PU"},
};

static void *library;
static hwloc_topology_t machine;

#define HWLOC(function) ((__typeof__(&hwloc_##function))dlsym(library, "hwloc_" #function))

/* Without hwloc, nothing is known of the inside of a host. */
static bool load(void)
{
    if (!library && (library = dlopen("libhwloc.so.15", RTLD_NOW)) && HWLOC(topology_init)(&machine) == 0 &&
        HWLOC(topology_load)(machine) != 0) {
        HWLOC(topology_destroy)(machine);
        machine = NULL;
    }
    return machine != NULL;
}

const char *hardware_level_name(int level)
{
    return levels[level].name;
}

int hardware_level_named(const char *name)
{
    hwloc_obj_type_t type;
    if (strcmp(name, "mpi_shared_memory") == 0)
        return HOST_LEVEL;
    if (strncmp(name, PREFIX, strlen(PREFIX)) == 0)
        name += strlen(PREFIX);
    if (!load() || HWLOC(type_sscanf)(name, &type, NULL, 0) != 0)
        return -1;
    for (int level = 0; level < HARDWARE_LEVELS; level++)
        if (levels[level].type == type)
            return level;
    return -1;
}

int hardware_place(int level)
{
    if (level == HOST_LEVEL)
        return 0;
    hwloc_bitmap_t cpus = load() ? HWLOC(bitmap_alloc)() : NULL;
    if (!cpus)
        return -1;
    int depth = HWLOC(get_type_depth)(machine, levels[level].type), place = -1;
    bool is_known = HWLOC(get_cpubind)(machine, cpus, HWLOC_CPUBIND_PROCESS) == 0;
    hwloc_obj_t part = is_known ? HWLOC(get_obj_by_depth)(machine, depth, 0) : NULL;
    for (; part && place < 0; part = part->next_cousin)
        if (HWLOC(bitmap_isincluded)(cpus, part->cpuset))
            place = (int)part->logical_index;
    HWLOC(bitmap_free)(cpus);
    return place;
}

int ferry_get_hw_resource_info(struct info **hw_info)
{
    *hw_info = info_create();
    for (int level = 0; level < HARDWARE_LEVELS; level++)
        info_set(*hw_info, levels[level].name, hardware_place(level) >= 0 ? "true" : "false");
    return MPI_SUCCESS;
}
