/* A rank's own reads and writes. A write touches only the bytes of the view, so it needs no lock on the file. */
#include "io/access.h"
#include "object/error.h"

enum {
    RUNS_AT_ONCE = 1024,
    SIEVE_BYTES = 256 * KIB,
    /* Reading a gap up to this long, and dropping it, is cheaper than another call. */
    LONGEST_LOCAL_GAP = 2 * KIB,
    LONGEST_REMOTE_GAP = 64 * KIB,
};

/* Counts the runs, from the first on, that one read should fetch together. */
static int count_neighbours(const struct storage *storage, const struct run *runs, int count)
{
    int64_t longest_gap = storage->is_local ? LONGEST_LOCAL_GAP : LONGEST_REMOTE_GAP;
    int taken = 1;
    for (; taken < count; taken++) {
        int64_t gap = runs[taken].offset - runs[taken - 1].offset - runs[taken - 1].length;
        if (gap < 0 || gap > longest_gap || runs[taken].offset + runs[taken].length - runs->offset > SIEVE_BYTES)
            break;
    }
    return taken;
}

static int read_through_sieve(struct access *access, const struct run *runs, int count, char **sieve, char *data)
{
    if (!*sieve && !(*sieve = malloc(SIEVE_BYTES)))
        return fail_for_memory("reading the file");
    int64_t start = runs->offset, bytes = runs[count - 1].offset + runs[count - 1].length - start, found = 0, kept = 0;
    int error = storage_move(&access->file->storage, READING, *sieve, bytes, start, &found);
    for (int i = 0; i < count && runs[i].offset - start < found; i++) {
        int64_t at = runs[i].offset - start, length = min64(runs[i].length, found - at);
        copy_bytes(data + kept, *sieve + at, length);
        kept += length;
    }
    access->moved += kept;
    return error;
}

/* Moves the next `bytes` of the access, which lie in order at `data`. It stops early at the end of the file. */
static int move_packed(struct access *access, char *data, int64_t bytes, char **sieve)
{
    const struct file *file = access->file;
    struct span rest = {access->positions.start + access->moved, access->positions.start + access->moved + bytes};
    struct run runs[RUNS_AT_ONCE];
    while (rest.start < rest.end) {
        int count = view_runs(&file->view, rest, runs, RUNS_AT_ONCE);
        for (int i = 0, taken; i < count; i += taken) {
            taken = access->direction == READING ? count_neighbours(&file->storage, runs + i, count - i) : 1;
            int error = taken > 1 ? read_through_sieve(access, runs + i, taken, sieve, data)
                                  : storage_move(&file->storage, access->direction, data, runs[i].length,
                                                 runs[i].offset, &access->moved);
            for (int j = i; j < i + taken; j++) {
                data += runs[j].length;
                rest.start += runs[j].length;
            }
            if (error || access->positions.start + access->moved < rest.start)
                return error;
        }
    }
    return MPI_SUCCESS;
}

static int move_through_staging(struct access *access, char **sieve)
{
    int64_t bytes = span_length(access->positions),
            room = min64(bytes, max64(access->file->hints.window_bytes, 64 * KIB));
    char *staging = malloc(room);
    int error = staging ? MPI_SUCCESS : fail_for_memory("packing the data");
    for (int64_t done = 0; !error && done < bytes && done == access->moved; done += room) {
        struct cursor memory = access_memory_at(access, access->positions.start + done);
        int64_t piece = min64(room, bytes - done);
        if (access->direction == WRITING)
            cursor_pack(&memory, staging, piece);
        error = move_packed(access, staging, piece, sieve);
        if (access->direction == READING && access->moved > done)
            cursor_unpack(&memory, staging, access->moved - done);
    }
    free(staging);
    return error;
}

static int move(struct access *access)
{
    char *sieve = NULL;
    int error = access->memory.type ? move_through_staging(access, &sieve)
                                    : move_packed(access, access->memory.base, span_length(access->positions), &sieve);
    free(sieve);
    return error;
}

static int move_atomically(struct access *access)
{
    struct storage *storage = &access->file->storage;
    struct span hull = view_hull(&access->file->view, access->positions);
    int error = storage_lock(storage, access->direction, hull.start, hull.end);
    if (error)
        return error;
    error = move(access);
    int unlocking_error = storage_unlock(storage);
    return unlocking_error ? unlocking_error : error;
}

int access_independently(struct access *access)
{
    if (span_length(access->positions) == 0)
        return MPI_SUCCESS;
    bool needs_lock = access->file->is_atomic && !(access->file->amode & MPI_MODE_RDONLY);
    return UNLOCKED(needs_lock ? move_atomically(access) : move(access));
}
