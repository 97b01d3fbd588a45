/* Starting and ending sessions. */
#include "object/session.h"

#include "base/memory.h"
#include "comm/hints.h"
#include "comm/membership.h"
#include "comm/process_info.h"
#include "generated/sessions.h"
#include "object/errhandler.h"
#include "p2p/buffered.h"

static void destroy(struct object *object)
{
    struct session *session = (struct session *)object;
    scope_clear(&session->scope);
    object_release(session->info);
    free(session);
}

int ferry_session_init(struct info *info, struct errhandler *errhandler, struct session **session)
{
    const char *wanted = info_get(info, "thread_level"), *kinds = info_get(info, "mpi_memory_alloc_kinds");
    int level = wanted ? thread_level_named(wanted) : MPI_THREAD_MULTIPLE;
    if (level < 0)
        return fail(MPI_ERR_INFO_VALUE, "thread_level is \"%s\", which names no MPI_THREAD_ constant", wanted);
    int error = errhandler_check(errhandler, KIND_SESSION);
    if (error || (error = membership_begin(level)))
        return error;
    membership_keep_until_exit();
    *session = must_allocate(sizeof **session);
    scope_init(&(*session)->scope, KIND_SESSION, errhandler, destroy);
    (*session)->info = info_create();
    info_set((*session)->info, "thread_level", thread_level_name(level));
    memory_kinds_grant((*session)->info, kinds ? kinds : info_get(&info_env, "mpi_memory_alloc_kinds"));
    return MPI_SUCCESS;
}

int ferry_session_finalize(struct session *session)
{
    send_buffer_close(&session->send_buffer);
    membership_end();
    return MPI_SUCCESS;
}

int ferry_session_get_info(struct session *session, struct info **info_used)
{
    *info_used = info_copy(session->info);
    return MPI_SUCCESS;
}
