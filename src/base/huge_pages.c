#include "base/huge_pages.h"

#include "base/settings.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

/* From Linux 6.1. Older kernels refuse it, and older headers lack it. */
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

/* A collapse takes as long as it saves on this much traffic. */
#define PAYBACK (16 * HUGE_PAGE)
/* The memory may since have been filled, or freed and mapped anew, so a region is tried again, ever more seldom. */
enum { RETRY_FACTOR = 4, REGIONS = 2048 };

uint32_t huge_pages_made;

static struct region {
    uintptr_t start;
    int64_t traffic, due;
} regions[REGIONS];

/* MADV_COLLAPSE pays no heed to this choice of the administrator's. */
static bool does_host_allow(void)
{
    char choices[64] = "";
    FILE *file = fopen("/sys/kernel/mm/transparent_hugepage/enabled", "re");
    bool is_read = file && fgets(choices, sizeof choices, file);
    if (file)
        fclose(file);
    return is_read && !strstr(choices, "[never]");
}

/* A collapse fills in the pages that are missing, and must not make the process much larger. */
static bool is_mostly_resident(uintptr_t start)
{
    unsigned char pages[HUGE_PAGE / SMALL_PAGE] = {0};
    size_t resident = 0;
    if (mincore((void *)start, HUGE_PAGE, pages) != 0)
        return false;
    for (size_t i = 0; i < sizeof pages; i++)
        resident += pages[i] & 1;
    return resident >= sizeof pages * 3 / 4;
}

static COLD void collapse(struct region *region)
{
    static enum { UNKNOWN, ALLOWED, FORBIDDEN } permission;
    if (permission == UNKNOWN)
        permission = settings.huge_pages && does_host_allow() ? ALLOWED : FORBIDDEN;
    bool is_first_try = region->due == PAYBACK;
    region->due = region->traffic * RETRY_FACTOR;
    if (permission == ALLOWED && is_mostly_resident(region->start))
        huge_pages_made += madvise((void *)region->start, HUGE_PAGE, MADV_COLLAPSE) == 0 && is_first_try;
}

void huge_pages_note_traffic(const void *start, int64_t bytes)
{
    for (uintptr_t at = (uintptr_t)start, end = at + bytes, next; at < end; at = next) {
        struct region *region = &regions[at / HUGE_PAGE % REGIONS];
        uintptr_t region_start = at - at % HUGE_PAGE;
        next = region_start + HUGE_PAGE;
        if (region->start != region_start)
            *region = (struct region){.start = region_start, .due = PAYBACK};
        region->traffic += (int64_t)((next < end ? next : end) - at);
        if (unlikely(region->traffic >= region->due))
            collapse(region);
    }
}

void *huge_pages_map_aligned(int fd, size_t size)
{
    char *room = mmap(NULL, size + HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        return room;
    size_t before = HUGE_PAGE - (uintptr_t)room % HUGE_PAGE;
    munmap(room, before);
    munmap(room + before + size, HUGE_PAGE - before);
    return mmap(room + before, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE | MAP_FIXED, fd, 0);
}
