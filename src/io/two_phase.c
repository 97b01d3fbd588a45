#include "io/two_phase.h"

#include "io/batch.h"
#include "io/mover.h"
#include "io/team.h"
#include "object/error.h"

#define NO_ROUND INT64_MAX

/* What a rank has in one window. */
struct piece {
    int rank;
    struct span positions;
    char *packed;
};

struct exchange {
    struct access *access;
    struct file *file;
    const struct share *shares;
    int64_t window_bytes;
    int error; /* of the file. The rounds go on after it, because the other ranks count on their messages. */

    /* As the owner of data. */
    struct span rest;
    struct piece *own_pieces;
    int own_piece_count;
    char *own_staging; /* only where the user's buffer has gaps */
    struct batch own_messages;

    /* As an aggregator. */
    int index;
    struct span *rests;
    struct piece *pieces;
    int piece_count;
    struct span filled;    /* the offsets from the first byte of any piece to the last */
    struct span unwritten; /* the offsets of an image that is complete, and marked */
    char *image, *staging, *mask;
    struct batch messages;
};

static struct span window_of(const struct exchange *exchange, int64_t round, int index)
{
    __int128 start = ((__int128)round * exchange->file->hints.aggregators + index) * exchange->window_bytes;
    __int128 end = start + exchange->window_bytes;
    return (struct span){start < INT64_MAX ? (int64_t)start : INT64_MAX, end < INT64_MAX ? (int64_t)end : INT64_MAX};
}

static int64_t first_window(const struct exchange *exchange, const struct view *view, struct span positions)
{
    return view_offset(view, positions.start) / exchange->window_bytes;
}

/* Rounds in which a rank has nothing to do are skipped, so a sparse file costs no more than its data. */
static int64_t next_round(const struct exchange *exchange)
{
    const struct file *file = exchange->file;
    int64_t window = NO_ROUND;
    if (span_length(exchange->rest) > 0)
        window = first_window(exchange, &file->view, exchange->rest);
    for (int rank = 0; exchange->index >= 0 && rank < file->comm->local->size; rank++)
        if (span_length(exchange->rests[rank]) > 0)
            window = min64(window, first_window(exchange, &file->views[rank], exchange->rests[rank]));
    return window == NO_ROUND ? NO_ROUND : window / file->hints.aggregators;
}

/* Takes from the front of `rest` what lies before `offset`, which is known to be at most `most` bytes. */
static struct span take_before(const struct view *view, struct span *rest, int64_t offset, int64_t most)
{
    struct span taken = {rest->start, rest->start};
    if (span_length(*rest) > 0 && view_offset(view, rest->start) < offset)
        taken.end = view_seek(view, (struct span){rest->start, rest->start + min64(span_length(*rest), most)}, offset);
    rest->start = taken.end;
    return taken;
}

static void start_own_messages(struct exchange *exchange, int64_t round)
{
    const struct access *access = exchange->access;
    const struct file *file = exchange->file;
    char *staging = exchange->own_staging;
    exchange->own_piece_count = 0;
    for (int index = 0; index < file->hints.aggregators; index++) {
        int64_t end = window_of(exchange, round, index).end;
        struct piece piece = {aggregator_rank(file, index),
                              take_before(&file->view, &exchange->rest, end, exchange->window_bytes)};
        int64_t bytes = span_length(piece.positions);
        if (bytes == 0 || index == exchange->index)
            continue;
        struct cursor memory = access_memory_at(access, piece.positions.start);
        piece.packed = staging ? staging : cursor_address(&memory);
        if (staging && access->direction == WRITING)
            cursor_pack(&memory, staging, bytes);
        if (staging)
            staging += bytes;
        if (access->direction == WRITING)
            batch_send(&exchange->own_messages, file, piece.packed, bytes, piece.rank);
        else
            batch_receive(&exchange->own_messages, file, piece.packed, bytes, piece.rank);
        exchange->own_pieces[exchange->own_piece_count++] = piece;
    }
}

static void finish_own_messages(struct exchange *exchange)
{
    if (batch_wait(&exchange->own_messages) || !exchange->own_staging || exchange->access->direction == WRITING)
        return;
    for (int i = 0; i < exchange->own_piece_count; i++) {
        const struct piece *piece = &exchange->own_pieces[i];
        struct cursor memory = access_memory_at(exchange->access, piece->positions.start);
        cursor_unpack(&memory, piece->packed, span_length(piece->positions));
    }
}

static void find_pieces(struct exchange *exchange, int64_t round)
{
    const struct file *file = exchange->file;
    struct span window = window_of(exchange, round, exchange->index);
    int64_t round_end = window_of(exchange, round, file->hints.aggregators - 1).end;
    int64_t round_bytes = exchange->window_bytes * file->hints.aggregators;
    exchange->piece_count = 0;
    exchange->filled = (struct span){window.end, window.start};
    for (int rank = 0; rank < file->comm->local->size; rank++) {
        const struct view *view = &file->views[rank];
        struct span in_round = take_before(view, &exchange->rests[rank], round_end, round_bytes);
        take_before(view, &in_round, window.start, round_bytes);
        struct span positions = take_before(view, &in_round, window.end, exchange->window_bytes);
        if (span_length(positions) == 0)
            continue;
        struct span hull = view_hull(view, positions);
        exchange->filled =
            (struct span){min64(exchange->filled.start, hull.start), max64(exchange->filled.end, hull.end)};
        exchange->pieces[exchange->piece_count++] = (struct piece){rank, positions};
    }
}

static struct cursor place_of(const struct exchange *exchange, const struct piece *piece, char *image)
{
    return view_cursor(&exchange->file->views[piece->rank], piece->positions.start, image, exchange->filled.start);
}

/* Copies between a piece's place in the image, and its message or this rank's own buffer. */
static void copy_piece(struct exchange *exchange, const struct piece *piece)
{
    struct cursor place = place_of(exchange, piece, exchange->image);
    struct cursor data =
        piece->packed ? cursor_over_bytes(piece->packed) : access_memory_at(exchange->access, piece->positions.start);
    if (exchange->access->direction == WRITING)
        cursor_copy(&place, &data, span_length(piece->positions));
    else
        cursor_copy(&data, &place, span_length(piece->positions));
}

/* Marks the bytes of the image that some rank has written. Their number proves nothing, since pieces may overlap. */
static void mark_pieces(struct exchange *exchange)
{
    int64_t longest = 0;
    for (int i = 0; i < exchange->piece_count; i++)
        longest = max64(longest, span_length(exchange->pieces[i].positions));
    memset(exchange->staging, 1, longest);
    memset(exchange->mask, 0, span_length(exchange->filled));
    for (int i = 0; i < exchange->piece_count; i++) {
        struct cursor place = place_of(exchange, &exchange->pieces[i], exchange->mask);
        cursor_unpack(&place, exchange->staging, span_length(exchange->pieces[i].positions));
    }
}

/* Writes the marked runs of the image, which it packs in place. */
static int write_window(struct exchange *exchange)
{
    const char *mask = exchange->mask, *end = mask + span_length(exchange->unwritten);
    struct mover mover = {&exchange->file->storage, WRITING};
    struct run runs[RUNS_AT_ONCE];
    int error = MPI_SUCCESS;
    for (const char *run = mask; run && !error;) {
        char *packed = exchange->image + (run - mask), *next = packed;
        int count = 0;
        for (; run && count < RUNS_AT_ONCE; count++) {
            const char *gap = memchr(run, 0, end - run);
            runs[count] = (struct run){exchange->unwritten.start + (run - mask), (gap ? gap : end) - run};
            if (count > 0)
                memmove(next, exchange->image + (run - mask), runs[count].length);
            next += runs[count].length;
            run = gap ? memchr(gap, 1, end - gap) : NULL;
        }
        error = mover_move(&mover, runs, count, packed);
    }
    mover_clear(&mover);
    return error;
}

static int read_window(struct exchange *exchange)
{
    const struct storage *storage = &exchange->file->storage;
    int64_t bytes = span_length(exchange->filled), found = 0;
    int error = storage_move(storage, READING, exchange->image, bytes, exchange->filled.start, &found);
    return error || found == bytes ? error : fail(MPI_ERR_IO, "\"%s\" shrank while it was read", storage->path);
}

/* Pieces that overlap can add up to many windows, so they go in as many batches as the staging area needs. This starts
 * the messages of the one that begins at `piece`, and returns its end. */
static struct piece *start_batch(struct exchange *exchange, struct piece *piece)
{
    const struct file *file = exchange->file;
    for (int64_t used = 0; piece < exchange->pieces + exchange->piece_count; piece++) {
        int64_t bytes = span_length(piece->positions);
        if (piece->rank == file->comm->rank)
            continue;
        if (used + bytes > exchange->window_bytes)
            break;
        piece->packed = exchange->staging + used;
        used += bytes;
        if (exchange->access->direction == WRITING) {
            batch_receive(&exchange->messages, file, piece->packed, bytes, piece->rank);
        } else {
            copy_piece(exchange, piece);
            batch_send(&exchange->messages, file, piece->packed, bytes, piece->rank);
        }
    }
    return piece;
}

static void read_round(struct exchange *exchange)
{
    struct piece *end = exchange->pieces + exchange->piece_count;
    if (!exchange->error)
        exchange->error = UNLOCKED(read_window(exchange));
    for (struct piece *piece = exchange->pieces; piece < end && !batch_wait(&exchange->messages);)
        piece = start_batch(exchange, piece);
    for (struct piece *piece = exchange->pieces; piece < end; piece++)
        if (piece->rank == exchange->file->comm->rank)
            copy_piece(exchange, piece);
    batch_wait(&exchange->messages);
}

static void flush(struct exchange *exchange)
{
    if (span_length(exchange->unwritten) > 0 && !exchange->error)
        exchange->error = UNLOCKED(write_window(exchange));
    exchange->unwritten = (struct span){0};
}

/* A file system takes a host's writes to one file in turn. So every other aggregator keeps its image for a round, and
 * writes it while its neighbour is still putting one together. */
static void write_round(struct exchange *exchange)
{
    for (struct piece *piece = exchange->pieces, *end = piece + exchange->piece_count; piece < end;) {
        struct piece *batch_end = start_batch(exchange, piece);
        if (batch_wait(&exchange->messages))
            return;
        /* Before a long write, since other aggregators may need this rank's help to get their pieces. */
        if (batch_end == end)
            finish_own_messages(exchange);
        flush(exchange);
        /* In the order of the ranks, so that where they overlap, the same one wins in every window. */
        for (; piece < batch_end; piece++)
            copy_piece(exchange, piece);
    }
    mark_pieces(exchange);
    exchange->unwritten = exchange->filled;
    if (exchange->index % 2 == 1)
        flush(exchange);
}

static int run_round(struct exchange *exchange, int64_t round)
{
    start_own_messages(exchange, round);
    if (exchange->index >= 0)
        find_pieces(exchange, round);
    if (exchange->piece_count > 0)
        (exchange->access->direction == WRITING ? write_round : read_round)(exchange);
    finish_own_messages(exchange);
    return exchange->messages.error ? exchange->messages.error : exchange->own_messages.error;
}

/* A small access is spread over the aggregators too, in whole pages. */
static int64_t choose_window_bytes(const struct file *file, const struct share *shares)
{
    struct span all = {INT64_MAX, 0};
    for (int rank = 0; rank < file->comm->local->size; rank++)
        if (span_length(shares[rank].positions) > 0)
            all = (struct span){min64(all.start, shares[rank].hull.start), max64(all.end, shares[rank].hull.end)};
    int64_t even_part = min64(span_length(all) / file->hints.aggregators + 1, file->hints.window_bytes);
    return min64(round_up(even_part, 64 * KIB), file->hints.window_bytes);
}

static int allocate(struct exchange *exchange)
{
    const struct file *file = exchange->file;
    int size = file->comm->local->size;
    int64_t window = exchange->window_bytes,
            own_bytes = min64(span_length(exchange->rest), window * file->hints.aggregators);
    batch_init(&exchange->own_messages, file);
    batch_init(&exchange->messages, file);
    exchange->own_pieces = must_allocate(file->hints.aggregators * sizeof(struct piece));
    if (exchange->access->memory.type && own_bytes > 0 && !(exchange->own_staging = malloc(own_bytes)))
        return fail_for_memory("packing the data");
    if (exchange->index < 0)
        return MPI_SUCCESS;
    exchange->pieces = must_allocate(size * sizeof(struct piece));
    exchange->rests = must_allocate(size * sizeof(struct span));
    for (int rank = 0; rank < size; rank++)
        exchange->rests[rank] = exchange->shares[rank].positions;
    exchange->image = aligned_alloc(CACHE_LINE, round_up(3 * window, CACHE_LINE));
    if (!exchange->image)
        return fail_for_memory("collective buffering");
    exchange->staging = exchange->image + window;
    exchange->mask = exchange->staging + window;
    return MPI_SUCCESS;
}

static void clear(struct exchange *exchange)
{
    batch_clear(&exchange->own_messages);
    batch_clear(&exchange->messages);
    free(exchange->own_pieces);
    free(exchange->own_staging);
    free(exchange->pieces);
    free(exchange->rests);
    free(exchange->image);
}

int two_phase(struct access *access, const struct share *shares)
{
    struct file *file = access->file;
    struct exchange exchange = {.access = access,
                                .file = file,
                                .shares = shares,
                                .window_bytes = choose_window_bytes(file, shares),
                                .rest = shares[file->comm->rank].positions,
                                .index = own_aggregator_index(file)};
    int error = team_agree(file, access->is_nonblocking, allocate(&exchange));
    if (!error)
        error = two_phase_share_views(file, access->is_nonblocking);
    for (int64_t round; !error && (round = next_round(&exchange)) != NO_ROUND;)
        error = run_round(&exchange, round);
    flush(&exchange);
    clear(&exchange);
    access->moved = span_length(shares[file->comm->rank].positions);
    return error ? error : exchange.error;
}
