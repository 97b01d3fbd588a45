#include "rma/regions.h"

#include "generated/rma.h"
#include "rma/guard.h"
#include "rma/neighbour.h"

/* The number of regions that start at or before the address. */
static int64_t count_up_to(const struct region *regions, int64_t count, int64_t address)
{
    int64_t low = 0;
    while (low < count) {
        int64_t middle = (low + count) / 2;
        if (regions[middle].address <= address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static const struct region *region_at(const struct region *regions, int64_t count, int64_t address)
{
    int64_t before = count_up_to(regions, count, address);
    return before > 0 && address - regions[before - 1].address < regions[before - 1].size ? &regions[before - 1] : NULL;
}

/* An access may run from one region into the next, and a datatype may jump between them. */
static bool is_covered(const struct region *regions, int64_t count, const struct access *access)
{
    struct cursor cursor = access_target(access, 0);
    for (struct run run; cursor.position < access->bytes;) {
        cursor_runs(&cursor, access->bytes - cursor.position, &run, 1);
        for (int64_t at = access->offset + run.offset, end = at + run.length; at < end;) {
            const struct region *region = region_at(regions, count, at);
            if (!region)
                return false;
            at = region->address + region->size;
        }
    }
    return true;
}

static bool is_in_recent(const struct win *win, int rank, int64_t start, int64_t end)
{
    return win->recent.rank == rank && start >= win->recent.address && end - win->recent.address <= win->recent.size &&
           win->recent.version == load_relaxed(&win->targets[rank].control->regions_version);
}

static enum placement place_in_recent(const struct win *win, uintptr_t *origin)
{
    *origin = (uintptr_t)win->recent.mapped - win->recent.address;
    return win->recent.mapped ? IN_MAPPED_MEMORY : IN_BOUNDS;
}

static enum placement search(struct win *win, int rank, const struct access *access, int64_t start, int64_t end,
                             uintptr_t *origin)
{
    const struct target *target = &win->targets[rank];
    int64_t count = target->control->region_count;
    const struct region *regions = neighbour_map(target->neighbour, target->control->regions);
    if (!regions)
        return count > 0 ? UNKNOWN_TO_ORIGIN : OUT_OF_BOUNDS;
    const struct region *region = region_at(regions, count, start);
    if (!region || end - region->address > region->size)
        return is_covered(regions, count, access) ? IN_BOUNDS : OUT_OF_BOUNDS;
    win->recent.rank = rank;
    win->recent.version = load_relaxed(&target->control->regions_version);
    win->recent.address = region->address;
    win->recent.size = region->size;
    win->recent.mapped = neighbour_map(target->neighbour, region->place);
    return place_in_recent(win, origin);
}

static enum placement place_in_regions(struct win *win, int rank, const struct access *access, int64_t start,
                                       int64_t end, uintptr_t *origin)
{
    struct control *control = win->targets[rank].control;
    if (rank == win->rank) {
        const struct region *region = region_at(win->regions, control->region_count, start);
        bool is_inside = region && end - region->address <= region->size;
        return is_inside || is_covered(win->regions, control->region_count, access) ? IN_MAPPED_MEMORY : OUT_OF_BOUNDS;
    }
    if (!control)
        return UNKNOWN_TO_ORIGIN;
    if (is_in_recent(win, rank, start, end))
        return place_in_recent(win, origin);
    guard_take(win, rank);
    enum placement placement = search(win, rank, access, start, end, origin);
    guard_release(control);
    return placement;
}

enum placement place_access(struct win *win, int rank, const struct access *access, uintptr_t *origin)
{
    const struct target *target = &win->targets[rank];
    int64_t start, end;
    *origin = (uintptr_t)target->mapped;
    if (!access_span(access, &start, &end) || start < 0)
        return OUT_OF_BOUNDS;
    if (window_is_dynamic(win))
        return place_in_regions(win, rank, access, start, end, origin);
    return end > target->size ? OUT_OF_BOUNDS : target->mapped ? IN_MAPPED_MEMORY : IN_BOUNDS;
}

int bad_range(const struct win *win, int rank, const struct access *access)
{
    int64_t start, end;
    if (!access_span(access, &start, &end))
        start = access->offset, end = start;
    int64_t bytes = end > start ? end - start : access->bytes;
    if (window_is_dynamic(win))
        return fail(MPI_ERR_RMA_RANGE,
                    "%" PRId64 " bytes at address %#" PRIx64 " are not all in memory that rank %d has attached to %s",
                    bytes, start, rank, window_label(win));
    return fail(MPI_ERR_RMA_RANGE,
                "%" PRId64 " bytes at offset %" PRId64 " are outside %s, which has %" PRId64 " bytes on rank %d", bytes,
                start, window_label(win), win->targets[rank].size, rank);
}

static int check_is_dynamic(const struct win *win)
{
    if (window_is_dynamic(win))
        return MPI_SUCCESS;
    return fail(MPI_ERR_RMA_FLAVOR, "%s was not made by MPI_Win_create_dynamic", window_label(win));
}

static bool make_room(struct win *win, struct control *control)
{
    if (control->region_count < win->region_capacity)
        return true;
    int64_t capacity = max64(2 * win->region_capacity, 8), bytes = capacity * (int64_t)sizeof(struct region);
    struct region *regions = heap_allocate(bytes, 1, false);
    if (!regions)
        return false;
    copy_bytes(regions, win->regions, control->region_count * sizeof *regions);
    control->regions = heap_place_of(regions, bytes);
    heap_free(win->regions);
    win->regions = regions;
    win->region_capacity = capacity;
    return true;
}

static int insert(struct win *win, struct control *control, struct region region)
{
    int64_t count = control->region_count, at = count_up_to(win->regions, count, region.address);
    if (region_at(win->regions, count, region.address) ||
        count_up_to(win->regions, count, region.address + region.size - 1) > at)
        return fail(MPI_ERR_RMA_ATTACH, "the %" PRId64 " bytes at %#" PRIx64 " overlap memory that is attached to %s",
                    region.size, region.address, window_label(win));
    if (!make_room(win, control))
        return fail(MPI_ERR_RMA_ATTACH, "there is no memory to note another region in");
    memmove(&win->regions[at + 1], &win->regions[at], (count - at) * sizeof region);
    win->regions[at] = region;
    control->region_count++;
    return MPI_SUCCESS;
}

int ferry_win_attach(struct win *win, void *base, int64_t size)
{
    int error = check_is_dynamic(win);
    if (error)
        return error;
    if (size < 0 || (intptr_t)base > INT64_MAX - size)
        return fail(MPI_ERR_SIZE, "size is %" PRId64 ", which no memory has", size);
    if (size == 0) {
        win->empty_region_count++;
        return MPI_SUCCESS;
    }
    guard_take(win, win->rank);
    error = insert(win, own_control(win), (struct region){(intptr_t)base, size, heap_place_of(base, size)});
    guard_release(own_control(win));
    return error;
}

int ferry_win_detach(struct win *win, const void *base)
{
    int error = check_is_dynamic(win);
    if (error)
        return error;
    struct control *control = own_control(win);
    guard_take(win, win->rank);
    int64_t after = count_up_to(win->regions, control->region_count, (intptr_t)base);
    if (after > 0 && win->regions[after - 1].address == (intptr_t)base) {
        memmove(&win->regions[after - 1], &win->regions[after], (control->region_count - after) * sizeof *win->regions);
        control->region_count--;
        control->regions_version++;
    } else if (win->empty_region_count > 0) {
        win->empty_region_count--;
    } else {
        error = fail(MPI_ERR_BASE, "base is %p, where no memory is attached to %s", base, window_label(win));
    }
    guard_release(control);
    return error;
}
