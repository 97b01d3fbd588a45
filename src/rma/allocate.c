/* MPI_Alloc_mem. */
#include "generated/rma.h"
#include "object/error.h"
#include "object/info.h"

#include <stdlib.h>

int ferry_alloc_mem(int64_t size, struct info *info, void **baseptr)
{
    const char *hint = info_get(info, "mpi_minimum_memory_alignment");
    int64_t alignment = max64(hint ? strtoll(hint, NULL, 10) : 0, CACHE_LINE);
    if (size < 0)
        return fail(MPI_ERR_ARG, "size is %" PRId64 ", which is negative", size);
    if (alignment & (alignment - 1))
        return fail(MPI_ERR_INFO_VALUE, "mpi_minimum_memory_alignment is %s, which is no power of two", hint);
    if (posix_memalign(baseptr, alignment, max64(size, 1)) != 0)
        return fail(MPI_ERR_NO_MEM, "size is %" PRId64 ", and there is not that much memory", size);
    return MPI_SUCCESS;
}

int ferry_free_mem(void *base)
{
    free(base);
    return MPI_SUCCESS;
}
