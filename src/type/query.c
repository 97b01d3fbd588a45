/* Sizes, extents and addresses. */
#include "generated/requests.h"
#include "generated/types.h"
#include "object/status.h"
#include "type/type.h"

int ferry_type_size(struct type *datatype, int64_t *size)
{
    *size = datatype->size;
    return MPI_SUCCESS;
}

int ferry_type_get_extent(struct type *datatype, int64_t *lb, int64_t *extent)
{
    *lb = datatype->lb;
    *extent = datatype->extent;
    return MPI_SUCCESS;
}

int ferry_type_get_true_extent(struct type *datatype, int64_t *true_lb, int64_t *true_extent)
{
    *true_lb = datatype->true_lb;
    *true_extent = datatype->true_extent;
    return MPI_SUCCESS;
}

int ferry_get_count(const MPI_Status *status, struct type *datatype, int64_t *count)
{
    int64_t bytes = status_bytes(status);
    if (datatype->size == 0)
        *count = bytes == 0 ? 0 : MPI_UNDEFINED;
    else
        *count = bytes % datatype->size == 0 ? bytes / datatype->size : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

int ferry_type_extent(struct type *datatype, int64_t *extent)
{
    *extent = datatype->extent;
    return MPI_SUCCESS;
}

int ferry_type_lb(struct type *datatype, int64_t *displacement)
{
    *displacement = datatype->lb;
    return MPI_SUCCESS;
}

int ferry_type_ub(struct type *datatype, int64_t *displacement)
{
    *displacement = datatype->lb + datatype->extent;
    return MPI_SUCCESS;
}

int ferry_get_address(const void *location, int64_t *address)
{
    *address = (intptr_t)location;
    return MPI_SUCCESS;
}

MPI_Aint ferry_aint_add(int64_t base, int64_t disp)
{
    return (MPI_Aint)((uint64_t)base + disp);
}

MPI_Aint ferry_aint_diff(int64_t addr1, int64_t addr2)
{
    return (MPI_Aint)((uint64_t)addr1 - addr2);
}
