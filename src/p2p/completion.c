/* The Wait, Test and Request_get_status families. They differ only in how they treat time, and the requests. */
#include "p2p/completion.h"

#include "base/lock.h"
#include "generated/requests.h"
#include "object/errhandler.h"
#include "object/status.h"
#include "p2p/crowding.h"
#include "p2p/failure.h"
#include "p2p/progress.h"
#include "p2p/transfer.h"
#include "p2p/wait.h"

enum manner {
    WAITS, /* blocks, and ends the requests */
    TESTS, /* polls once, and ends the requests */
    PEEKS, /* polls once, and leaves them */
};

enum { FEW_REQUESTS = 8 };

#define DONE_HANDLE AS_HANDLE(MPI_Request, REQUEST_DONE_HANDLE)

int bad_request(MPI_Request handle, int index)
{
    uintptr_t bits = HANDLE_BITS(handle);
    const char *fault = handle == MPI_REQUEST_NULL ? "MPI_REQUEST_NULL" : "no request, or one that has ended";
    if (index < 0)
        return fail(MPI_ERR_REQUEST, "request is %#" PRIxPTR ", which is %s", bits, fault);
    return fail(MPI_ERR_REQUEST, "array_of_requests[%d] is %#" PRIxPTR ", which is %s", index, bits, fault);
}

static int report(struct request *request, MPI_Status *status)
{
    int error = request->class->report(request, status);
    if (unlikely(error) && request->comm)
        error_blame(&request->comm->scope);
    return error;
}

int request_wait_and_release(struct request *request, MPI_Status *status)
{
    wait_for_request(request);
    int error = report(request, status);
    request->class->release(request);
    return error;
}

static int end_slowly(struct request *request, MPI_Request *handle, MPI_Status *status, enum manner manner)
{
    int error = report(request, status);
    if (manner == PEEKS)
        return error;
    if (request->is_persistent) {
        request->state = REQUEST_INACTIVE;
        return error;
    }
    *handle = MPI_REQUEST_NULL;
    request->object.holders -= request != &request_done;
    int release_error = request->class->release(request);
    return error ? error : release_error;
}

/* Fills the status of a complete request and, unless the call only peeks, ends the request. */
ALWAYS_INLINE int end(struct request *request, MPI_Request *handle, MPI_Status *status, enum manner manner)
{
    if (manner == PEEKS || request->class != &transfer_class || request->error || status_is_wanted(status))
        return end_slowly(request, handle, status, manner);
    *handle = MPI_REQUEST_NULL;
    request->object.holders = 0;
    transfer_free((struct transfer *)request);
    return MPI_SUCCESS;
}

/* Returns NULL for a request that is null or inactive, and so has nothing to wait for. */
ALWAYS_INLINE struct request *started(MPI_Request handle)
{
    struct request *request = handle_find(KIND_REQUEST, HANDLE_BITS(handle));
    return request && request->state != REQUEST_INACTIVE ? request : NULL;
}

struct tally {
    int active, complete, error;
};

static void stop_listening(int count, const MPI_Request *handles, const struct listener *listener)
{
    for (int i = 0; i < count; i++) {
        struct request *request = started(handles[i]);
        if (request && request->listener == listener)
            request->listener = NULL;
    }
}

/* Checks the handles. With a listener, it also listens to the active ones. */
ALWAYS_INLINE struct tally take_tally(int first, int count, const MPI_Request *handles, struct listener *listener,
                                      bool is_array)
{
    struct tally tally = {0};
    for (int i = first; i < count; i++) {
        if (handles[i] == DONE_HANDLE) {
            tally.complete++;
            continue;
        }
        struct request *request = handle_find(KIND_REQUEST, HANDLE_BITS(handles[i]));
        if (unlikely(!request)) {
            if (handles[i] == MPI_REQUEST_NULL)
                continue;
            stop_listening(i, handles, listener);
            return (struct tally){.error = bad_request(handles[i], is_array ? i : -1)};
        }
        tally.complete += request->state == REQUEST_COMPLETE;
        /* A request that is listed twice is counted once. */
        if (request->state == REQUEST_ACTIVE && !(listener && request->listener == listener)) {
            request->listener = listener ? listener : request->listener;
            tally.active++;
        }
    }
    return tally;
}

static MPI_Status *status_at(MPI_Status *statuses, int index)
{
    return status_is_wanted(statuses) ? &statuses[index] : MPI_STATUS_IGNORE;
}

/* Each status of several says how its request fared. The standard promises that only once one has failed, but programs
 * read the field regardless. Returns the call's result so far. */
static inline int note_in_status(int result, int error, MPI_Status *statuses, int index)
{
    if (status_is_wanted(statuses))
        statuses[index].MPI_ERROR = error;
    return unlikely(error || result) ? fail_as_explained(MPI_ERR_IN_STATUS) : MPI_SUCCESS;
}

static COLD int fail_as_pending(struct request *request)
{
    if (!request_is_interrupted(request))
        return MPI_ERR_PENDING;
    error_blame(&request->comm->scope);
    return failure_explain(MPIX_ERR_PROC_FAILED_PENDING, request->comm, NULL);
}

/* Returns the index of the first request that a failure has interrupted, or `count`. */
static int first_interrupted(int count, const MPI_Request *handles)
{
    for (int i = 0; unlikely(failures.any) && i < count; i++)
        if (started(handles[i]) && request_is_interrupted(started(handles[i])))
            return i;
    return count;
}

/* Waits for the requests from `first` on, unless a failure interrupts one. */
static NOINLINE int await_rest(int count, const MPI_Request *handles, int first)
{
    struct waiter waiter = {WAITER_INIT, .handles = handles + first, .handle_count = count - first};
    struct tally tally = take_tally(first, count, handles, &waiter.listener, true);
    waiter.listener.pending = tally.active;
    if (tally.active > 0 && first_interrupted(count, handles) == count)
        wait_for(&waiter);
    if (unlikely(failures.any))
        stop_listening(count, handles, &waiter.listener);
    return tally.error;
}

/* Ends plain transfers that have succeeded, from `first` on, and returns the index of the first other request. */
ALWAYS_INLINE int end_run_without_statuses(int first, int count, MPI_Request *handles)
{
    struct registry requests = handle_registries[KIND_REQUEST];
    for (; first < count; handles[first++] = MPI_REQUEST_NULL) {
        uintptr_t bits = HANDLE_BITS(handles[first]);
        if (bits == REQUEST_DONE_HANDLE)
            continue;
        struct request *request = registry_find(&requests, handle_index((uint32_t)bits));
        if (!request || request->object.handle != bits || request->object.holders == 0 ||
            request->class != &transfer_class || request->state != REQUEST_COMPLETE || request->error ||
            !request->comm || ((struct transfer *)request)->data.type || request->comm->scope.object.references == 1)
            break;
        request->object.holders = 0;
        request->comm->scope.object.references--;
        transfer_give_spare((struct transfer *)request);
    }
    return first;
}

static void linger(const struct request *request)
{
    for (int spins = crowding_spins() / 4; spins >= 0 && request->state == REQUEST_ACTIVE && !lock_is_wanted(); spins--)
        progress();
}

ALWAYS_INLINE int end_all(int count, MPI_Request *handles, MPI_Status *statuses, enum manner manner)
{
    int result = MPI_SUCCESS;
    for (int i = 0; i < count; i++) {
        if (manner != PEEKS && !status_is_wanted(statuses) &&
            (i = end_run_without_statuses(i, count, handles)) == count)
            break;
        struct request *request = handle_find(KIND_REQUEST, HANDLE_BITS(handles[i]));
        int error = MPI_SUCCESS;
        /* In a long array, what arrives soon needs no listener. */
        if (request && unlikely(request->state == REQUEST_ACTIVE) && count - i > FEW_REQUESTS && !wait_has_company())
            linger(request);
        if (unlikely(request ? request->state == REQUEST_ACTIVE : handles[i] != MPI_REQUEST_NULL) &&
            (error = await_rest(count, handles, i)))
            return error;
        if (likely(request && request->state == REQUEST_COMPLETE))
            error = end(request, &handles[i], status_at(statuses, i), manner);
        else if (request && request->state == REQUEST_ACTIVE)
            error = fail_as_pending(request);
        else
            status_set_empty(status_at(statuses, i));
        result = note_in_status(result, error, statuses, i);
    }
    return result;
}

static int test_all(int count, MPI_Request *handles, int *flag, MPI_Status *statuses, enum manner manner)
{
    wait_poll_once();
    struct tally tally = take_tally(0, count, handles, NULL, true);
    *flag = !tally.error && tally.active == 0;
    return *flag || first_interrupted(count, handles) < count ? end_all(count, handles, statuses, manner) : tally.error;
}

/* Returns the index of the first complete request from `start` on, or `count`. */
static int next_complete(int count, const MPI_Request *handles, int start)
{
    for (; start < count; start++) {
        const struct request *request = started(handles[start]);
        if (request && request->state == REQUEST_COMPLETE)
            break;
    }
    return start;
}

/* Gives time for one request to complete. In the tally, only whether each count is 0 means anything. */
static struct tally await_one(int count, const MPI_Request *handles, enum manner manner, bool is_array)
{
    struct tally tally = take_tally(0, count, handles, NULL, is_array);
    if (tally.error || tally.active == 0)
        return tally;
    /* Those that are complete already must not starve the rest. */
    if (tally.complete > 0 || manner != WAITS || first_interrupted(count, handles) < count) {
        wait_poll_once();
        return tally;
    }
    struct waiter waiter = {WAITER_INIT, .listener.pending = 1, .handles = handles, .handle_count = count};
    take_tally(0, count, handles, &waiter.listener, is_array);
    wait_for(&waiter);
    stop_listening(count, handles, &waiter.listener);
    return tally;
}

static int complete_any(int count, MPI_Request *handles, int *index, int *flag, MPI_Status *status, enum manner manner)
{
    /* Loops that end one request at a time must not check them all each time. */
    int found = next_complete(count, handles, 0);
    struct tally tally =
        found < count ? (struct tally){.complete = 1} : await_one(count, handles, manner, index != NULL);
    found = found < count ? found : next_complete(count, handles, 0);
    *flag = found < count || tally.active == 0;
    if (index)
        *index = found < count ? found : MPI_UNDEFINED;
    if (found < count)
        return end(started(handles[found]), &handles[found], status, manner);
    if (*flag && !tally.error)
        status_set_empty(status);
    if (tally.error || (found = first_interrupted(count, handles)) == count)
        return tally.error;
    if (index)
        *index = found;
    return fail_as_pending(started(handles[found]));
}

static int complete_some(int count, MPI_Request *handles, int *found, int *indices, MPI_Status *statuses,
                         enum manner manner)
{
    struct tally tally = await_one(count, handles, manner, true);
    int result = MPI_SUCCESS, ended = 0;
    for (int i = 0; !tally.error && (i = next_complete(count, handles, i)) < count; i++, ended++) {
        int error = end(started(handles[i]), &handles[i], status_at(statuses, ended), manner);
        indices[ended] = i;
        result = note_in_status(result, error, statuses, ended);
    }
    int interrupted = tally.error ? count : first_interrupted(count, handles);
    if (interrupted < count) {
        indices[ended] = interrupted;
        result = note_in_status(result, fail_as_pending(started(handles[interrupted])), statuses, ended++);
    }
    *found = tally.active + tally.complete == 0 ? MPI_UNDEFINED : ended;
    return tally.error ? tally.error : result;
}

int ferry_wait(MPI_Request *request, MPI_Status *status)
{
    struct request *found = started(*request);
    if (unlikely(!found))
        return complete_any(1, request, NULL, &(int){0}, status, WAITS);
    if (found->state == REQUEST_ACTIVE && unlikely(!wait_unless_interrupted(found)))
        return fail_as_pending(found);
    return end(found, request, status, WAITS);
}

int ferry_test(MPI_Request *request, int *flag, MPI_Status *status)
{
    return complete_any(1, request, NULL, flag, status, TESTS);
}

int ferry_request_get_status(struct request *request, int *flag, MPI_Status *status)
{
    MPI_Request handle = request ? AS_HANDLE(MPI_Request, request->object.handle) : MPI_REQUEST_NULL;
    return complete_any(1, &handle, NULL, flag, status, PEEKS);
}

int ferry_waitall(int count, MPI_Request array_of_requests[], MPI_Status *array_of_statuses)
{
    return end_all(count, array_of_requests, array_of_statuses, WAITS);
}

int ferry_testall(int count, MPI_Request array_of_requests[], int *flag, MPI_Status *array_of_statuses)
{
    return test_all(count, array_of_requests, flag, array_of_statuses, TESTS);
}

int ferry_request_get_status_all(int count, const MPI_Request array_of_requests[], int *flag,
                                 MPI_Status *array_of_statuses)
{
    return test_all(count, (MPI_Request *)array_of_requests, flag, array_of_statuses, PEEKS);
}

int ferry_waitany(int count, MPI_Request array_of_requests[], int *index, MPI_Status *status)
{
    return complete_any(count, array_of_requests, index, &(int){0}, status, WAITS);
}

int ferry_testany(int count, MPI_Request array_of_requests[], int *index, int *flag, MPI_Status *status)
{
    return complete_any(count, array_of_requests, index, flag, status, TESTS);
}

int ferry_request_get_status_any(int count, const MPI_Request array_of_requests[], int *index, int *flag,
                                 MPI_Status *status)
{
    return complete_any(count, (MPI_Request *)array_of_requests, index, flag, status, PEEKS);
}

int ferry_waitsome(int incount, MPI_Request array_of_requests[], int *outcount, int array_of_indices[],
                   MPI_Status *array_of_statuses)
{
    return complete_some(incount, array_of_requests, outcount, array_of_indices, array_of_statuses, WAITS);
}

int ferry_testsome(int incount, MPI_Request array_of_requests[], int *outcount, int array_of_indices[],
                   MPI_Status *array_of_statuses)
{
    return complete_some(incount, array_of_requests, outcount, array_of_indices, array_of_statuses, TESTS);
}

int ferry_request_get_status_some(int incount, const MPI_Request array_of_requests[], int *outcount,
                                  int array_of_indices[], MPI_Status *array_of_statuses)
{
    return complete_some(incount, (MPI_Request *)array_of_requests, outcount, array_of_indices, array_of_statuses,
                         PEEKS);
}
