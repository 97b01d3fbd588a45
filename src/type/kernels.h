/* The loops of the predefined reductions. */
#pragma once
#include "type/op.h"

typedef void reduce_kernel(const void *left, const void *right, void *result, int64_t count);

/* The best that this processor runs. NULL where an operation has no meaning for an element. */
INTERNAL reduce_kernel *reduce_kernels[ELEMENT_COUNT][OP_REPLACE];

/* MINLOC and MAXLOC on the pairs that have no name, and no kernel. */
void reduce_any_pairs(enum op_code code, const char *left, const char *right, char *result, int64_t count,
                      const struct type *pair);
