/* The loops of the predefined reductions. */
#pragma once
#include "type/op.h"

typedef void reduce_kernel(const void *left, const void *right, void *result, int64_t count);

/* NULL where an operation has no meaning for an element. */
INTERNAL reduce_kernel *const reduce_kernels[ELEMENT_COUNT][OP_REPLACE];
