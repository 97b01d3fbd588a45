#include "object/request.h"

#include "object/status.h"

#include <stdlib.h>

int request_report_nothing(struct request *request, MPI_Status *status)
{
    (void)request;
    status_set(status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
    return MPI_SUCCESS;
}

static int do_nothing(struct request *request)
{
    (void)request;
    return MPI_SUCCESS;
}

static const struct request_class done_class = {
    .report = request_report_nothing, .release = do_nothing, .cancel = do_nothing};

int request_free_block(struct request *request)
{
    request_clear(request);
    free(request);
    return MPI_SUCCESS;
}

const struct request_class plain_request_class = {.report = request_report_nothing, .release = request_free_block};

struct request request_done = {.class = &done_class, .state = REQUEST_COMPLETE};

AT_LOAD void predefine(void)
{
    object_predefine(&request_done.object, KIND_REQUEST, REQUEST_DONE_HANDLE);
}

void request_never_destroyed(struct object *object)
{
    (void)object;
    abort();
}

void request_init(struct request *request, const struct request_class *class, struct comm *comm)
{
    *request = (struct request){
        .object = {.handle = request->object.handle, .destroy = request_never_destroyed},
        .class = class,
        .comm = comm ? object_retain(comm) : NULL,
    };
}

void request_clear(struct request *request)
{
    object_unregister(&request->object);
    object_release(request->comm);
}
