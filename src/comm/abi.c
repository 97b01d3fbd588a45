/* What the ABI says of C's and Fortran's types. Ferry's Fortran types are fixed, so the calls that set them only check
 * that the caller's compiler agrees. */
#include "generated/environment.h"
#include "object/error.h"
#include "object/info.h"
#include "type/type.h"

int ferry_abi_get_info(struct info **info)
{
    *info = info_create();
    info_set_number(*info, "mpi_aint_size", sizeof(MPI_Aint));
    info_set_number(*info, "mpi_count_size", sizeof(MPI_Count));
    info_set_number(*info, "mpi_offset_size", sizeof(MPI_Offset));
    return MPI_SUCCESS;
}

#define SIZE(name, type) info_set_number(*info, "mpi_" name "_size", type_from_handle(type)->size)
#define SUPPORT(name, type) info_set(*info, "mpi_" name "_supported", type_from_handle(type) ? "true" : "false")

int ferry_abi_get_fortran_info(struct info **info)
{
    *info = info_create();
    SIZE("logical", MPI_LOGICAL);
    SIZE("integer", MPI_INTEGER);
    SIZE("real", MPI_REAL);
    SIZE("double_precision", MPI_DOUBLE_PRECISION);
    SUPPORT("logical1", MPI_LOGICAL1);
    SUPPORT("logical2", MPI_LOGICAL2);
    SUPPORT("logical4", MPI_LOGICAL4);
    SUPPORT("logical8", MPI_LOGICAL8);
    SUPPORT("logical16", MPI_LOGICAL16);
    SUPPORT("integer1", MPI_INTEGER1);
    SUPPORT("integer2", MPI_INTEGER2);
    SUPPORT("integer4", MPI_INTEGER4);
    SUPPORT("integer8", MPI_INTEGER8);
    SUPPORT("integer16", MPI_INTEGER16);
    SUPPORT("real2", MPI_REAL2);
    SUPPORT("real4", MPI_REAL4);
    SUPPORT("real8", MPI_REAL8);
    SUPPORT("real16", MPI_REAL16);
    SUPPORT("complex4", MPI_COMPLEX4);
    SUPPORT("complex8", MPI_COMPLEX8);
    SUPPORT("complex16", MPI_COMPLEX16);
    SUPPORT("complex32", MPI_COMPLEX32);
    SUPPORT("double_complex", MPI_DOUBLE_COMPLEX);
    return MPI_SUCCESS;
}

int ferry_abi_set_fortran_info(struct info *info)
{
    struct info *own;
    int error = ferry_abi_get_fortran_info(&own);
    for (int i = 0; i < own->count && !error; i++) {
        const struct info_entry *entry = &own->entries[i];
        const char *value = info_get(info, entry->key);
        if (value && strcmp(value, entry->value) != 0 && strcmp(value, "false") != 0)
            error = fail(MPI_ERR_ABI, "%s is %s, but Ferry was built for %s", entry->key, value, entry->value);
    }
    object_release(own);
    return error;
}

static const __int128 fortran_true = 1, fortran_false = 0;

static int check_logical_size(int size, const void *logical_true, const void *logical_false)
{
    if (size < 1 || size > (int)sizeof fortran_true || (size & (size - 1)))
        return fail(MPI_ERR_ARG, "logical_size is %d, but must be 1, 2, 4, 8 or 16", size);
    return logical_true && logical_false ? MPI_SUCCESS : fail(MPI_ERR_ARG, "logical_true or logical_false is NULL");
}

/* Where the `size` least significant bytes are. */
static const void *narrowed(const __int128 *value, int size)
{
    return (const char *)value + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof *value - size : 0);
}

int ferry_abi_get_fortran_booleans(int logical_size, void *logical_true, void *logical_false, int *is_set)
{
    int error = check_logical_size(logical_size, logical_true, logical_false);
    if (error)
        return error;
    memcpy(logical_true, narrowed(&fortran_true, logical_size), logical_size);
    memcpy(logical_false, narrowed(&fortran_false, logical_size), logical_size);
    *is_set = true;
    return MPI_SUCCESS;
}

int ferry_abi_set_fortran_booleans(int logical_size, void *logical_true, void *logical_false)
{
    int error = check_logical_size(logical_size, logical_true, logical_false);
    if (!error && (memcmp(logical_true, narrowed(&fortran_true, logical_size), logical_size) != 0 ||
                   memcmp(logical_false, narrowed(&fortran_false, logical_size), logical_size) != 0))
        return fail(MPI_ERR_ABI, "Ferry was built for a .TRUE. of 1 and a .FALSE. of 0");
    return error;
}
