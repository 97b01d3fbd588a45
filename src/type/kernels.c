#include "type/kernels.h"

#define PAIR_OF(value_type, index_type) \
    struct {                            \
        value_type value;               \
        index_type index;               \
    }

/* Integers wrap, which signed arithmetic may not. */
#define INTEGER_OPS(X, name)                \
    X(name, SUM, (uint64_t)a + (uint64_t)b) \
    X(name, PROD, (uint64_t)a *(uint64_t)b) \
    X(name, MIN, a < b ? a : b)             \
    X(name, MAX, a > b ? a : b)             \
    X(name, LAND, (a != 0) & (b != 0))      \
    X(name, LOR, (a != 0) | (b != 0))       \
    X(name, LXOR, (a != 0) ^ (b != 0))      \
    X(name, BAND, a &b)                     \
    X(name, BOR, a | b)                     \
    X(name, BXOR, a ^ b)
#define COMPLEX_OPS(X, name) X(name, SUM, a + b) X(name, PROD, a *b)
#define REAL_OPS(X, name) COMPLEX_OPS(X, name) X(name, MIN, a < b ? a : b) X(name, MAX, a > b ? a : b)
#define PAIR_OPS(X, name)                                                                   \
    X(name, MINLOC, a.value < b.value || (a.value == b.value && a.index < b.index) ? a : b) \
    X(name, MAXLOC, a.value > b.value || (a.value == b.value && a.index < b.index) ? a : b)

#define KERNEL(name, op, expression)                                                                      \
    static void reduce_##name##_##op(const void *left, const void *right, void *result, int64_t count)    \
    {                                                                                                     \
        _Pragma("GCC ivdep") for (int64_t i = 0; i < count; i++)                                          \
        {                                                                                                 \
            element_##name a = ((const element_##name *)left)[i], b = ((const element_##name *)right)[i]; \
            ((element_##name *)result)[i] = (expression);                                                 \
        }                                                                                                 \
    }
#define ELEMENT(name, c_type, family) \
    typedef c_type element_##name;    \
    family##_OPS(KERNEL, name)
#include "type/elements.def"

#define ENTRY(name, op, expression) [OP_##op] = reduce_##name##_##op,
#define ELEMENT(name, c_type, family) [ELEMENT_##name] = {family##_OPS(ENTRY, name)},
reduce_kernel *const reduce_kernels[ELEMENT_COUNT][OP_REPLACE] = {
#include "type/elements.def"
};
