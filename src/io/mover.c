#include "io/mover.h"

#include "base/memory.h"
#include "object/error.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    LONGEST_GROUP = 256 * KIB,
    /* Reading a gap up to this long, and dropping it, is cheaper than another call. */
    LONGEST_LOCAL_GAP = 2 * KIB,
    LONGEST_REMOTE_GAP = 64 * KIB,
    /* A mapping costs a fault for each page, which pays only where a page takes several runs. */
    FEWEST_MAPPED_RUNS = 16,
    LONGEST_MAPPED_PERIOD = KIB,
    MAPPING_BYTES = 8 * MIB,
};

static int64_t end_of(const struct run *run)
{
    return run->offset + run->length;
}

/* Counts the runs, from the first on, that lie close together. */
static int count_neighbours(const struct storage *storage, const struct run *runs, int count)
{
    int64_t longest_gap = storage->is_local ? LONGEST_LOCAL_GAP : LONGEST_REMOTE_GAP;
    int taken = 1;
    for (; taken < count; taken++) {
        int64_t gap = runs[taken].offset - end_of(&runs[taken - 1]);
        if (gap < 0 || gap > longest_gap || end_of(&runs[taken]) - runs->offset > LONGEST_GROUP)
            break;
    }
    return taken;
}

static int read_group(struct mover *mover, const struct run *runs, int count, char *data)
{
    if (count > 1 && !mover->sieve && !(mover->sieve = malloc(LONGEST_GROUP)))
        return fail_for_memory("reading the file");
    int64_t start = runs->offset, bytes = end_of(&runs[count - 1]) - start, found = 0;
    int error = storage_move(mover->storage, READING, count > 1 ? mover->sieve : data, bytes, start, &found);
    int64_t kept = count > 1 ? 0 : found;
    for (int i = 0; count > 1 && i < count && runs[i].offset - start < found; i++) {
        int64_t at = runs[i].offset - start, length = min64(runs[i].length, found - at);
        copy_bytes(data + kept, mover->sieve + at, length);
        kept += length;
    }
    mover->moved += kept;
    mover->is_at_end = found < bytes;
    return error;
}

static void unmap(struct mover *mover)
{
    if (mover->mapping)
        munmap(mover->mapping, MAPPING_BYTES);
    mover->mapping = NULL;
}

/* A fault reads ahead only as far as the file goes, and pages come twice as fast in long stretches. Unlike ftruncate,
 * this never shortens what another rank has written. It is only a hint, so it may fail. */
static void lengthen_file(const struct mover *mover)
{
    int64_t size, wanted = min64(mover->end, mover->mapping_offset + MAPPING_BYTES);
    if (!storage_size(mover->storage, &size) && wanted - size > LONGEST_GROUP)
        (void)!fallocate(mover->storage->fd, 0, wanted - 1, 1);
}

static bool map(struct mover *mover, int64_t start, int64_t end)
{
    if (mover->mapping && start >= mover->mapping_offset && end - mover->mapping_offset <= MAPPING_BYTES)
        return true;
    unmap(mover);
    mover->mapping_offset = start - start % (MAPPING_BYTES / 2);
    void *mapping =
        mmap(NULL, MAPPING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, mover->storage->fd, mover->mapping_offset);
    mover->mapping = mapping == MAP_FAILED ? NULL : mapping;
    lengthen_file(mover);
    return mover->mapping;
}

/* Stores the runs straight into the page cache. The kernel does the copying, so a full disk is a failed call here, and
 * not a SIGBUS. On any failure the caller writes the runs again, one by one, and so learns the reason. */
static bool write_mapped(struct mover *mover, const struct run *runs, int count, char *data)
{
    const struct run *last = &runs[count - 1];
    if (!map(mover, runs->offset, end_of(last)))
        return false;
    struct iovec to[RUNS_AT_ONCE], from = {data, 0};
    for (int i = 0; i < count - 1; i++) {
        to[i] = (struct iovec){mover->mapping + (runs[i].offset - mover->mapping_offset), runs[i].length};
        from.iov_len += runs[i].length;
    }
    /* A mapping cannot make the file longer, so the last run goes first, in the usual way. */
    if (storage_move(mover->storage, WRITING, data + from.iov_len, last->length, last->offset, &(int64_t){0}) ||
        process_vm_readv(getpid(), to, count - 1, &from, 1, 0) != (ssize_t)from.iov_len)
        return false;
    mover->moved += (int64_t)from.iov_len + last->length;
    return true;
}

static int write_group(struct mover *mover, const struct run *runs, int count, char *data)
{
    bool is_dense =
        count >= FEWEST_MAPPED_RUNS && (end_of(&runs[count - 1]) - runs->offset) / count <= LONGEST_MAPPED_PERIOD;
    /* A network file system would write whole pages back, over what other hosts have written. */
    if (is_dense && mover->storage->is_local && !mover->cannot_map) {
        if (write_mapped(mover, runs, count, data))
            return MPI_SUCCESS;
        mover->cannot_map = true;
    }
    int error = MPI_SUCCESS;
    for (int i = 0; i < count && !error; data += runs[i++].length)
        error = storage_move(mover->storage, WRITING, data, runs[i].length, runs[i].offset, &mover->moved);
    return error;
}

int mover_move(struct mover *mover, const struct run *runs, int count, char *data)
{
    int64_t before = mover->moved;
    int error = MPI_SUCCESS;
    for (int i = 0, taken; i < count && !error && !mover->is_at_end; i += taken) {
        taken = count_neighbours(mover->storage, runs + i, count - i);
        error = (mover->direction == READING ? read_group : write_group)(mover, runs + i, taken,
                                                                         data + (mover->moved - before));
    }
    return error;
}

void mover_clear(struct mover *mover)
{
    unmap(mover);
    free(mover->sieve);
}
