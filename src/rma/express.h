/* The commonest cases of the commonest calls (api/README.md): a few bytes of mapped memory. */
#pragma once
#include "rma/fast_calls.h"
#include "type/plain.h"

ALWAYS_INLINE struct win *find_window(MPI_Win handle)
{
    static void *last_window;
    return predicted(handle_find(KIND_WIN, HANDLE_BITS(handle)), &last_window);
}

/* Returns NULL unless the handle is valid, and the bytes are mapped, in bounds and open to access. */
ALWAYS_INLINE char *locate_mapped(struct win *win, int rank, int64_t displacement, int64_t bytes)
{
    int64_t offset;
    const struct target *target = likely(win) ? locate(win, rank, displacement, bytes, &offset) : NULL;
    return likely(target) && likely(target->mapped) ? target->mapped + offset : NULL;
}

/* Returns NULL unless the access is a plain copy of `*bytes`. */
ALWAYS_INLINE char *locate_small(const void *buffer, int count, MPI_Datatype datatype, int rank, MPI_Aint displacement,
                                 int target_count, MPI_Datatype target_datatype, MPI_Win handle, int64_t *bytes)
{
    *bytes = (int64_t)count * plain_type_of(datatype).size;
    if (unlikely(count != target_count) || unlikely(datatype != target_datatype) ||
        !is_small_buffer(buffer, *bytes, LONGEST_INLINE_COPY))
        return NULL;
    return locate_mapped(find_window(handle), rank, displacement, *bytes);
}

ALWAYS_INLINE bool express_put(const void *buffer, int count, MPI_Datatype datatype, int rank, MPI_Aint displacement,
                               int target_count, MPI_Datatype target_datatype, MPI_Win handle)
{
    int64_t bytes;
    char *place =
        locate_small(buffer, count, datatype, rank, displacement, target_count, target_datatype, handle, &bytes);
    if (likely(place))
        copy_bytes(place, buffer, bytes);
    return place;
}

ALWAYS_INLINE bool express_get(void *buffer, int count, MPI_Datatype datatype, int rank, MPI_Aint displacement,
                               int target_count, MPI_Datatype target_datatype, MPI_Win handle)
{
    int64_t bytes;
    char *place =
        locate_small(buffer, count, datatype, rank, displacement, target_count, target_datatype, handle, &bytes);
    if (unlikely(!place))
        return false;
    fence_if_owed();
    copy_bytes(buffer, place, bytes);
    return true;
}

ALWAYS_INLINE bool express_fetch_and_op(const void *operand, void *result, MPI_Datatype datatype, int rank,
                                        MPI_Aint displacement, MPI_Op op, MPI_Win handle)
{
    struct plain_type type = plain_type_of(datatype);
    if (unlikely(op != MPI_SUM) || unlikely(!type.is_integer) || unlikely(!is_word_size(type.size)) ||
        unlikely(!operand) || unlikely(!result))
        return false;
    struct win *win = find_window(handle);
    char *word = locate_mapped(win, rank, displacement, type.size);
    return likely(word) && update_mapped_word(win, rank, word, OP_SUM, operand, result, type.size);
}

ALWAYS_INLINE bool express_win_flush(int rank, MPI_Win handle)
{
    struct win *win = find_window(handle);
    if (unlikely(!win) || !flush_is_idle(win, rank) || unlikely(win->calls_to_poll <= 1))
        return false;
    win->calls_to_poll--;
    fence_defer();
    return true;
}
