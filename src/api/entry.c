#include "api/entry.h"

#include <stdio.h>

int call_leave_metered(int result)
{
    meter.on_call_end();
    lock_release();
    return result;
}

int call_fail(struct scope *scope, int error)
{
    return call_leave(error_raise(scope, error));
}

int64_t largest_count(struct counts counts, int64_t length)
{
    int64_t largest = 0;
    for (int64_t i = 0; i < length; i++)
        largest = max64(largest, counts_at(counts, i));
    return largest;
}

int64_t first_negative(struct counts counts, int64_t length)
{
    for (int64_t i = 0; i < length; i++)
        if (counts_at(counts, i) < 0)
            return i;
    return -1;
}

int64_t first_unusable_type(struct counts counts, const MPI_Datatype *types, int64_t length)
{
    for (int64_t i = 0; i < length; i++) {
        const struct type *type = type_from_handle(types[i]);
        if (counts_at(counts, i) > 0 && !(type && type->committed))
            return i;
    }
    return -1;
}

int bad_buffer(const char *name, const void *buffer, int64_t count, const struct type *type)
{
    int64_t bytes;
    if (__builtin_mul_overflow(count, type->size, &bytes))
        return fail(MPI_ERR_COUNT, "%s would hold %" PRId64 " elements of %" PRId64 " bytes, which overflows", name,
                    count, type->size);
    if (buffer)
        return fail(MPI_ERR_BUFFER, "%s is MPI_IN_PLACE, which is not allowed here", name);
    return fail(MPI_ERR_BUFFER, "%s is NULL, but must hold %" PRId64 " bytes", name, bytes);
}

int bad_comm_sort(const char *name, const struct comm *comm)
{
    const char *sorts[] = {"an intracommunicator", "an intercommunicator"};
    return fail(MPI_ERR_COMM, "%s is %s, but must be %s", name, sorts[comm_is_inter(comm)],
                sorts[!comm_is_inter(comm)]);
}

int bad_counts(const char *name, struct counts counts, int64_t length)
{
    int64_t index = first_negative(counts, length);
    return fail(MPI_ERR_COUNT, "%s[%" PRId64 "] is %" PRId64 ", which is negative", name, index,
                counts_at(counts, index));
}

int bad_extension(void)
{
    return fail(MPI_ERR_UNSUPPORTED_OPERATION, "this is an extension of MPICH's that Ferry does not have");
}

int bad_handle(enum kind kind, const char *name, uintptr_t handle)
{
#define KIND(suffix, null, error, noun) [KIND_##suffix] = { HANDLE_BITS(null), #null, error, noun }
    const struct {
        uintptr_t null;
        const char *null_name;
        int error;
        const char *noun;
    } kinds[KIND_COUNT] = {
        KIND(COMM, MPI_COMM_NULL, MPI_ERR_COMM, "communicator"),
        KIND(ERRHANDLER, MPI_ERRHANDLER_NULL, MPI_ERR_ERRHANDLER, "error handler"),
        KIND(FILE, MPI_FILE_NULL, MPI_ERR_FILE, "file"),
        KIND(GROUP, MPI_GROUP_NULL, MPI_ERR_GROUP, "group"),
        KIND(INFO, MPI_INFO_NULL, MPI_ERR_INFO, "info object"),
        KIND(MESSAGE, MPI_MESSAGE_NULL, MPI_ERR_REQUEST, "message"),
        KIND(OP, MPI_OP_NULL, MPI_ERR_OP, "operation"),
        KIND(REQUEST, MPI_REQUEST_NULL, MPI_ERR_REQUEST, "request"),
        KIND(SESSION, MPI_SESSION_NULL, MPI_ERR_SESSION, "session"),
        KIND(TYPE, MPI_DATATYPE_NULL, MPI_ERR_TYPE, "datatype"),
        KIND(WIN, MPI_WIN_NULL, MPI_ERR_WIN, "window"),
    };
    if (handle == kinds[kind].null)
        return fail(kinds[kind].error, "%s is %s", name, kinds[kind].null_name);
    if (kind == KIND_COMM && (handle == HANDLE_BITS(MPI_COMM_WORLD) || handle == HANDLE_BITS(MPI_COMM_SELF)))
        return fail(MPI_ERR_COMM, "%s is %s, which exists only between MPI_Init and MPI_Finalize", name,
                    handle == HANDLE_BITS(MPI_COMM_WORLD) ? "MPI_COMM_WORLD" : "MPI_COMM_SELF");
    return fail(kinds[kind].error, "%s is %#" PRIxPTR ", which is no %s, or one that was freed", name, handle,
                kinds[kind].noun);
}

int bad_negative(int error, const char *name, int64_t value)
{
    return fail(error, "%s is %" PRId64 ", which is negative", name, value);
}

int bad_pointer(const char *name)
{
    return fail(MPI_ERR_ARG, "%s is NULL", name);
}

int bad_rank(int error, const char *name, int rank, const struct comm *comm)
{
    return fail(error, "%s is %d, but %s has %sranks 0 to %d", name, rank, comm_label(comm),
                comm_is_inter(comm) ? "remote " : "", comm->remote->size - 1);
}

int bad_tag(const char *name, int tag)
{
    return fail(MPI_ERR_TAG, "%s is %d, but tags run from 0 to %d", name, tag, INT_MAX);
}

int bad_topology(const char *name)
{
    return fail(MPI_ERR_TOPOLOGY, "%s has no topology", name);
}

int bad_types(const char *name, struct counts counts, const MPI_Datatype *types, int64_t length)
{
    int64_t index = first_unusable_type(counts, types, length);
    char element[64];
    snprintf(element, sizeof element, "%s[%" PRId64 "]", name, index);
    return type_from_handle(types[index]) ? bad_uncommitted(element)
                                          : bad_handle(KIND_TYPE, element, HANDLE_BITS(types[index]));
}

int bad_uncommitted(const char *name)
{
    return fail(MPI_ERR_TYPE, "%s is not committed; call MPI_Type_commit first", name);
}
