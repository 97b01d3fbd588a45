/* Reduction operations. */
#pragma once
#include "type/type.h"

enum op_code {
    OP_SUM,
    OP_PROD,
    OP_MIN,
    OP_MAX,
    OP_LAND,
    OP_LOR,
    OP_LXOR,
    OP_BAND,
    OP_BOR,
    OP_BXOR,
    OP_MINLOC,
    OP_MAXLOC,
    OP_REPLACE,
    OP_NO_OP,
    OP_USER,
};

struct op {
    struct object object;
    enum op_code code;
    const char *name;
    bool commutes;
    MPI_User_function *function;
    MPI_User_function_c *large_function;
    void (*stateful_function)(void *in, void *inout, MPI_Count count, MPI_Datatype type, void *state);
    void *state;
};

/* Returns MPI_ERR_OP, explained, unless the operation can reduce the type. A predefined operation takes any type
 * whose `basic` it fits. */
int op_check(const struct op *op, const struct type *type);

/* result = left op right, for `count` elements. `result` may be `right`, or `left` if the operation is
 * predefined, and otherwise overlaps neither. The buffers need no alignment.
 * A user's operation runs without the lock, and so only on an application's thread. */
void op_apply(const struct op *op, const void *left, const void *right, void *result, int64_t count, struct type *type);
