/* Chooses how a collective access is done: by each rank for itself, or in two phases. */
#include "io/team.h"
#include "io/two_phase.h"

enum {
    SAMPLED_RUNS = 64,
    /* Pieces from these sizes on are moved where they lie. */
    LARGE_LOCAL_READ = 64 * KIB,
    LARGE_LOCAL_WRITE = 128 * KIB,
    LARGE_REMOTE_PIECE = MIB,
};

static bool has_small_pieces(const struct access *access, struct span positions)
{
    const struct file *file = access->file;
    int64_t large = !file->storage.is_local        ? LARGE_REMOTE_PIECE
                    : access->direction == READING ? LARGE_LOCAL_READ
                                                   : LARGE_LOCAL_WRITE;
    struct run runs[SAMPLED_RUNS];
    /* The start may be unlike the rest, so the middle is looked at too. */
    for (int half = 0; half < 2; half++) {
        struct span sample = {positions.start + half * (span_length(positions) / 2), positions.end};
        int count = view_runs(&file->view, sample, runs, SAMPLED_RUNS);
        int64_t bytes = 0;
        for (int i = 0; i < count; i++)
            bytes += runs[i].length;
        if (count > 2 && bytes / count < large)
            return true;
    }
    return false;
}

/* A read is cut short at the end of the file beforehand, so that every rank knows what every other gets. */
static int describe(const struct access *access, struct share *share)
{
    const struct view *view = &access->file->view;
    struct span positions = access->positions;
    *share = (struct share){.is_unfit = access->error != MPI_SUCCESS};
    if (span_length(positions) == 0)
        return access->error;
    if (!view_is_ordered_in(view, positions)) {
        share->is_unfit = true;
        return MPI_SUCCESS;
    }
    if (access->direction == READING) {
        int64_t size;
        int error = UNLOCKED(storage_size(&access->file->storage, &size));
        if ((share->is_unfit = error))
            return error;
        positions.end = view_seek(view, positions, size);
    }
    share->positions = positions;
    if (span_length(positions) > 0) {
        share->hull = view_hull(view, positions);
        share->has_small_pieces = has_small_pieces(access, positions);
    }
    return MPI_SUCCESS;
}

/* Gathering pays where pieces are small, and other ranks' lie between them. */
static bool should_gather(const struct share *shares, int size, enum buffering buffering)
{
    bool has_data = false, has_small = false, is_interleaved = false;
    struct span so_far = {INT64_MAX, 0};
    for (const struct share *share = shares; share < shares + size; share++) {
        if (share->is_unfit)
            return false;
        if (span_length(share->positions) == 0)
            continue;
        has_data = true;
        has_small |= share->has_small_pieces;
        is_interleaved |= share->hull.start < so_far.end && so_far.start < share->hull.end;
        so_far = (struct span){min64(so_far.start, share->hull.start), max64(so_far.end, share->hull.end)};
    }
    return buffering == BUFFERING_ALWAYS ? has_data : has_small && is_interleaved;
}

static int compare_and_move(struct access *access, enum buffering buffering)
{
    const struct file *file = access->file;
    int size = file->comm->local->size;
    struct share own, *shares = must_allocate(size * sizeof own);
    int error = describe(access, &own);
    int trouble = team_gather(file, access->is_nonblocking, &own, shares, sizeof own);
    if (trouble || error)
        error = trouble ? trouble : error;
    else
        error = should_gather(shares, size, buffering) ? two_phase(access, shares) : access_independently(access);
    free(shares);
    return error;
}

bool access_may_gather(const struct access *access)
{
    const struct file *file = access->file;
    enum buffering buffering = file->hints.buffering[access->direction];
    bool is_wanted = buffering == BUFFERING_ALWAYS || (buffering == BUFFERING_AUTOMATIC && file->has_gaps);
    return access->is_collective && is_wanted && !file->is_atomic && file->comm->local->size > 1;
}

int access_collectively(struct access *access)
{
    const struct file *file = access->file;
    int error = access->error;
    if (access_may_gather(access))
        error = compare_and_move(access, file->hints.buffering[access->direction]);
    else if (!error)
        error = access_independently(access);
    /* One rank's data may have been lost by another. */
    int agreed = team_agree(file, access->is_nonblocking, error);
    if (agreed)
        access->moved = 0;
    return agreed;
}
