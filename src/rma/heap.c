#include "rma/heap.h"

#include "base/memory.h"
#include "base/random.h"

#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define SMALLEST_CHUNK (256 * KIB)
#define LARGEST_SHARED_CHUNK (1024 * MIB) /* of those that hold several blocks */
#define LARGEST_BLOCK ((int64_t)1 << 46)
/* Freed pages are kept up to this, since each costs a fault to get back. */
#define RETENTION (64 * MIB)

enum block_state { BLOCK_ZERO, BLOCK_DIRTY, BLOCK_IN_USE };

struct chunk {
    char *base;
    int64_t size, block_size;
    int64_t file_offset; /* -1 for private memory */
    struct chunk *older;
    uint8_t states[];
};

struct size_class {
    struct chunk *newest;
    int64_t carved;   /* bytes of the newest chunk that have ever been given out */
    int64_t capacity; /* blocks in all of its chunks */
    char **freed;     /* a stack with room for them all */
    int64_t freed_count;
};

static struct size_class classes[64];
static void *chunks_by_address;
static _Atomic(struct chunk *) newest_chunk; /* fork walks the list without the lock */
static struct heap_name name = {.fd = -1};
static int64_t file_size, retained;

/* A child must not write to its parent's memory, so it gets copies of the pages that it changes. */
static void separate_from_parent(void)
{
    for (struct chunk *chunk = newest_chunk; chunk; chunk = chunk->older) {
        if (chunk->file_offset >= 0)
            (void)!mmap(chunk->base, chunk->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE,
                        name.fd, chunk->file_offset);
        chunk->file_offset = -1;
    }
    close(name.fd);
    name.fd = -1;
}

static bool open_file(void)
{
    char text[32];
    name.token = random_word();
    name.pid = getpid();
    snprintf(text, sizeof text, HEAP_NAME_FORMAT, name.token);
    name.fd = memfd_create(text, MFD_CLOEXEC);
    return name.fd >= 0 && pthread_atfork(NULL, NULL, separate_from_parent) == 0;
}

/* Returns the offset of the new bytes, or -1. To pass the limit on a file's size would raise a signal. */
static int64_t grow_file(int64_t bytes)
{
    struct rlimit limit;
    if ((name.fd < 0 && !open_file()) || getrlimit(RLIMIT_FSIZE, &limit) != 0 ||
        (rlim_t)(file_size + bytes) > limit.rlim_cur || ftruncate(name.fd, file_size + bytes) != 0)
        return -1;
    file_size += bytes;
    return file_size - bytes;
}

/* Returns NULL when the address space has no room. */
static char *reserve_aligned(int64_t bytes, int64_t alignment)
{
    char *room = mmap(NULL, bytes + alignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        return NULL;
    int64_t lead = round_up((intptr_t)room, alignment) - (intptr_t)room;
    if (lead > 0)
        munmap(room, lead);
    munmap(room + lead + bytes, alignment - lead);
    return room + lead;
}

/* Ranges that overlap are equal, so a range of one byte finds its chunk. */
static int compare_ranges(const void *first, const void *second)
{
    const struct chunk *a = first, *b = second;
    return ((uintptr_t)a->base >= (uintptr_t)b->base + b->size) - ((uintptr_t)b->base >= (uintptr_t)a->base + a->size);
}

static struct chunk *chunk_of(const void *address)
{
    struct chunk **found =
        tfind(&(struct chunk){.base = (char *)address, .size = 1}, &chunks_by_address, compare_ranges);
    return found ? *found : NULL;
}

/* Each chunk doubles its class, so that mappings stay few. Without the file the memory is private, and neighbours
 * reach it as they do a user's. */
static bool add_chunk(struct size_class *class, int64_t block_size)
{
    int64_t size = max64(block_size, clamp64(class->capacity * block_size, SMALLEST_CHUNK, LARGEST_SHARED_CHUNK));
    int64_t blocks = size / block_size;
    char **freed = realloc(class->freed, (class->capacity + blocks) * sizeof *freed);
    if (!freed)
        return false;
    class->freed = freed;
    char *base = reserve_aligned(size, max64(block_size, getpagesize()));
    if (!base)
        return false;
    struct chunk *chunk = must_allocate(sizeof *chunk + blocks);
    *chunk = (struct chunk){base, size, block_size, grow_file(size), newest_chunk};
    int flags = MAP_FIXED | (chunk->file_offset >= 0 ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS);
    if (mmap(base, size, PROT_READ | PROT_WRITE, flags, name.fd, max64(chunk->file_offset, 0)) == MAP_FAILED ||
        !tsearch(chunk, &chunks_by_address, compare_ranges)) {
        munmap(base, size);
        free(chunk);
        return false;
    }
    newest_chunk = class->newest = chunk;
    class->carved = 0;
    class->capacity += blocks;
    return true;
}

/* The kernel grants a memfd any size, so refuse what it would refuse malloc. */
static bool could_exist(int64_t bytes)
{
    struct sysinfo host;
    return bytes <= RETENTION ||
           (sysinfo(&host) == 0 && (uint64_t)bytes / host.mem_unit <= host.totalram + host.totalswap);
}

static uint8_t *state_of(struct chunk *chunk, const char *block)
{
    return &chunk->states[(block - chunk->base) >> __builtin_ctzll(chunk->block_size)];
}

static bool has_whole_pages(int64_t block_size)
{
    return block_size >= getpagesize();
}

void *heap_allocate(int64_t bytes, int64_t alignment, bool zeroes)
{
    int64_t least = max64(max64(bytes, alignment), CACHE_LINE);
    if (least > LARGEST_BLOCK || !could_exist(bytes))
        return NULL;
    int order = 64 - __builtin_clzll(least - 1);
    int64_t block_size = (int64_t)1 << order;
    struct size_class *class = &classes[order];
    char *block;
    if (class->freed_count > 0) {
        block = class->freed[--class->freed_count];
    } else if ((class->newest && class->carved < class->newest->size) || add_chunk(class, block_size)) {
        block = class->newest->base + class->carved;
        class->carved += block_size;
    } else {
        return NULL;
    }
    uint8_t *state = state_of(chunk_of(block), block);
    if (*state == BLOCK_DIRTY && has_whole_pages(block_size))
        retained -= block_size;
    if (*state == BLOCK_DIRTY && zeroes)
        memset(block, 0, bytes);
    *state = BLOCK_IN_USE;
    return block;
}

bool heap_free(void *block)
{
    struct chunk *chunk = chunk_of(block);
    if (!chunk || ((uintptr_t)block & (chunk->block_size - 1)) || *state_of(chunk, block) != BLOCK_IN_USE)
        return false;
    int64_t size = chunk->block_size;
    bool is_returned = has_whole_pages(size) && retained + size > RETENTION &&
                       madvise(block, size, chunk->file_offset >= 0 ? MADV_REMOVE : MADV_DONTNEED) == 0;
    if (has_whole_pages(size) && !is_returned)
        retained += size;
    *state_of(chunk, block) = is_returned ? BLOCK_ZERO : BLOCK_DIRTY;
    struct size_class *class = &classes[__builtin_ctzll(size)];
    class->freed[class->freed_count++] = block;
    return true;
}

struct heap_name heap_name(void)
{
    return name;
}

struct heap_place heap_place_of(const void *address, int64_t bytes)
{
    const struct chunk *chunk = chunk_of(address);
    if (!chunk || chunk->file_offset < 0 || bytes > chunk->base + chunk->size - (const char *)address)
        return (struct heap_place){0};
    return (struct heap_place){chunk->file_offset, chunk->size, (const char *)address - chunk->base};
}
