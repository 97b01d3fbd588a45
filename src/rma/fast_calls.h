/* The calls that are compiled into their entry points. Each does the common case in mapped memory, and leaves all else,
 * errors included, to its general form. */
#pragma once
#include "generated/rma.h"
#include "rma/calls.h"
#include "rma/guard.h"
#include "rma/passive.h"
#include "rma/waiting.h"

/* Returns NULL unless the bytes are mapped, in bounds and open to access. */
ALWAYS_INLINE char *mapped_address(struct win *win, int rank, int64_t displacement, int64_t bytes)
{
    if (unlikely(!window_has_rank(win, rank)))
        return NULL;
    const struct target *target = &win->targets[rank];
    int64_t offset;
    if (unlikely(!target->mapped || !target_is_open(win, target) ||
                 __builtin_mul_overflow(displacement, target->disp_unit, &offset) || offset < 0 ||
                 offset > target->size - bytes))
        return NULL;
    win->was_accessed = true;
    return target->mapped + offset;
}

ALWAYS_INLINE bool is_plain_copy(int64_t count, const struct type *type, int64_t other_count, const struct type *other)
{
    return type == other && count == other_count && type->is_dense && type->true_lb == 0;
}

ALWAYS_INLINE int ferry_put(const void *origin_addr, int64_t origin_count, struct type *origin_datatype,
                            int target_rank, int64_t target_disp, int64_t target_count, struct type *target_datatype,
                            struct win *win)
{
    int64_t bytes = origin_count * origin_datatype->size;
    char *place = mapped_address(win, target_rank, target_disp, bytes);
    if (unlikely(!place || !is_plain_copy(origin_count, origin_datatype, target_count, target_datatype)))
        return ferry_rput(origin_addr, origin_count, origin_datatype, target_rank, target_disp, target_count,
                          target_datatype, win, NULL);
    copy_bytes(place, origin_addr, bytes);
    return MPI_SUCCESS;
}

ALWAYS_INLINE int ferry_get(void *origin_addr, int64_t origin_count, struct type *origin_datatype, int target_rank,
                            int64_t target_disp, int64_t target_count, struct type *target_datatype, struct win *win)
{
    int64_t bytes = origin_count * origin_datatype->size;
    const char *place = mapped_address(win, target_rank, target_disp, bytes);
    if (unlikely(!place || !is_plain_copy(origin_count, origin_datatype, target_count, target_datatype)))
        return ferry_rget(origin_addr, origin_count, origin_datatype, target_rank, target_disp, target_count,
                          target_datatype, win, NULL);
    fence_if_owed();
    copy_bytes(origin_addr, place, bytes);
    return MPI_SUCCESS;
}

/* Takes the guard for a predefined integer of 4 or 8 bytes. Returns NULL, and takes nothing, for all else. */
ALWAYS_INLINE char *guarded_word(struct win *win, int rank, int64_t displacement, const struct type *type)
{
    if (unlikely(!is_integer(type) || type->basic != type || (type->size != 8 && type->size != 4)))
        return NULL;
    char *word = mapped_address(win, rank, displacement, type->size);
    return likely(word && guard_take_if_free(win, win->targets[rank].control)) ? word : NULL;
}

ALWAYS_INLINE uint64_t load_word(const void *place, int64_t size)
{
    uint64_t wide;
    uint32_t narrow;
    return size == 8 ? (memcpy(&wide, place, 8), wide) : (memcpy(&narrow, place, 4), narrow);
}

ALWAYS_INLINE void store_word(void *place, uint64_t value, int64_t size)
{
    if (size == 8)
        memcpy(place, &value, 8);
    else
        memcpy(place, &(uint32_t){value}, 4);
}

/* Returns false, having done nothing, where the general form is needed. `result` may be NULL. */
ALWAYS_INLINE bool update_word(const void *operand, void *result, const struct type *type, int rank,
                               int64_t displacement, enum op_code code, struct win *win)
{
    if (unlikely(code == OP_NO_OP ? !result : !operand || (code != OP_SUM && code != OP_REPLACE)))
        return false;
    int64_t size = type->size;
    char *word = guarded_word(win, rank, displacement, type);
    if (unlikely(!word))
        return false;
    struct control *control = win->targets[rank].control;
    uint64_t old = load_word(word, size);
    if (code != OP_NO_OP)
        store_word(word, load_word(operand, size) + (code == OP_SUM ? old : 0), size);
    guard_release(control);
    if (result)
        store_word(result, old, size);
    return true;
}

ALWAYS_INLINE int ferry_fetch_and_op(const void *origin_addr, void *result_addr, struct type *datatype, int target_rank,
                                     int64_t target_disp, struct op *op, struct win *win)
{
    if (likely(result_addr && update_word(origin_addr, result_addr, datatype, target_rank, target_disp, op->code, win)))
        return MPI_SUCCESS;
    return fetch_and_op_slowly(origin_addr, result_addr, datatype, target_rank, target_disp, op, win);
}

ALWAYS_INLINE int ferry_accumulate(const void *origin_addr, int64_t origin_count, struct type *origin_datatype,
                                   int target_rank, int64_t target_disp, int64_t target_count,
                                   struct type *target_datatype, struct op *op, struct win *win)
{
    if (origin_count == 1 && target_count == 1 && origin_datatype == target_datatype &&
        update_word(origin_addr, NULL, target_datatype, target_rank, target_disp, op->code, win))
        return MPI_SUCCESS;
    return ferry_raccumulate(origin_addr, origin_count, origin_datatype, target_rank, target_disp, target_count,
                             target_datatype, op, win, NULL);
}

ALWAYS_INLINE int ferry_compare_and_swap(const void *origin_addr, const void *compare_addr, void *result_addr,
                                         struct type *datatype, int target_rank, int64_t target_disp, struct win *win)
{
    int64_t size = datatype->size;
    char *word =
        origin_addr && compare_addr && result_addr ? guarded_word(win, target_rank, target_disp, datatype) : NULL;
    if (unlikely(!word))
        return compare_and_swap_slowly(origin_addr, compare_addr, result_addr, datatype, target_rank, target_disp, win);
    uint64_t old = load_word(word, size);
    if (old == load_word(compare_addr, size))
        store_word(word, load_word(origin_addr, size), size);
    guard_release(win->targets[target_rank].control);
    store_word(result_addr, old, size);
    return MPI_SUCCESS;
}

/* Where every rank maps all of the window, each access was complete when it returned. */
ALWAYS_INLINE int flush(struct win *win, int rank, enum completion completion)
{
    if (unlikely(!win->is_all_mapped || !window_has_rank(win, rank) || !target_is_locked(win, &win->targets[rank])))
        return passive_flush(win, rank, completion);
    fence_defer();
    window_poll_now_and_then(win);
    return MPI_SUCCESS;
}

ALWAYS_INLINE int ferry_win_flush(int rank, struct win *win)
{
    return flush(win, rank, COMPLETE_AT_TARGET);
}

ALWAYS_INLINE int ferry_win_flush_local(int rank, struct win *win)
{
    return flush(win, rank, COMPLETE_AT_ORIGIN);
}
