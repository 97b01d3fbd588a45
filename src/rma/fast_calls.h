/* The calls that are compiled into their entry points. Each does the common case, in mapped memory or in one slot of a
 * ring, and leaves all else, errors included, to its general form. */
#pragma once
#include "generated/rma.h"
#include "rma/calls.h"
#include "rma/guard.h"
#include "rma/passive.h"
#include "rma/waiting.h"
#include "rma/word.h"

/* Returns NULL unless the bytes are in bounds and open to access. */
ALWAYS_INLINE struct target *locate(struct win *win, int rank, int64_t displacement, int64_t bytes, int64_t *offset)
{
    if (unlikely(!window_has_rank(win, rank)))
        return NULL;
    struct target *target = &win->targets[rank];
    if (unlikely(!target_is_open(win, target)))
        return NULL;
    if (unlikely(__builtin_mul_overflow(displacement, target->disp_unit, offset)))
        return NULL;
    if (unlikely((*offset | (target->size - bytes)) < 0 || *offset > target->size - bytes))
        return NULL;
    win->was_accessed = true;
    return target;
}

ALWAYS_INLINE bool is_plain_copy(int64_t count, const struct type *type, int64_t other_count, const struct type *other)
{
    return type == other && count == other_count && type->is_dense && type->true_lb == 0;
}

ALWAYS_INLINE int ferry_put(const void *origin_addr, int64_t origin_count, struct type *origin_datatype,
                            int target_rank, int64_t target_disp, int64_t target_count, struct type *target_datatype,
                            struct win *win)
{
    int64_t bytes = origin_count * origin_datatype->size, offset;
    const struct target *target;
    if (likely(is_plain_copy(origin_count, origin_datatype, target_count, target_datatype)) &&
        likely(target = locate(win, target_rank, target_disp, bytes, &offset))) {
        if (likely(target->mapped)) {
            copy_bytes(target->mapped + offset, origin_addr, bytes);
            return MPI_SUCCESS;
        }
        if (origin_issue_small(target, verb_of(ACTION_PUT, OP_REPLACE, type_byte), offset, bytes, origin_addr, NULL))
            return MPI_SUCCESS;
    }
    return ferry_rput(origin_addr, origin_count, origin_datatype, target_rank, target_disp, target_count,
                      target_datatype, win, NULL);
}

ALWAYS_INLINE int ferry_get(void *origin_addr, int64_t origin_count, struct type *origin_datatype, int target_rank,
                            int64_t target_disp, int64_t target_count, struct type *target_datatype, struct win *win)
{
    int64_t bytes = origin_count * origin_datatype->size, offset;
    const struct target *target;
    if (likely(is_plain_copy(origin_count, origin_datatype, target_count, target_datatype)) &&
        likely(target = locate(win, target_rank, target_disp, bytes, &offset))) {
        if (likely(target->mapped)) {
            fence_if_owed();
            copy_bytes(origin_addr, target->mapped + offset, bytes);
            return MPI_SUCCESS;
        }
        if (origin_issue_small(target, verb_of(ACTION_GET, OP_REPLACE, type_byte), offset, bytes, NULL, origin_addr))
            return MPI_SUCCESS;
    }
    return ferry_rget(origin_addr, origin_count, origin_datatype, target_rank, target_disp, target_count,
                      target_datatype, win, NULL);
}

ALWAYS_INLINE bool update_mapped_word(struct win *win, int rank, char *word, enum op_code code, const void *operand,
                                      void *result, int64_t size)
{
    struct control *control = win->targets[rank].control;
    if (unlikely(!guard_take_if_free(win, control)))
        return false;
    uint64_t old = word_update(word, code, operand, size);
    guard_release(control);
    if (result)
        store_word(result, old, size);
    return true;
}

/* Returns false, having done nothing, where the general form is needed. `result` may be NULL. */
ALWAYS_INLINE bool update_word(const void *operand, void *result, const struct type *type, int rank,
                               int64_t displacement, enum op_code code, struct win *win)
{
    int64_t size = type->size, offset;
    if (unlikely(code == OP_NO_OP ? !result : !operand || !is_word_op(code)) || unlikely(!is_word(type)))
        return false;
    const struct target *target = locate(win, rank, displacement, size, &offset);
    if (unlikely(!target))
        return false;
    if (unlikely(!target->mapped)) {
        union verb verb = code == OP_NO_OP ? verb_of(ACTION_ATOMIC_GET, OP_REPLACE, type)
                                           : verb_of(result ? ACTION_GET_ACCUMULATE : ACTION_ACCUMULATE, code, type);
        return origin_issue_small(target, verb, offset, size, operand, result);
    }
    return update_mapped_word(win, rank, target->mapped + offset, code, operand, result, size);
}

ALWAYS_INLINE int ferry_fetch_and_op(const void *origin_addr, void *result_addr, struct type *datatype, int target_rank,
                                     int64_t target_disp, struct op *op, struct win *win)
{
    if (likely(result_addr && update_word(origin_addr, result_addr, datatype, target_rank, target_disp, op->code, win)))
        return MPI_SUCCESS;
    return fetch_and_op_slowly(origin_addr, result_addr, datatype, target_rank, target_disp, op, win);
}

/* Returns false, having done nothing, for all but a reduction of aligned elements in mapped memory. */
ALWAYS_INLINE bool reduce_array(const void *operand, int64_t count, struct type *type, int rank, int64_t displacement,
                                const struct op *op, struct win *win)
{
    int64_t offset;
    const struct target *target = locate(win, rank, displacement, count * type->size, &offset);
    if (!target || !target->mapped || op->code >= OP_REPLACE || type->basic != type)
        return false;
    char *values = target->mapped + offset;
    if ((((uintptr_t)values | (uintptr_t)operand) & (type->alignment - 1)) || op_check(op, type) ||
        !guard_take_if_free(win, target->control))
        return false;
    op_apply(op, operand, values, values, count, type);
    guard_release(target->control);
    return true;
}

ALWAYS_INLINE int ferry_accumulate(const void *origin_addr, int64_t origin_count, struct type *origin_datatype,
                                   int target_rank, int64_t target_disp, int64_t target_count,
                                   struct type *target_datatype, struct op *op, struct win *win)
{
    if (is_plain_copy(origin_count, origin_datatype, target_count, target_datatype) &&
        (target_count == 1 && is_word(target_datatype) && is_word_op(op->code)
             ? update_word(origin_addr, NULL, target_datatype, target_rank, target_disp, op->code, win)
             : reduce_array(origin_addr, target_count, target_datatype, target_rank, target_disp, op, win)))
        return MPI_SUCCESS;
    return ferry_raccumulate(origin_addr, origin_count, origin_datatype, target_rank, target_disp, target_count,
                             target_datatype, op, win, NULL);
}

ALWAYS_INLINE bool swap_word(const void *value, const void *expected, void *result, const struct type *type, int rank,
                             int64_t displacement, struct win *win)
{
    int64_t size = type->size, offset;
    const struct target *target;
    if (unlikely(!value || !expected || !result || !is_word(type) ||
                 !(target = locate(win, rank, displacement, size, &offset))))
        return false;
    if (unlikely(!target->mapped)) {
        char both[2 * sizeof(uint64_t)];
        store_word(both, load_word(value, size), size);
        store_word(both + size, load_word(expected, size), size);
        return origin_issue_small(target, verb_of(ACTION_COMPARE_AND_SWAP, OP_REPLACE, type), offset, size, both,
                                  result);
    }
    if (unlikely(!guard_take_if_free(win, target->control)))
        return false;
    uint64_t old = word_swap_if(target->mapped + offset, value, expected, size);
    guard_release(target->control);
    store_word(result, old, size);
    return true;
}

ALWAYS_INLINE int ferry_compare_and_swap(const void *origin_addr, const void *compare_addr, void *result_addr,
                                         struct type *datatype, int target_rank, int64_t target_disp, struct win *win)
{
    if (likely(swap_word(origin_addr, compare_addr, result_addr, datatype, target_rank, target_disp, win)))
        return MPI_SUCCESS;
    return compare_and_swap_slowly(origin_addr, compare_addr, result_addr, datatype, target_rank, target_disp, win);
}

/* Where every rank maps all of the window, each access was complete when it returned. */
ALWAYS_INLINE bool flush_is_idle(const struct win *win, int rank)
{
    return likely(win->is_all_mapped) && likely(window_has_rank(win, rank)) && likely(rank_is_locked(win, rank));
}

ALWAYS_INLINE int flush(struct win *win, int rank, enum completion completion)
{
    if (!flush_is_idle(win, rank))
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
