/* Each loop is written once, and compiled for each instruction set that can speed it up. */
#include "type/kernels.h"

#include "type/floats.h"
#include "type/shape.h"

#define PAIR_OF(value_type, index_type) \
    struct {                            \
        value_type value;               \
        index_type index;               \
    }

#define ELEMENT(name, c_type, ...) typedef c_type element_##name;
#include "type/elements.def"

/* Buffers may be unaligned. */
#define LOAD(variable, array, offset) memcpy(&(variable), (const char *)(array) + (offset), sizeof(variable))
#define STORE(variable, array, offset) memcpy((char *)(array) + (offset), &(variable), sizeof(variable))

/* A body reduces the element at index `i`. */
#define SCALAR_BODY(type, expression) \
    type a, b;                        \
    LOAD(a, left, i * sizeof a);      \
    LOAD(b, right, i * sizeof b);     \
    type c = (type)(expression);      \
    STORE(c, result, i * sizeof c)

#define COMPLEX_BODY(type, real, imaginary)  \
    type a, ai, b, bi;                       \
    LOAD(a, left, 2 * i * sizeof a);         \
    LOAD(ai, left, (2 * i + 1) * sizeof a);  \
    LOAD(b, right, 2 * i * sizeof a);        \
    LOAD(bi, right, (2 * i + 1) * sizeof a); \
    type c = (real), ci = (imaginary);       \
    STORE(c, result, 2 * i * sizeof a);      \
    STORE(ci, result, (2 * i + 1) * sizeof a)

/* Member by member, since the padding is not the library's to touch. */
#define PAIR_BODY(type, beats)                                                               \
    type a, b;                                                                               \
    LOAD(a.value, left, i * sizeof a);                                                       \
    LOAD(a.index, left, i * sizeof a + offsetof(type, index));                               \
    LOAD(b.value, right, i * sizeof a);                                                      \
    LOAD(b.index, right, i * sizeof a + offsetof(type, index));                              \
    bool left_wins = (a.value beats b.value) | ((a.value == b.value) & (a.index < b.index)); \
    b.value = left_wins ? a.value : b.value;                                                 \
    b.index = left_wins ? a.index : b.index;                                                 \
    STORE(b.value, result, i * sizeof a);                                                    \
    STORE(b.index, result, i * sizeof a + offsetof(type, index))

/* X(instruction set, element, operation, body, arguments of the body...) */
#define SIGNED_OPS(X, set, name) \
    X(set, name, MIN, SCALAR_BODY, a < b ? a : b) X(set, name, MAX, SCALAR_BODY, a > b ? a : b)
/* 1U keeps a product of two narrow operands from being promoted to int, which may not wrap. */
#define UNSIGNED_OPS(X, set, name)                       \
    SIGNED_OPS(X, set, name)                             \
    X(set, name, SUM, SCALAR_BODY, a + b)                \
    X(set, name, PROD, SCALAR_BODY, 1U * a * b)          \
    X(set, name, LAND, SCALAR_BODY, (a != 0) & (b != 0)) \
    X(set, name, LOR, SCALAR_BODY, (a != 0) | (b != 0))  \
    X(set, name, LXOR, SCALAR_BODY, (a != 0) ^ (b != 0)) \
    X(set, name, BAND, SCALAR_BODY, (a & b))             \
    X(set, name, BOR, SCALAR_BODY, a | b)                \
    X(set, name, BXOR, SCALAR_BODY, a ^ b)
#define REAL_OPS(X, set, name) \
    SIGNED_OPS(X, set, name) X(set, name, SUM, SCALAR_BODY, a + b) X(set, name, PROD, SCALAR_BODY, (a * b))
#define COMPLEX_OPS(X, set, name)                   \
    X(set, name, SUM, COMPLEX_BODY, a + b, ai + bi) \
    X(set, name, PROD, COMPLEX_BODY, (a * b) - (ai * bi), (a * bi) + (ai * b))
#define PAIR_OPS(X, set, name) X(set, name, MINLOC, PAIR_BODY, <) X(set, name, MAXLOC, PAIR_BODY, >)

#define TARGET_baseline
#define TARGET_avx2 __attribute__((target("avx2")))
#define TARGET_avx512 __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl")))

#define KERNEL(set, name, op, body, ...)                                                                           \
    TARGET_##set static void set##_##name##_##op(const void *left, const void *right, void *result, int64_t count) \
    {                                                                                                              \
        _Pragma("GCC ivdep") for (int64_t i = 0; i < count; i++)                                                   \
        {                                                                                                          \
            body(element_##name, __VA_ARGS__);                                                                     \
        }                                                                                                          \
    }

#define baseline_SETS(ops, X, name) ops(X, baseline, name)
#ifdef __x86_64__
#define avx2_SETS(ops, X, name) baseline_SETS(ops, X, name) ops(X, avx2, name)
#define avx512_SETS(ops, X, name) avx2_SETS(ops, X, name) ops(X, avx512, name)
#else
#define avx2_SETS baseline_SETS
#define avx512_SETS baseline_SETS
#endif

#define ELEMENT(name, c_type, family, widest) widest##_SETS(family##_OPS, KERNEL, name)
#include "type/elements.def"

reduce_kernel *reduce_kernels[ELEMENT_COUNT][OP_REPLACE];

enum instruction_set { SET_baseline, SET_avx2, SET_avx512 };

static enum instruction_set best_set(void)
{
#ifdef __x86_64__
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return SET_avx512;
    if (__builtin_cpu_supports("avx2"))
        return SET_avx2;
#endif
    return SET_baseline;
}

AT_LOAD void choose_kernels(void)
{
    enum instruction_set best = best_set();
#define CHOOSE(set, name, op, ...) \
    if (SET_##set <= best)         \
        reduce_kernels[ELEMENT_##name][OP_##op] = set##_##name##_##op;
#define ELEMENT(name, c_type, family, widest) widest##_SETS(family##_OPS, CHOOSE, name)
#include "type/elements.def"
    /* Apart from comparing, a signed integer wraps to the same bits as an unsigned one. */
    for (int element = ELEMENT_I8; element <= ELEMENT_I128; element++)
        for (int code = 0; code < OP_REPLACE; code++)
            if (!reduce_kernels[element][code])
                reduce_kernels[element][code] = reduce_kernels[element - ELEMENT_I8 + ELEMENT_U8][code];
}

enum order { BELOW, SAME, ABOVE, UNORDERED };

static enum order compare(enum element element, const char *left, const char *right)
{
#define COMPARE_REAL(name)                                                \
    case ELEMENT_##name: {                                                \
        element_##name a, b;                                              \
        LOAD(a, left, 0);                                                 \
        LOAD(b, right, 0);                                                \
        return a < b ? BELOW : a > b ? ABOVE : a == b ? SAME : UNORDERED; \
    }
#define COMPARE_SIGNED COMPARE_REAL
#define COMPARE_UNSIGNED COMPARE_REAL
#define COMPARE_COMPLEX(name)
#define COMPARE_PAIR(name)
#define ELEMENT(name, c_type, family, widest) COMPARE_##family(name)
    switch (element) {
#include "type/elements.def"
    default:
        return UNORDERED;
    }
}

void reduce_any_pairs(enum op_code code, const char *left, const char *right, char *result, int64_t count,
                      const struct type *pair)
{
    const struct type *value = pair->shape.children[0], *index = pair->shape.children[1];
    int64_t index_offset = shape_displacement(&pair->shape, 1);
    for (int64_t at = 0; at < count * pair->extent; at += pair->extent) {
        int64_t index_at = at + index_offset;
        enum order order = compare(value->element, left + at, right + at);
        bool left_wins = order == SAME ? compare(index->element, left + index_at, right + index_at) == BELOW
                                       : order == (code == OP_MINLOC ? BELOW : ABOVE);
        const char *winner = left_wins ? left : right;
        memmove(result + at, winner + at, value->size);
        memmove(result + index_at, winner + index_at, index->size);
    }
}
