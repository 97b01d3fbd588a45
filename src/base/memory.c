#include "base/memory.h"

#include "base/say.h"

static void *or_die(void *memory, size_t bytes)
{
    if (!memory)
        die("out of memory: cannot allocate %zu bytes (MPI_ERR_NO_MEM)", bytes);
    return memory;
}

void *must_allocate(size_t bytes)
{
    return or_die(calloc(1, bytes ? bytes : 1), bytes);
}

void *must_reallocate(void *memory, size_t bytes)
{
    return or_die(realloc(memory, bytes ? bytes : 1), bytes);
}

char *must_duplicate(const char *text)
{
    return or_die(strdup(text), strlen(text));
}
