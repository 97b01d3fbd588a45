/* Every predefined operation on every class of type, at odd lengths and addresses. */
// run: 0
// run: 0 mpich
#include "../../src/type/floats.h"
#include "check.h"

#include <complex.h>

enum { COUNT = 131 };
static uint64_t seed = 3;

/* Reduces copies at odd addresses, and leaves the result in `right`. */
static void reduce(const void *left, void *right, size_t bytes, int count, MPI_Datatype type, MPI_Op op)
{
    char *in = malloc(bytes + 1), *inout = malloc(bytes + 3);
    MPI_Reduce_local(memcpy(in + 1, left, bytes), memcpy(inout + 3, right, bytes), count, type, op);
    memcpy(right, inout + 3, bytes);
    free(in);
    free(inout);
}

#define CHECK_OP(c_type, type, draw, op, expression)        \
    do {                                                    \
        c_type left[COUNT], right[COUNT], result[COUNT];    \
        for (int i = 0; i < COUNT; i++) {                   \
            left[i] = (c_type)(draw);                       \
            right[i] = result[i] = (c_type)(draw);          \
        }                                                   \
        reduce(left, result, sizeof left, COUNT, type, op); \
        for (int i = 0; i < COUNT; i++) {                   \
            c_type a = left[i], b = right[i];               \
            CHECK(result[i] == (c_type)(expression));       \
        }                                                   \
    } while (0)

typedef unsigned __int128 wide;

static wide any_bits(void)
{
    return random_below(&seed, 4) ? (wide)random_below(&seed, UINT64_MAX) << 64 | random_below(&seed, UINT64_MAX) : 0;
}

static int small(void)
{
    return (int)random_below(&seed, 9) - 4;
}

#define CHECK_ORDER(c_type, type, draw)                   \
    CHECK_OP(c_type, type, draw, MPI_MIN, a < b ? a : b); \
    CHECK_OP(c_type, type, draw, MPI_MAX, a > b ? a : b)
#define CHECK_INTEGER(c_type, type)                                 \
    CHECK_ORDER(c_type, type, any_bits());                          \
    CHECK_OP(c_type, type, any_bits(), MPI_SUM, (wide)a + (wide)b); \
    CHECK_OP(c_type, type, any_bits(), MPI_PROD, (wide)a *(wide)b); \
    CHECK_OP(c_type, type, any_bits(), MPI_LAND, (a && b));         \
    CHECK_OP(c_type, type, any_bits(), MPI_LOR, a || b);            \
    CHECK_OP(c_type, type, any_bits(), MPI_LXOR, !a != !b);         \
    CHECK_OP(c_type, type, any_bits(), MPI_BAND, (a & b));          \
    CHECK_OP(c_type, type, any_bits(), MPI_BOR, a | b);             \
    CHECK_OP(c_type, type, any_bits(), MPI_BXOR, a ^ b)
#define CHECK_FIELD(c_type, type, draw)           \
    CHECK_OP(c_type, type, draw, MPI_SUM, a + b); \
    CHECK_OP(c_type, type, draw, MPI_PROD, (a * b))
#define CHECK_REAL(c_type, type)              \
    CHECK_ORDER(c_type, type, small() / 4.0); \
    CHECK_FIELD(c_type, type, small() / 4.0)

static void integers(void)
{
    CHECK_INTEGER(int8_t, MPI_SIGNED_CHAR);
    CHECK_INTEGER(uint8_t, MPI_UINT8_T);
    CHECK_INTEGER(short, MPI_SHORT);
    CHECK_INTEGER(uint16_t, MPI_UNSIGNED_SHORT);
    CHECK_INTEGER(int, MPI_INT);
    CHECK_INTEGER(unsigned, MPI_UNSIGNED);
    CHECK_INTEGER(long, MPI_LONG);
    CHECK_INTEGER(uint64_t, MPI_UINT64_T);
    CHECK_INTEGER(__int128, MPI_INTEGER16);
    CHECK_OP(bool, MPI_C_BOOL, any_bits(), MPI_LXOR, a != b);
    CHECK_OP(wide, MPI_LOGICAL16, !any_bits(), MPI_LOR, a || b);
}

static void reals(void)
{
    CHECK_REAL(half_float, MPI_REAL2);
    CHECK_REAL(float, MPI_FLOAT);
    CHECK_REAL(double, MPI_DOUBLE);
    CHECK_REAL(long double, MPI_LONG_DOUBLE);
    CHECK_REAL(quad_float, MPI_REAL16);
    CHECK_FIELD(float complex, MPI_COMPLEX, small() + I * small());
    CHECK_FIELD(double complex, MPI_C_DOUBLE_COMPLEX, small() + I * small());
    CHECK_FIELD(long double complex, MPI_C_LONG_DOUBLE_COMPLEX, small() + I * small());
    half_float halves[] = {1, 2, 3, 4};
    quad_float quads[] = {1, 2, 3, 4};
    MPI_Reduce_local(halves, halves + 2, 1, MPI_COMPLEX4, MPI_PROD);
    MPI_Reduce_local(quads, quads + 2, 1, MPI_COMPLEX32, MPI_PROD);
    CHECK(halves[2] == -5 && halves[3] == 10 && quads[2] == -5 && quads[3] == 10);
}

/* The buffers end with the last index, so that ASan sees a touch of the padding. */
#define CHECK_PAIR(value_type, index_type, value_handle, index_handle)                                           \
    for (int is_min = 0; is_min < 2; is_min++) {                                                                 \
        struct pair {                                                                                            \
            value_type value;                                                                                    \
            index_type index;                                                                                    \
        } left[COUNT], right[COUNT], result[COUNT];                                                              \
        MPI_Datatype type;                                                                                       \
        MPI_Aint lb, span;                                                                                       \
        MPI_Type_get_value_index(value_handle, index_handle, &type);                                             \
        MPI_Type_get_true_extent(type, &lb, &span);                                                              \
        for (int i = 0; i < COUNT; i++) {                                                                        \
            left[i] = (struct pair){small() % 3, small()};                                                       \
            right[i] = result[i] = (struct pair){small() % 3, small()};                                          \
        }                                                                                                        \
        reduce(left, result, (COUNT - 1) * sizeof *left + span, COUNT, type, is_min ? MPI_MINLOC : MPI_MAXLOC);  \
        for (int i = 0; i < COUNT; i++) {                                                                        \
            struct pair a = left[i], b = right[i];                                                               \
            struct pair best = (a.value == b.value ? a.index < b.index : (a.value < b.value) == is_min) ? a : b; \
            CHECK(result[i].value == best.value && result[i].index == best.index);                               \
        }                                                                                                        \
    }

static void pairs(void)
{
    MPI_Datatype pair;
    CHECK_PAIR(short, int, MPI_SHORT, MPI_INT)
    CHECK_PAIR(int, int, MPI_INT, MPI_INT)
    CHECK_PAIR(long, int, MPI_LONG, MPI_INT)
    CHECK_PAIR(float, int, MPI_FLOAT, MPI_INT)
    CHECK_PAIR(double, int, MPI_DOUBLE, MPI_INT)
    CHECK_PAIR(long double, int, MPI_LONG_DOUBLE, MPI_INT)
#ifdef FERRY_MPICH_ABI /* It has only the named pairs. */
    MPI_Type_get_value_index(MPI_FLOAT, MPI_UINT64_T, &pair);
    CHECK(pair == MPI_DATATYPE_NULL);
#else
    CHECK_PAIR(float, uint64_t, MPI_FLOAT, MPI_UINT64_T)
    CHECK_PAIR(unsigned, int8_t, MPI_UNSIGNED, MPI_INT8_T)
#endif
    MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &pair);
    CHECK(pair == MPI_DOUBLE_INT);
    MPI_Type_get_value_index(MPI_DOUBLE, MPI_FLOAT, &pair);
    CHECK(pair == MPI_DATATYPE_NULL);
}

static void derived_types(void)
{
    enum { BLOCKS = 1000 };
    static int left[3 * BLOCKS], right[3 * BLOCKS];
    MPI_Datatype type;
    for (int stride = 2; stride <= 3; stride++) {
        for (int i = 0; i < 3 * BLOCKS; i++)
            left[i] = right[i] = i;
        MPI_Type_vector(BLOCKS, 2, stride, MPI_INT, &type);
        MPI_Type_commit(&type);
        MPI_Reduce_local(left, right, 1, type, MPI_SUM);
        for (int i = 0; i < 3 * BLOCKS; i++)
            CHECK_EQUAL(right[i], i % stride < 2 && i < stride * BLOCKS ? 2 * i : i);
        MPI_Type_free(&type);
    }
}

static void misfits(void)
{
    double a[2] = {0}, b[2] = {0};
    MPI_Datatype mixed;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_DOUBLE, MPI_INT}, &mixed);
    MPI_Type_commit(&mixed);
    CHECK_ERROR(MPI_Reduce_local(a, b, 1, MPI_DOUBLE, MPI_BAND), MPI_ERR_OP, "MPI_DOUBLE");
    CHECK_ERROR(MPI_Reduce_local(a, b, 1, MPI_COMPLEX, MPI_MAX), MPI_ERR_OP, "MPI_MAX");
    CHECK_ERROR(MPI_Reduce_local(a, b, 1, MPI_INT, MPI_MINLOC), MPI_ERR_OP, "MPI_INT");
    CHECK_ERROR(MPI_Reduce_local(a, b, 1, MPI_INT, MPI_REPLACE), MPI_ERR_OP, "MPI_REPLACE");
    CHECK_ERROR(MPI_Reduce_local(a, b, 1, mixed, MPI_SUM), MPI_ERR_OP, "mixes");
    MPI_Type_free(&mixed);
}

TEST_MAIN(integers, reals, pairs, derived_types, misfits)
