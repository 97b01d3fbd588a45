#include "comm/process_sets.h"

#include "boot/job.h"
#include "generated/sessions.h"
#include "object/error.h"
#include "object/info.h"

#include <strings.h>

enum { WORLD_SET, SELF_SET, SET_COUNT };
static const char *const names[SET_COUNT] = {"mpi://WORLD", "mpi://SELF"};

struct group *process_set_group(const char *name)
{
    if (strcasecmp(name, names[WORLD_SET]) == 0)
        return group_from_range(0, 1, job.size);
    return strcasecmp(name, names[SELF_SET]) == 0 ? group_from_range(job.rank, 1, 1) : NULL;
}

int ferry_group_from_session_pset(struct session *session, const char *pset_name, struct group **newgroup)
{
    *newgroup = process_set_group(pset_name);
    if (!*newgroup)
        return fail(MPI_ERR_ARG, "pset_name is \"%s\", but the process sets are %s and %s", pset_name, names[WORLD_SET],
                    names[SELF_SET]);
    (*newgroup)->session = object_retain(session);
    return MPI_SUCCESS;
}

int ferry_session_get_num_psets(struct session *session, struct info *info, int *npset_names)
{
    (void)session, (void)info;
    *npset_names = SET_COUNT;
    return MPI_SUCCESS;
}

int ferry_session_get_nth_pset(struct session *session, struct info *info, int n, int *pset_len, char *pset_name)
{
    (void)session, (void)info;
    if (n < 0 || n >= SET_COUNT)
        return fail(MPI_ERR_ARG, "n is %d, but there are %d process sets", n, SET_COUNT);
    if (*pset_len < 0 || (*pset_len > 0 && !pset_name))
        return fail(MPI_ERR_ARG, "pset_len is %d, and pset_name is %p", *pset_len, (void *)pset_name);
    if (*pset_len > 0)
        copy_text(pset_name, *pset_len, names[n]);
    *pset_len = (int)strlen(names[n]) + 1;
    return MPI_SUCCESS;
}

int ferry_session_get_pset_info(struct session *session, const char *pset_name, struct info **info)
{
    struct group *group;
    int error = ferry_group_from_session_pset(session, pset_name, &group);
    if (!group)
        return error;
    *info = info_create();
    info_set_number(*info, "mpi_size", group->size);
    object_release(group);
    return MPI_SUCCESS;
}
