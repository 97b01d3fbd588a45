/* A rank's own reads and writes. A write touches only the bytes of the view, so it needs no lock on the file. */
#include "io/access.h"
#include "io/mover.h"
#include "object/error.h"
#include "type/external32.h"

/* Moves the next `bytes` of the access, which lie in order at `data`. It stops early at the end of the file. */
static int move_packed(struct access *access, struct mover *mover, char *data, int64_t bytes)
{
    struct span rest = {access->positions.start + mover->moved, access->positions.start + mover->moved + bytes};
    struct run runs[RUNS_AT_ONCE];
    int error = MPI_SUCCESS;
    while (rest.start < rest.end && !error && !mover->is_at_end) {
        int64_t before = mover->moved;
        error = mover_move(mover, runs, view_runs(&access->file->view, rest, runs, RUNS_AT_ONCE), data);
        data += mover->moved - before;
        rest.start += mover->moved - before;
    }
    return error;
}

static int pack_and_move(struct access *access, struct mover *mover, char *staging, int64_t room)
{
    int64_t bytes = span_length(access->positions);
    int error = MPI_SUCCESS;
    for (int64_t done = 0; !error && done < bytes && !mover->is_at_end; done += room) {
        struct cursor memory = access_memory_at(access, access->positions.start + done);
        int64_t piece = min64(room, bytes - done);
        if (access->direction == WRITING)
            cursor_pack(&memory, staging, piece);
        error = move_packed(access, mover, staging, piece);
        if (access->direction == READING && mover->moved > done)
            cursor_unpack(&memory, staging, mover->moved - done);
    }
    return error;
}

/* Each piece ends between two scalars. */
static int convert_and_move(struct access *access, struct mover *mover, char *staging, int64_t room)
{
    struct type *type = access->type;
    struct cursor memory = cursor_over(access->buffer, access->count, type);
    int64_t bytes = span_length(access->positions);
    int error = MPI_SUCCESS;
    while (!error && mover->moved < bytes && !mover->is_at_end) {
        int64_t end = type_measure(type, min64(mover->moved + room, bytes), IN_EXTERNAL32, IN_BYTES);
        if (access->direction == WRITING)
            external32_encode(&memory, type, end - memory.position, staging);
        error = move_packed(access, mover, staging, type_measure(type, end, IN_BYTES, IN_EXTERNAL32) - mover->moved);
        if (access->direction == READING) {
            end = type_measure(type, mover->moved, IN_EXTERNAL32, IN_BYTES);
            external32_decode(&memory, type, end - memory.position, staging);
        }
    }
    return error;
}

static int move_through_staging(struct access *access, struct mover *mover)
{
    int64_t room = min64(span_length(access->positions), max64(access->file->hints.window_bytes, 64 * KIB));
    char *staging = malloc(room);
    if (!staging)
        return fail_for_memory("packing the data");
    int error = (access->converts_in_pieces ? convert_and_move : pack_and_move)(access, mover, staging, room);
    free(staging);
    return error;
}

static int move(struct access *access)
{
    struct mover mover = {&access->file->storage, access->direction};
    if (access->direction == WRITING && view_is_ordered_in(&access->file->view, access->positions))
        mover.end = view_offset(&access->file->view, access->positions.end - 1) + 1;
    int error = access->memory.type || access->converts_in_pieces
                    ? move_through_staging(access, &mover)
                    : move_packed(access, &mover, access->memory.base, span_length(access->positions));
    access->moved = mover.moved;
    mover_clear(&mover);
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
