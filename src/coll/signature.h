/* The tag of a collective's messages. Its low bits count the communicator's collectives, and the rest say what this
 * rank takes the call to be. Messages from a rank that disagrees thus match nothing, and checking costs nothing until
 * a collective is stuck. */
#pragma once
#include "base/compiler.h"

enum coll_kind {
    COLL_BARRIER,
    COLL_BCAST,
    COLL_GATHER,
    COLL_SCATTER,
    COLL_ALLGATHER,
    COLL_ALLTOALL,
    COLL_REDUCE,
    COLL_ALLREDUCE,
    COLL_REDUCE_SCATTER,
    COLL_SCAN,
    COLL_EXSCAN,
    /* In those from here on, a rank may send less than the other expects, as in point-to-point. */
    COLL_GATHERV,
    COLL_SCATTERV,
    COLL_ALLGATHERV,
    COLL_ALLTOALLV,
    COLL_NEIGHBOR,
};

enum {
    TAG_NUMBER = (1 << 18) - 1,
    TAG_KIND_SHIFT = 18,
    TAG_KIND = 15 << TAG_KIND_SHIFT,
    TAG_OP_SHIFT = 22,
    TAG_OP = 15 << TAG_OP_SHIFT,
    TAG_ROOT_SHIFT = 26,
    TAG_ROOT = 7 << TAG_ROOT_SHIFT,
    TAG_ALGORITHM_SHIFT = 29,
    TAG_ALGORITHM = 3 << TAG_ALGORITHM_SHIFT,
};

static inline int signed_tag(uint32_t number, enum coll_kind kind, int op_code, int root)
{
    return (int)(number & TAG_NUMBER) | (int)kind << TAG_KIND_SHIFT | op_code << TAG_OP_SHIFT |
           (root & TAG_ROOT >> TAG_ROOT_SHIFT) << TAG_ROOT_SHIFT;
}

/* A persistent collective outlives many others, so its tag is all number, and negative. It is never MPI_ANY_TAG. */
static inline int persistent_tag(uint32_t number)
{
    return INT32_MIN + (int)(number % (1U << 30));
}
