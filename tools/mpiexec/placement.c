#include "placement.h"

#include "options.h"

#include "base/memory.h"

#include <dlfcn.h>
#include <hwloc.h>

/* Loading hwloc takes longer than starting a small job, so only a job that binds does it. */
#define HWLOC(function) ((__typeof__(&(function)))dlsym(library, #function))

static void *library;
static hwloc_topology_t topology;
static cpu_set_t *bindings;

static void load_topology(void)
{
    library = dlopen("libhwloc.so.15", RTLD_NOW);
    if (!library)
        refuse("binding needs hwloc (Debian's package libhwloc15): %s", dlerror());
    if (HWLOC(hwloc_topology_init)(&topology) != 0 || HWLOC(hwloc_topology_load)(topology) != 0)
        refuse("hwloc cannot describe this machine: %m");
}

static hwloc_obj_type_t level_named(const char *option, const char *text)
{
    static const struct {
        const char *name;
        hwloc_obj_type_t type;
    } levels[] = {
        {"hwthread", HWLOC_OBJ_PU},     {"core", HWLOC_OBJ_CORE},       {"slot", HWLOC_OBJ_CORE},
        {"node", HWLOC_OBJ_CORE},       {"l1cache", HWLOC_OBJ_L1CACHE}, {"l2cache", HWLOC_OBJ_L2CACHE},
        {"l3cache", HWLOC_OBJ_L3CACHE}, {"numa", HWLOC_OBJ_NUMANODE},   {"package", HWLOC_OBJ_PACKAGE},
        {"socket", HWLOC_OBJ_PACKAGE},
    };
    size_t length = strcspn(text, ":");
    for (size_t i = 0; i < ARRAY_LENGTH(levels); i++)
        if (strlen(levels[i].name) == length && strncasecmp(text, levels[i].name, length) == 0)
            return levels[i].type;
    refuse("%s is \"%s\", but must be hwthread, core, l1cache, l2cache, l3cache, numa or package", option, text);
}

struct units {
    cpu_set_t *cpus;
    int count;
};

/* The parts of the machine of one type that overlap `within`, each cut down to the CPUs that mpiexec may use. */
static struct units units_of(hwloc_obj_type_t type, const cpu_set_t *within)
{
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    int depth = HWLOC(hwloc_get_type_depth)(topology, type);
    __typeof__(&hwloc_bitmap_next) next_cpu = HWLOC(hwloc_bitmap_next);
    struct units units = {0};
    for (hwloc_obj_t object = HWLOC(hwloc_get_obj_by_depth)(topology, depth, 0); object; object = object->next_cousin) {
        cpu_set_t cpus = {0}, shared;
        for (int cpu = -1; (cpu = next_cpu(object->cpuset, cpu)) >= 0 && cpu < CPU_SETSIZE;)
            CPU_SET(cpu, &cpus);
        CPU_AND(&cpus, &cpus, &allowed);
        CPU_AND(&shared, &cpus, within ? within : &allowed);
        if (CPU_COUNT(&shared) > 0) {
            units.cpus = must_reallocate(units.cpus, (units.count + 1) * sizeof cpus);
            units.cpus[units.count++] = cpus;
        }
    }
    if (units.count == 0)
        refuse("this machine reports no %s to bind to", HWLOC(hwloc_obj_type_string)(type));
    return units;
}

static int cores_per_rank(const char *map_by)
{
    const char *given = strcasestr(map_by, ":pe=");
    long cores = given ? strtol(given + strlen(":pe="), NULL, 10) : 0;
    if (given && (cores < 1 || cores > CPU_SETSIZE))
        refuse("--map-by is \"%s\", but PE must be a number of cores", map_by);
    return (int)cores;
}

void placement_plan(int ranks)
{
    const char *bind_to = options.bind_to, *map_by = options.map_by ? options.map_by : bind_to;
    if (!map_by || (bind_to && strcasecmp(bind_to, "none") == 0) ||
        (!bind_to && *map_by == ':' && !cores_per_rank(map_by)))
        return;
    int width = cores_per_rank(map_by);
    hwloc_obj_type_t mapped =
        *map_by == ':' ? HWLOC_OBJ_CORE : level_named(options.map_by ? "--map-by" : "--bind-to", map_by);
    hwloc_obj_type_t bound = bind_to ? level_named("--bind-to", bind_to) : width ? HWLOC_OBJ_CORE : mapped;
    load_topology();
    /* Ranks that take several cores each cannot be dealt out over single ones. */
    struct units homes = units_of(width && mapped == bound ? HWLOC_OBJ_MACHINE : mapped, NULL);
    width = width ? width : 1;
    bindings = must_allocate(ranks * sizeof *bindings);
    for (int home = 0; home < homes.count; home++) {
        struct units seats = units_of(bound, &homes.cpus[home]);
        for (int rank = home, seat = 0; rank < ranks; rank += homes.count)
            for (int i = 0; i < width; i++, seat++)
                CPU_OR(&bindings[rank], &bindings[rank], &seats.cpus[seat % seats.count]);
        free(seats.cpus);
    }
    free(homes.cpus);
}

const cpu_set_t *placement_of(int rank)
{
    return bindings ? &bindings[rank] : NULL;
}
