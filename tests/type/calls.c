/* Queries, limits and bad input. */
// run: 0
// run: 0 mpich
#include "check.h"

static void check_bounds(MPI_Datatype type, MPI_Count size, MPI_Count lb, MPI_Count extent)
{
    MPI_Count actual[3];
    MPI_Type_size_c(type, &actual[0]);
    MPI_Type_get_extent_c(type, &actual[1], &actual[2]);
    CHECK_EQUAL(actual[0], size);
    CHECK_EQUAL(actual[1], lb);
    CHECK_EQUAL(actual[2], extent);
}

/* `expected` lists the integers, addresses and large counts, with a bar after each sort. Frees the type. */
static void check_contents(MPI_Datatype type, int expected_combiner, const char *expected)
{
    MPI_Count counts[4], large[16];
    MPI_Aint addresses[16];
    MPI_Datatype types[2];
    int integers[16], combiner, length = 0;
    char text[200];
    MPI_Type_get_envelope_c(type, &counts[0], &counts[1], &counts[2], &counts[3], &combiner);
    CHECK_EQUAL(combiner, expected_combiner);
    CHECK_EQUAL(MPI_Type_get_contents_c(type, 16, 16, 16, 2, integers, addresses, large, types), MPI_SUCCESS);
    for (int sort = 0; sort < 3; sort++) {
        for (int i = 0; i < counts[sort]; i++) {
            long value = sort == 0 ? integers[i] : sort == 1 ? addresses[i] : large[i];
            length += sprintf(text + length,
                              value == MPI_ORDER_C             ? "C "
                              : value == MPI_DISTRIBUTE_CYCLIC ? "cyclic "
                                                               : "%ld ",
                              value);
        }
        length += sprintf(text + length, "|");
    }
    if (strcmp(text, expected) != 0)
        check_failed(__FILE__, __LINE__, expected, text);
    CHECK(counts[3] > 0 && types[0] == MPI_INT);
    MPI_Type_free(&type);
}

static void contents(void)
{
    MPI_Datatype type, outer, inner;
    const int ints[] = {2, 3}, cyclic = MPI_DISTRIBUTE_CYCLIC;
    const MPI_Aint addresses[] = {40, -8};
    const MPI_Count large[] = {9, 4, 1};
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Type_dup(MPI_INT, &type);
    check_contents(type, MPI_COMBINER_DUP, "|||");
    MPI_Type_contiguous(5, MPI_INT, &type);
    check_contents(type, MPI_COMBINER_CONTIGUOUS, "5 |||");
    MPI_Type_vector(2, 3, -4, MPI_INT, &type);
    check_contents(type, MPI_COMBINER_VECTOR, "2 3 -4 |||");
    MPI_Type_create_hvector_c(2, 3, 4, MPI_INT, &type);
    CHECK_ERROR(MPI_Type_get_envelope(type, &(int){0}, &(int){0}, &(int){0}, &(int){0}), MPI_ERR_TYPE, "large-count");
    check_contents(type, MPI_COMBINER_HVECTOR, "||2 3 4 |");
    MPI_Type_indexed(2, ints, ints, MPI_INT, &type);
    check_contents(type, MPI_COMBINER_INDEXED, "2 2 3 2 3 |||");
    MPI_Type_create_hindexed_block(2, 7, addresses, MPI_INT, &type);
    check_contents(type, MPI_COMBINER_HINDEXED_BLOCK, "2 7 |40 -8 ||");
    MPI_Type_create_struct(2, ints, addresses, (MPI_Datatype[]){MPI_INT, MPI_CHAR}, &type);
    check_contents(type, MPI_COMBINER_STRUCT, "2 2 3 |40 -8 ||");
    MPI_Type_create_resized(MPI_INT, -4, 8, &type);
    check_contents(type, MPI_COMBINER_RESIZED, "|-4 8 ||");
    MPI_Type_create_subarray_c(1, large, large + 1, large + 2, MPI_ORDER_C, MPI_INT, &type);
    check_contents(type, MPI_COMBINER_SUBARRAY, "1 C ||9 4 1 |");
    MPI_Type_create_darray_c(3, 0, 1, large, &cyclic, ints, ints + 1, MPI_ORDER_C, MPI_INT, &type);
    check_contents(type, MPI_COMBINER_DARRAY, "3 0 1 cyclic 2 3 C ||9 |");

    MPI_Type_contiguous(5, MPI_INT, &inner);
    MPI_Type_dup(inner, &outer);
    MPI_Type_free(&inner);
    CHECK_ERROR(MPI_Type_get_contents(outer, 0, 0, 0, NULL, NULL, &inner), MPI_ERR_ARG, "max_datatypes");
    MPI_Type_get_contents(outer, 0, 0, 1, NULL, NULL, &inner);
    MPI_Type_free(&outer);
    check_contents(inner, MPI_COMBINER_CONTIGUOUS, "5 |||");
}

static void fortran_kinds(void)
{
    MPI_Datatype type, again;
    int arguments[2];
    MPI_Type_create_f90_real(10, MPI_UNDEFINED, &type);
    MPI_Type_create_f90_real(10, MPI_UNDEFINED, &again);
    MPI_Type_get_contents(type, 2, 0, 0, arguments, NULL, NULL);
    CHECK(type == again && arguments[0] == 10 && arguments[1] == MPI_UNDEFINED);
    double sum = 1;
    MPI_Reduce_local(&(double){2}, &sum, 1, type, MPI_SUM);
    CHECK(sum == 3);
    CHECK_ERROR(MPI_Type_free(&type), MPI_ERR_TYPE, "cannot be freed");
    MPI_Type_create_f90_complex(30, 300, &type);
    check_bounds(type, 32, 0, 32);
    MPI_Type_create_f90_integer(5, &type);
    check_bounds(type, 4, 0, 4);
    CHECK_ERROR(MPI_Type_create_f90_integer(39, &type), MPI_ERR_ARG, "39");
    MPI_Type_match_size(MPI_TYPECLASS_REAL, 16, &type);
    CHECK(type == MPI_REAL16);
    CHECK_ERROR(MPI_Type_match_size(MPI_TYPECLASS_INTEGER, 3, &type), MPI_ERR_ARG, "3 bytes");
}

static void check_external(const void *value, MPI_Datatype type, const char *expected, MPI_Aint length)
{
    char packed[32], again[32];
    _Alignas(16) char back[32];
    MPI_Aint size, position = 0;
    MPI_Pack_external_size("external32", 1, type, &size);
    MPI_Pack_external("external32", value, 1, type, packed, size, &position);
    CHECK(size == length && position == length && memcmp(packed, expected, length) == 0);
    MPI_Unpack_external("external32", packed, size, &(MPI_Aint){0}, back, 1, type);
    MPI_Pack_external("external32", back, 1, type, again, size, &(MPI_Aint){0});
    CHECK(memcmp(again, expected, length) == 0);
}

static void external32(void)
{
    long number;
    check_external(&(long){-2}, MPI_LONG, "\xff\xff\xff\xfe", 4);
    check_external(L"a", MPI_WCHAR, "\0a", 2);
    check_external((float[]){1, -2}, MPI_COMPLEX, "\x3f\x80\0\0\xc0\0\0\0", 8);
    check_external(&(long double){1.5}, MPI_LONG_DOUBLE, "\x3f\xff\x80\0\0\0\0\0\0\0\0\0\0\0\0\0", 16);
    check_external((long[]){1, 2}, MPI_LONG_INT, "\0\0\0\1\0\0\0\2", 8);
    MPI_Unpack_external("external32", "\xff\xff\xff\xfe", 4, &(MPI_Aint){0}, &number, 1, MPI_LONG);
    CHECK_EQUAL(number, -2);
    MPI_Unpack_external("external32", "\xff\xff\xff\xfe", 4, &(MPI_Aint){0}, &number, 1, MPI_UNSIGNED_LONG);
    CHECK_EQUAL(number, 0xfffffffe);
}

static void partial_elements(void)
{
    MPI_Status status = {0};
    int count;
    MPI_Status_set_elements(&status, MPI_DOUBLE_INT, 3);
    CHECK_EQUAL(count_of(&status, MPI_BYTE), 20);
    CHECK_EQUAL(count_of(&status, MPI_DOUBLE_INT), MPI_UNDEFINED);
    MPI_Get_elements(&status, MPI_DOUBLE_INT, &count);
    CHECK_EQUAL(count, 3);
    MPI_Get_elements(&status, MPI_DOUBLE, &count);
    CHECK_EQUAL(count, MPI_UNDEFINED);
}

/* A plan that grew with the counts would not fit in memory. */
static void vast_types(void)
{
    const MPI_Count billion = 1000000000;
    MPI_Datatype inner, outer, too_large;
    int size;
    MPI_Type_vector_c(billion, 1, 2, MPI_CHAR, &inner);
    MPI_Type_vector_c(billion, 2, 3, inner, &outer);
    CHECK_EQUAL(MPI_Type_commit(&outer), MPI_SUCCESS);
    check_bounds(outer, 2 * billion * billion, 0, (3 * billion - 1) * (2 * billion - 1));
    MPI_Type_size(outer, &size);
    CHECK_EQUAL(size, MPI_UNDEFINED);
    CHECK_ERROR(MPI_Type_contiguous(2, outer, &too_large), MPI_ERR_COUNT, "overflows");
    CHECK_ERROR(MPI_Type_vector_c(3, 1, INT64_MAX / 4, MPI_INT, &too_large), MPI_ERR_COUNT, "overflows");
    CHECK_ERROR(MPI_Pack_size(5, outer, MPI_COMM_SELF, &size), MPI_ERR_COUNT, "overflows");
    MPI_Type_free(&inner);
    MPI_Type_free(&outer);
}

static void deep_nesting(void)
{
    enum { LIMIT = 4096 };
    static char data[2 * LIMIT + 1], packed[LIMIT + 1], external[LIMIT + 1];
    MPI_Datatype type = MPI_CHAR, deeper;
    for (int depth = 1; depth <= LIMIT; depth++) {
        MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 2}, (MPI_Datatype[]){MPI_BYTE, type}, &deeper);
        if (depth > 1)
            MPI_Type_free(&type);
        type = deeper;
        data[2 * depth] = (char)depth;
    }
    CHECK_ERROR(MPI_Type_contiguous(1, type, &deeper), MPI_ERR_TYPE, "4096");
    MPI_Type_commit(&type);
    MPI_Pack(data, 1, type, packed, sizeof packed, &(int){0}, MPI_COMM_SELF);
    MPI_Pack_external("external32", data, 1, type, external, sizeof external, &(MPI_Aint){0});
    for (int i = 0; i <= LIMIT; i++)
        CHECK(packed[i] == (char)i && external[i] == (char)i);
    MPI_Type_free(&type);
}

static void bad_input(void)
{
    int data[4] = {0}, packed[4], position = 0, zero = 0, one = 1, two = 2;
    MPI_Datatype type, stale;
    MPI_Type_contiguous(4, MPI_INT, &type);
    CHECK_ERROR(MPI_Pack(data, 1, type, packed, 16, &position, MPI_COMM_SELF), MPI_ERR_TYPE, "commit");
    MPI_Type_commit(&type);
    CHECK_ERROR(MPI_Pack(data, 1, type, packed, 15, &position, MPI_COMM_SELF), MPI_ERR_TRUNCATE, "outbuf is too small");
    CHECK_ERROR(MPI_Unpack(packed, 16, &one, data, 1, type, MPI_COMM_SELF), MPI_ERR_TRUNCATE, "inbuf is too small");
    CHECK(position == 0 && one == 1);
    CHECK_ERROR(MPI_Pack_external_size("native", 1, type, &(MPI_Aint){0}), MPI_ERR_UNSUPPORTED_DATAREP, "native");
    stale = type;
    MPI_Type_free(&type);
    CHECK_ERROR(MPI_Type_commit(&stale), MPI_ERR_TYPE, "datatype");
    CHECK_ERROR(MPI_Type_create_struct(1, &one, (MPI_Aint[]){0}, &stale, &type), MPI_ERR_TYPE, "array_of_types[0]");
    CHECK_ERROR(MPI_Type_create_subarray(1, &one, &two, &zero, MPI_ORDER_C, MPI_INT, &type), MPI_ERR_ARG, "subsize");
    CHECK_ERROR(
        MPI_Type_create_darray(1, 0, 1, &two, (int[]){MPI_DISTRIBUTE_BLOCK}, &one, &one, MPI_ORDER_C, MPI_INT, &type),
        MPI_ERR_ARG, "do not cover");
}

static int count_deletion(MPI_Datatype type, int keyval, void *deletions, void *state)
{
    (void)type, (void)keyval, (void)state;
    ++*(int *)deletions;
    return MPI_SUCCESS;
}

static void attributes(void)
{
    MPI_Datatype type, copy;
    int keyval, deletions = 0;
    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, count_deletion, &keyval, NULL);
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Type_set_attr(type, keyval, &deletions);
    MPI_Type_dup(type, &copy);
    MPI_Type_free(&type);
    CHECK_EQUAL(deletions, 1);
    MPI_Type_free(&copy);
    CHECK_EQUAL(deletions, 2);
    MPI_Type_free_keyval(&keyval);
}

static void markers(void)
{
    MPI_Datatype marked[2], outer;
    MPI_Aint ub;
    MPI_Type_struct(3, (int[]){1, 1, 1}, (MPI_Aint[]){-3, 0, 6}, (MPI_Datatype[]){MPI_LB, MPI_INT, MPI_UB}, marked);
    MPI_Type_ub(marked[0], &ub);
    CHECK_EQUAL(ub, 6);
    MPI_Type_create_resized(MPI_INT, -3, 9, &marked[1]);
    for (int i = 0; i < 2; i++) {
        MPI_Type_create_struct(2, (int[]){2, 1}, (MPI_Aint[]){0, 100}, (MPI_Datatype[]){marked[i], MPI_DOUBLE}, &outer);
        check_bounds(outer, 16, -3, 18);
        MPI_Type_free(&marked[i]);
        MPI_Type_free(&outer);
    }
}

TEST_MAIN(contents, fortran_kinds, external32, partial_elements, vast_types, deep_nesting, bad_input, attributes,
          markers)
