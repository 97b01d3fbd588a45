/* The client of PMIx, which PRRTE and Slurm serve. Only the jobs that they start pay for loading its library. */
#include "base/memory.h"
#include "base/say.h"
#include "boot/job.h"
#include "boot/pmix_library.h"

#include <stdio.h>
#include <unistd.h>

void *pmix_library;
static pmix_proc_t self;

bool pmix_check(pmix_status_t status, const char *call)
{
    return status == PMIX_SUCCESS || explain("the launcher refused PMIx_%s: %s", call, PMIX(Error_string)(status));
}

static pmix_status_t get_value(pmix_rank_t rank, const char *key, pmix_value_t **value)
{
    pmix_proc_t owner = self;
    owner.rank = rank;
    return PMIX(Get)(&owner, key, NULL, 0, value);
}

/* Returns -1 when the launcher does not say. */
static int get_number(pmix_rank_t rank, const char *key)
{
    pmix_value_t *value;
    if (get_value(rank, key, &value) != PMIX_SUCCESS)
        return -1;
    bool is_number = value->type == PMIX_UINT32 || value->type == PMIX_INT;
    int number = is_number && value->data.uint32 <= INT32_MAX ? (int)value->data.uint32 : -1;
    free(value);
    return number;
}

static bool place_ranks(const char *host_name, int host)
{
    pmix_proc_t *guests = NULL;
    size_t count = 0;
    if (!pmix_check(PMIX(Resolve_peers)(host_name, self.nspace, &guests, &count), "Resolve_peers"))
        return false;
    for (size_t i = 0; i < count; i++)
        if (guests[i].rank < (pmix_rank_t)job.size)
            job.hosts[guests[i].rank] = host;
    free(guests);
    return true;
}

/* By name, since PRRTE does not give every rank the PMIX_NODEID of every other. */
static bool learn_hosts(void)
{
    char *names;
    if (get_number(PMIX_RANK_WILDCARD, PMIX_LOCAL_SIZE) == job.size)
        return true;
    if (!pmix_check(PMIX(Resolve_nodes)(self.nspace, &names), "Resolve_nodes"))
        return false;
    job.hosts = must_allocate(job.size * sizeof(int));
    bool is_known = true;
    char *rest = names;
    for (int host = 1; rest && is_known; host++)
        is_known = place_ranks(strsep(&rest, ","), host);
    free(names);
    for (int rank = 0; rank < job.size && is_known; rank++)
        is_known = job.hosts[rank] != 0 || explain("the launcher does not say which host rank %d is on", rank);
    return is_known;
}

static bool pmix_connect(void)
{
    pmix_library = dlopen("libpmix.so.2", RTLD_NOW | RTLD_GLOBAL); /* Its plug-ins look for its symbols. */
    if (!pmix_library)
        return explain("this launcher needs the PMIx library (Debian's package libpmix2): %s", dlerror());
    if (!pmix_check(PMIX(Init)(&self, NULL, 0), "Init"))
        return false;
    job.launcher = &pmix_launcher;
    int size = get_number(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE);
    if (size < 1 || self.rank >= (pmix_rank_t)size)
        return explain("the launcher's PMIx server does not say how large the job is");
    job.rank = (int)self.rank;
    job.size = size;
    job.services = getenv("PRTE_LAUNCHED") ? &pmix_services : NULL;
    job.launcher_pid = getppid();
    return learn_hosts();
}

static bool pmix_put(const char *key, const char *value)
{
    pmix_key_t name;
    snprintf(name, sizeof name, "ferry-%s", key);
    pmix_value_t text = {.type = PMIX_STRING, .data.string = (char *)value};
    return pmix_check(PMIX(Put)(PMIX_GLOBAL, name, &text), "Put");
}

static bool pmix_exchange(void)
{
    /* With the data collected, a later get asks no other host, and so cannot block on one. */
    pmix_info_t collect = {.key = PMIX_COLLECT_DATA, .value = {.type = PMIX_BOOL, .data.flag = true}};
    return pmix_check(PMIX(Commit)(), "Commit") && pmix_check(PMIX(Fence)(NULL, 0, &collect, 1), "Fence");
}

static bool pmix_get(int rank, const char *key, char *value, size_t size)
{
    pmix_key_t name;
    snprintf(name, sizeof name, "ferry-%s", key);
    pmix_value_t *found;
    if (!pmix_check(get_value(rank, name, &found), "Get"))
        return false;
    char *text = found->type == PMIX_STRING ? found->data.string : NULL;
    snprintf(value, size, "%s", text ? text : "");
    free(text);
    free(found);
    return true;
}

static int pmix_app_number(void)
{
    return get_number(self.rank, PMIX_APPNUM);
}

static int pmix_universe_size(void)
{
    return get_number(PMIX_RANK_WILDCARD, PMIX_UNIV_SIZE);
}

static void pmix_abort(int code)
{
    PMIX(Abort)(code, "the job was aborted", NULL, 0);
}

static void pmix_disconnect(void)
{
    PMIX(Finalize)(NULL, 0);
}

const struct launcher pmix_launcher = {
    pmix_connect, pmix_put, pmix_exchange, pmix_get, pmix_app_number, pmix_universe_size, pmix_abort, pmix_disconnect,
};
