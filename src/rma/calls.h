/* The general form of the calls that access a window. */
#pragma once
#include "rma/access.h"
#include "rma/window.h"

struct typed_buffer {
    const void *address;
    int64_t count;
    struct type *type;
};

struct access_call {
    enum action action;
    const struct op *op; /* NULL where there is none */
    struct typed_buffer operand, result;
    int rank;
    int64_t displacement, count;
    struct type *type;
};

/* `request` is NULL if none is wanted. */
int window_access(struct win *win, const struct access_call *call, struct request **request);

int fetch_and_op_slowly(const void *operand, void *result, struct type *type, int rank, int64_t displacement,
                        struct op *op, struct win *win);
int compare_and_swap_slowly(const void *value, const void *expected, void *result, struct type *type, int rank,
                            int64_t displacement, struct win *win);

/* A flush leaves its fence to the next load from a window, since only that could tell. Between a flush and a later
 * store, such as a message, the processor keeps the order unasked or is told to by a cheaper fence. */
INTERNAL bool fence_is_owed;

static inline void fence_defer(void)
{
    atomic_thread_fence(memory_order_acq_rel);
    fence_is_owed = true;
}

static inline void fence_if_owed(void)
{
    if (unlikely(fence_is_owed)) {
        atomic_thread_fence(memory_order_seq_cst);
        fence_is_owed = false;
    }
}
