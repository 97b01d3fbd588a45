/* Generalized requests. */
#include "base/lock.h"
#include "base/memory.h"
#include "generated/requests.h"
#include "object/error.h"
#include "object/status.h"
#include "p2p/completion.h"

struct generalized {
    struct request request;
    MPI_Grequest_query_function *query;
    MPI_Grequest_free_function *free;
    MPI_Grequest_cancel_function *cancel;
    void *state;
};

static int after_callback(struct callback_frame frame, int result, const char *name)
{
    callback_end(frame);
    return result ? fail(result, "the generalized request's %s returned %d", name, result) : MPI_SUCCESS;
}

static int report(struct request *request, MPI_Status *status)
{
    const struct generalized *generalized = (struct generalized *)request;
    MPI_Status ignored = {0};
    status = status_is_wanted(status) ? status : &ignored;
    status_set(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    struct callback_frame frame = callback_begin();
    return after_callback(frame, generalized->query ? generalized->query(generalized->state, status) : 0, "query_fn");
}

static int release(struct request *request)
{
    struct generalized generalized = *(struct generalized *)request;
    plain_request_class.release(request);
    struct callback_frame frame = callback_begin();
    return after_callback(frame, generalized.free ? generalized.free(generalized.state) : 0, "free_fn");
}

static int cancel(struct request *request)
{
    struct generalized generalized = *(struct generalized *)request;
    bool is_complete = request->state == REQUEST_COMPLETE;
    struct callback_frame frame = callback_begin();
    return after_callback(frame, generalized.cancel ? generalized.cancel(generalized.state, is_complete) : 0,
                          "cancel_fn");
}

static const struct request_class generalized_class = {
    .report = report, .release = release, .cancel = cancel, .ends_by_user = true, .purpose = "MPI_Grequest_complete"};

int ferry_grequest_start(MPI_Grequest_query_function *query_fn, MPI_Grequest_free_function *free_fn,
                         MPI_Grequest_cancel_function *cancel_fn, void *extra_state, struct request **request)
{
    struct generalized *generalized = malloc(sizeof *generalized);
    if (!generalized)
        return fail_for_memory("a request");
    *generalized = (struct generalized){.query = query_fn, free_fn, cancel_fn, extra_state};
    request_init(&generalized->request, &generalized_class, NULL);
    *request = &generalized->request;
    return MPI_SUCCESS;
}

int ferry_grequest_complete(MPI_Request request)
{
    uintptr_t bits = HANDLE_BITS(request);
    struct request *found = registry_find(&handle_registries[KIND_REQUEST], handle_index((uint32_t)bits));
    if (!found || found->object.handle != bits)
        return bad_request(request, -1);
    if (!found->class->ends_by_user || found->state != REQUEST_ACTIVE)
        return fail(MPI_ERR_REQUEST, "request is not a generalized request that is still active");
    request_complete(found);
    return found->object.holders == 0 ? release(found) : MPI_SUCCESS;
}
