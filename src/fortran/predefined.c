/* The procedures that have no C function behind them. */
#include "fortran/arguments.h"

static void keep_attribute(void *object, void *keyval, void *extra_state, const MPI_Aint *value, MPI_Aint *copy,
                           MPI_Fint *keeps, MPI_Fint *ierror)
{
    (void)object, (void)keyval, (void)extra_state;
    *copy = *value;
    *keeps = true;
    report(ierror, MPI_SUCCESS);
}

static void keep_narrow_attribute(void *object, void *keyval, void *extra_state, const MPI_Fint *value, MPI_Fint *copy,
                                  MPI_Fint *keeps, MPI_Fint *ierror)
{
    (void)object, (void)keyval, (void)extra_state;
    *copy = *value;
    *keeps = true;
    report(ierror, MPI_SUCCESS);
}

static void drop_attribute(void *object, void *keyval, void *extra_state, void *value, void *copy, MPI_Fint *keeps,
                           MPI_Fint *ierror)
{
    (void)object, (void)keyval, (void)extra_state, (void)value, (void)copy;
    *keeps = false;
    report(ierror, MPI_SUCCESS);
}

static void forget_attribute(void *object, void *keyval, void *value, void *extra_state, MPI_Fint *ierror)
{
    (void)object, (void)keyval, (void)value, (void)extra_state;
    report(ierror, MPI_SUCCESS);
}

static void do_nothing(void)
{
}

#define BOTH_NAMES(target, lower, upper)              \
    EXTERNAL_NAMES(target, mpi_##lower, MPI_##upper); \
    EXTERNAL_NAMES(target, pmpi_##lower, PMPI_##upper)

BOTH_NAMES(keep_narrow_attribute, dup_fn, DUP_FN);
BOTH_NAMES(drop_attribute, null_copy_fn, NULL_COPY_FN);
BOTH_NAMES(forget_attribute, null_delete_fn, NULL_DELETE_FN);
BOTH_NAMES(keep_attribute, comm_dup_fn, COMM_DUP_FN);
BOTH_NAMES(drop_attribute, comm_null_copy_fn, COMM_NULL_COPY_FN);
BOTH_NAMES(forget_attribute, comm_null_delete_fn, COMM_NULL_DELETE_FN);
BOTH_NAMES(keep_attribute, type_dup_fn, TYPE_DUP_FN);
BOTH_NAMES(drop_attribute, type_null_copy_fn, TYPE_NULL_COPY_FN);
BOTH_NAMES(forget_attribute, type_null_delete_fn, TYPE_NULL_DELETE_FN);
BOTH_NAMES(keep_attribute, win_dup_fn, WIN_DUP_FN);
BOTH_NAMES(drop_attribute, win_null_copy_fn, WIN_NULL_COPY_FN);
BOTH_NAMES(forget_attribute, win_null_delete_fn, WIN_NULL_DELETE_FN);
BOTH_NAMES(do_nothing, conversion_fn_null, CONVERSION_FN_NULL);
BOTH_NAMES(do_nothing, conversion_fn_null_c, CONVERSION_FN_NULL_C);

MPICH_PROCEDURE(keep_attribute, mpi_f08_callbacks, mpi_comm_dup_fn);
MPICH_PROCEDURE(drop_attribute, mpi_f08_callbacks, mpi_comm_null_copy_fn);
MPICH_PROCEDURE(forget_attribute, mpi_f08_callbacks, mpi_comm_null_delete_fn);
MPICH_PROCEDURE(keep_attribute, mpi_f08_callbacks, mpi_type_dup_fn);
MPICH_PROCEDURE(drop_attribute, mpi_f08_callbacks, mpi_type_null_copy_fn);
MPICH_PROCEDURE(forget_attribute, mpi_f08_callbacks, mpi_type_null_delete_fn);
MPICH_PROCEDURE(keep_attribute, mpi_f08_callbacks, mpi_win_dup_fn);
MPICH_PROCEDURE(drop_attribute, mpi_f08_callbacks, mpi_win_null_copy_fn);
MPICH_PROCEDURE(forget_attribute, mpi_f08_callbacks, mpi_win_null_delete_fn);
MPICH_PROCEDURE(do_nothing, mpi_f08_callbacks, mpi_conversion_fn_null);
MPICH_PROCEDURE(do_nothing, mpi_f08_callbacks, mpi_conversion_fn_null_c);

/* The call alone tells the compiler that the argument may have changed. */
BOTH_NAMES(do_nothing, f_sync_reg, F_SYNC_REG);
MPICH_SYMBOL(do_nothing, mpi_f_sync_reg_f08ts_);
MPICH_SYMBOL(do_nothing, pmpir_f_sync_reg_f08ts_);

/* Mixed-language programs call this to set up MPICH's markers, which here are ready at load. */
MPICH_SYMBOL(do_nothing, mpirinitf_);

static MPI_Fint are_equal(const MPI_Fint *left, const MPI_Fint *right)
{
    return *left == *right;
}

static MPI_Fint are_unequal(const MPI_Fint *left, const MPI_Fint *right)
{
    return *left != *right;
}

#define OPERATOR(target, type, name)                                     \
    SYMBOL(target, mpi_##type##_##name##_);                              \
    MPICH_PROCEDURE(target, mpi_constants, type##name);                  \
    MPICH_PROCEDURE(target, mpi_f08_types, mpi_##type##_##name);         \
    MPICH_PROCEDURE(target, mpi_f08_types, mpi_##type##_f08_##name##_f); \
    MPICH_PROCEDURE(target, mpi_f08_types, mpi_##type##_f_##name##_f08)
#define HANDLE_TYPE(type)          \
    OPERATOR(are_equal, type, eq); \
    OPERATOR(are_unequal, type, neq);
#include "fortran/handle_types.def"

#define SIZEOF(bytes)                                                   \
    static void size_##bytes(void *x, MPI_Fint *size, MPI_Fint *ierror) \
    {                                                                   \
        (void)x;                                                        \
        *size = (bytes);                                                \
        report(ierror, MPI_SUCCESS);                                    \
    }
SIZEOF(1)
SIZEOF(2)
SIZEOF(4)
SIZEOF(8)
SIZEOF(16)
SIZEOF(32)

SYMBOL(size_1, mpi_sizeof_integer1_);
SYMBOL(size_2, mpi_sizeof_integer2_);
SYMBOL(size_4, mpi_sizeof_integer4_);
SYMBOL(size_8, mpi_sizeof_integer8_);
SYMBOL(size_4, mpi_sizeof_real4_);
SYMBOL(size_8, mpi_sizeof_real8_);
SYMBOL(size_16, mpi_sizeof_real16_);
SYMBOL(size_8, mpi_sizeof_complex8_);
SYMBOL(size_16, mpi_sizeof_complex16_);
SYMBOL(size_32, mpi_sizeof_complex32_);
SYMBOL(size_1, mpi_sizeof_logical1_);
SYMBOL(size_2, mpi_sizeof_logical2_);
SYMBOL(size_4, mpi_sizeof_logical4_);
SYMBOL(size_8, mpi_sizeof_logical8_);
SYMBOL(size_1, mpi_sizeof_character1_);

#ifdef FERRY_MPICH_ABI
#define SIZEOF_IN_MPI(bytes, name)                                 \
    MPICH_PROCEDURE(size_##bytes, mpi_sizeofs, mpi_sizeof_##name); \
    MPICH_PROCEDURE(size_##bytes, mpi_sizeofs, mpi_sizeof_##name##v)
SIZEOF_IN_MPI(1, ch1);
SIZEOF_IN_MPI(1, i1);
SIZEOF_IN_MPI(2, i2);
SIZEOF_IN_MPI(4, i4);
SIZEOF_IN_MPI(8, i8);
SIZEOF_IN_MPI(4, l4);
SIZEOF_IN_MPI(4, r4);
SIZEOF_IN_MPI(8, r8);
SIZEOF_IN_MPI(8, cx8);
SIZEOF_IN_MPI(16, cx16);

#define SIZEOF_IN_F08(bytes, name) MPICH_PROCEDURE(size_##bytes, mpi_f08_types, mpi_sizeof_##name)
SIZEOF_IN_F08(1, character);
SIZEOF_IN_F08(4, logical);
SIZEOF_IN_F08(1, xint8);
SIZEOF_IN_F08(2, xint16);
SIZEOF_IN_F08(4, xint32);
SIZEOF_IN_F08(8, xint64);
SIZEOF_IN_F08(4, xreal32);
SIZEOF_IN_F08(8, xreal64);
SIZEOF_IN_F08(16, xreal128);
SIZEOF_IN_F08(8, xcomplex32);
SIZEOF_IN_F08(16, xcomplex64);
SIZEOF_IN_F08(32, xcomplex128);

static void copy_status(const MPI_Status *from, MPI_Status *to, MPI_Fint *ierror)
{
    *to = *from;
    report(ierror, MPI_SUCCESS);
}

#define STATUS_CONVERSION(name)                                     \
    MPICH_PROCEDURE(copy_status, mpi_f08_types, mpi_status_##name); \
    MPICH_PROCEDURE(copy_status, mpi_f08_types, pmpi_status_##name)
STATUS_CONVERSION(f2f08);
STATUS_CONVERSION(f082f);
STATUS_CONVERSION(c2f08);
STATUS_CONVERSION(f082c);

/* gfortran passes a named constant of a derived type by the address of the module's copy. */
#define HANDLE_CONSTANT(name, value) \
    EXPORT const MPI_Fint constant_##name __asm__("__mpi_f08_compile_constants_MOD_" #name) = (value);
#include "fortran/mpich_constants.def"
#endif
