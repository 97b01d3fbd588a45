#include "base/memory.h"

#include "base/ordering.h"
#include "base/say.h"

/* It is never touched, so it costs only addresses. malloc may need a whole MiB to serve a small block. */
#define RESERVE_SIZE (4 * MIB)

static void *_Atomic memory_reserve;

bool memory_has_reserve(void)
{
    if (likely(load_relaxed(&memory_reserve)))
        return true;
    void *reserve = malloc(RESERVE_SIZE);
    free(atomic_exchange(&memory_reserve, reserve));
    return reserve != NULL;
}

static void spend_reserve(size_t bytes)
{
    void *reserve = atomic_exchange(&memory_reserve, NULL);
    if (!reserve)
        die("out of memory: cannot allocate %zu bytes (MPI_ERR_NO_MEM)", bytes);
    free(reserve);
}

void *must_allocate(size_t bytes)
{
    void *block;
    while (!(block = calloc(1, bytes ? bytes : 1)))
        spend_reserve(bytes);
    return block;
}

void *must_reallocate(void *memory, size_t bytes)
{
    void *block;
    while (!(block = realloc(memory, bytes ? bytes : 1)))
        spend_reserve(bytes);
    return block;
}

char *must_duplicate(const char *text)
{
    size_t bytes = strlen(text) + 1;
    return memcpy(must_allocate(bytes), text, bytes);
}
