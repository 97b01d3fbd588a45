#include "rma/allocate.h"

#include "generated/rma.h"
#include "object/error.h"
#include "rma/heap.h"

#include <stdlib.h>

int allocate_for_user(int64_t size, const struct info *info, bool zeroes, void **block)
{
    const char *hint = info_get(info, "mpi_minimum_memory_alignment");
    int64_t alignment = max64(hint ? strtoll(hint, NULL, 10) : 0, 1);
    if (alignment & (alignment - 1))
        return fail(MPI_ERR_INFO_VALUE, "mpi_minimum_memory_alignment is %s, which is no power of two", hint);
    *block = heap_allocate(size, alignment, zeroes);
    return *block ? MPI_SUCCESS : fail(MPI_ERR_NO_MEM, "size is %" PRId64 ", and there is not that much memory", size);
}

int ferry_alloc_mem(int64_t size, struct info *info, void **baseptr)
{
    if (size < 0)
        return fail(MPI_ERR_ARG, "size is %" PRId64 ", which is negative", size);
    return allocate_for_user(size, info, false, baseptr);
}

int ferry_free_mem(void *base)
{
    if (!base || heap_free(base))
        return MPI_SUCCESS;
    return fail(MPI_ERR_BASE, "base is %p, which is not from MPI_Alloc_mem, or was freed before", base);
}
