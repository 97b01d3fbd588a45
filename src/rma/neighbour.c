#include "rma/neighbour.h"

#include "base/memory.h"
#include "boot/job.h"

#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

struct mapping {
    struct mapping *next;
    int64_t file_offset, size;
    char *base;
};

struct neighbour {
    int process, references;
    struct heap_name name;
    struct mapping *mappings;
};

static void *neighbours_by_process;

static int compare_processes(const void *first, const void *second)
{
    return ((const struct neighbour *)first)->process - ((const struct neighbour *)second)->process;
}

struct neighbour *neighbour_open(int process, struct heap_name name)
{
    struct neighbour **known =
        tfind(&(struct neighbour){.process = process}, &neighbours_by_process, compare_processes);
    struct neighbour *neighbour = known ? *known : must_allocate(sizeof *neighbour);
    neighbour->process = process;
    neighbour->name = name;
    neighbour->references++;
    if (!known)
        tsearch(neighbour, &neighbours_by_process, compare_processes);
    return neighbour;
}

/* This job's mappings stay for the next window. Another job may end, and they would keep its memory alive. */
void neighbour_close(struct neighbour *neighbour)
{
    if (!neighbour || --neighbour->references > 0 || neighbour->process < job.size)
        return;
    while (neighbour->mappings) {
        struct mapping *mapping = neighbour->mappings;
        neighbour->mappings = mapping->next;
        munmap(mapping->base, mapping->size);
        free(mapping);
    }
    tdelete(neighbour, &neighbours_by_process, compare_processes);
    free(neighbour);
}

/* On another host or in another namespace the pid is a stranger's, so the file's name is checked first. */
static int open_heap(struct heap_name name)
{
    char path[48], expected[48], link[64] = "";
    snprintf(path, sizeof path, "/proc/%d/fd/%d", name.pid, name.fd);
    int length = snprintf(expected, sizeof expected, "/memfd:" HEAP_NAME_FORMAT, name.token);
    if (readlink(path, link, sizeof link) < length || memcmp(link, expected, length) != 0)
        return -1;
    return open(path, O_RDWR | O_CLOEXEC);
}

void *neighbour_map(struct neighbour *neighbour, struct heap_place place)
{
    if (place.chunk_size == 0)
        return NULL;
    for (const struct mapping *each = neighbour->mappings; each; each = each->next)
        if (each->file_offset == place.chunk_offset)
            return each->base + place.offset_in_chunk;
    int fd = open_heap(neighbour->name);
    if (fd < 0)
        return NULL;
    char *base = mmap(NULL, place.chunk_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, place.chunk_offset);
    close(fd);
    if (base == MAP_FAILED)
        return NULL;
    /* A core dump would fill in every page, and a child has no business here. */
    madvise(base, place.chunk_size, MADV_DONTDUMP);
    madvise(base, place.chunk_size, MADV_DONTFORK);
    struct mapping *mapping = must_allocate(sizeof *mapping);
    *mapping = (struct mapping){neighbour->mappings, place.chunk_offset, place.chunk_size, base};
    neighbour->mappings = mapping;
    return base + place.offset_in_chunk;
}
