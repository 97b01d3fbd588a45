/* Starting, cancelling and freeing requests. */
#include "base/memory.h"
#include "generated/requests.h"
#include "object/comm.h"
#include "object/errhandler.h"
#include "p2p/completion.h"
#include "p2p/progress.h"

/* A request that the user freed while it was active. */
struct orphan {
    struct listener listener;
    struct task task;
    struct request *request;
};

static int blame(struct request *request, int error)
{
    if (error && request->comm)
        error_blame(&request->comm->scope);
    return error;
}

int ferry_start(struct request *request)
{
    if (!request->is_persistent)
        return blame(request, fail(MPI_ERR_REQUEST, "request is not persistent"));
    if (request->state != REQUEST_INACTIVE)
        return blame(request, fail(MPI_ERR_REQUEST, "request is still active; wait for it before starting it again"));
    return blame(request, request->class->start(request));
}

int ferry_startall(int count, MPI_Request array_of_requests[])
{
    int error = MPI_SUCCESS;
    for (int i = 0; i < count && !error; i++) {
        struct request *request = handle_find(KIND_REQUEST, HANDLE_BITS(array_of_requests[i]));
        error = request ? ferry_start(request) : bad_request(array_of_requests[i], i);
    }
    return error;
}

int ferry_cancel(struct request *request)
{
    if (!request->class->cancel)
        return blame(request, fail(MPI_ERR_REQUEST, "request is of a sort that cannot be cancelled"));
    return request->state == REQUEST_INACTIVE ? MPI_SUCCESS : request->class->cancel(request);
}

static bool bury(struct task *task)
{
    struct orphan *orphan = container_of(task, struct orphan, task);
    orphan->request->class->release(orphan->request);
    free(orphan);
    return true;
}

static void on_orphan_done(struct listener *listener)
{
    progress_add(&container_of(listener, struct orphan, listener)->task);
}

int ferry_request_free(MPI_Request *request)
{
    struct request *found = handle_find(KIND_REQUEST, HANDLE_BITS(*request));
    if (!found)
        return bad_request(*request, -1);
    *request = MPI_REQUEST_NULL;
    found->object.holders -= found != &request_done;
    if (found->state != REQUEST_ACTIVE)
        return found->class->release(found);
    if (found->class->ends_by_user)
        return MPI_SUCCESS;
    struct orphan *orphan = must_allocate(sizeof *orphan);
    *orphan = (struct orphan){.listener.on_done = on_orphan_done, .task.run = bury, .request = found};
    request_listen(found, &orphan->listener);
    return MPI_SUCCESS;
}
