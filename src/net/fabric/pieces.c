/* Lent frames go by RDMA. The sender exposes each piece and offers it, the receiver reads it into place and has the
 * link check it, and the acknowledgement withdraws it. Several pieces are at each stage at once.
 *
 * A transfer that has begun cannot be called off by itself. So when one must not go on, the device stops all RDMA, and
 * the pieces of other paths fail their checksums and are sent again as messages. */
#include "net/fabric/parts.h"

#include "net/checksum.h"

/* How long a path does without RDMA after it has kept failing. */
#define RDMA_REST (30 * SECOND)
#define RETRY_PAUSE (100 * MICROSECOND)

enum {
    /* Less is copied sooner than it is registered, offered and read. */
    SMALLEST_OFFERED = 4 << 10,
    OFFERS_PER_PATH = 2 * MASK_BITS,
    READS_PER_PATH = 8,
    /* A failure adds its weight to a path's faults, and a success takes one away. */
    FAULT_WEIGHT = 4,
    FAULT_CAP = 16,
};

static struct pool pool = {.block_size = sizeof(struct piece), .spare_cap = 256};
static struct list busy_paths = LIST_INIT(busy_paths);
/* Reads that are over, and that the link has yet to hear of. */
static struct list finished = LIST_INIT(finished);
static int read_count;
static bool has_refused_read;

static struct piece *take_piece(struct fabric_path *path, const struct frame_header *header)
{
    struct piece *piece = pool_take(&pool);
    *piece = (struct piece){.path = path, .arrival.header = *header};
    if (!list_is_linked(&path->in_busy))
        list_append(&busy_paths, &path->in_busy);
    return piece;
}

static void move(struct piece *piece, struct list *to)
{
    list_unlink(&piece->link);
    list_append(to, &piece->link);
}

static uint32_t offer_checksum(const struct offer *offer)
{
    return checksum(offer, offsetof(struct offer, crc));
}

static void forget_offer(struct piece *piece)
{
    piece->path->offer_count--;
    path_on_completion(&piece->path->path);
    list_unlink(&piece->link);
    pool_give(&pool, piece);
}

static void fail(struct piece *piece)
{
    (piece->is_reading ? fabric_on_read : forget_offer)(piece);
}

static void stop_rdma(void)
{
    fabric_device->stop_rdma();
    fabric_for_each_posted_piece(fail);
}

static struct piece *find_offer(const struct fabric_path *path, uint64_t sequence)
{
    list_for_each (piece, &path->offers, struct piece, link)
        if (piece->arrival.header.sequence == sequence)
            return piece;
    return NULL;
}

static void withdraw(struct piece *piece)
{
    fabric_device->withdraw(piece);
    forget_offer(piece);
}

/* A piece that is recalled before its acknowledgement may be in the middle of a read. */
void fabric_recall(struct path *base, uint64_t sequence, const void *copy)
{
    struct fabric_path *path = fabric_path_of(base);
    struct piece *piece = find_offer(path, sequence);
    if (piece && copy) {
        stop_rdma();
    } else if (piece) {
        withdraw(piece);
        path->rdma_faults -= path->rdma_faults > 0;
    }
}

static void note_fault(struct fabric_path *path)
{
    path->rdma_faults = (int)min64(path->rdma_faults + FAULT_WEIGHT, FAULT_CAP);
    if (path->rdma_faults == FAULT_CAP)
        path->rdma_resumes_at = clock_now() + RDMA_REST;
}

static bool may_offer(const struct fabric_path *path)
{
    return path->offer_count < OFFERS_PER_PATH && path->tokens_taken < fabric_device->tokens_per_path &&
           (path->rdma_faults < FAULT_CAP || clock_now() > path->rdma_resumes_at);
}

static bool offer(struct fabric_path *path, const struct frame_header *header, const void *payload)
{
    struct piece *piece = take_piece(path, header);
    if (!fabric_device->expose(piece, payload)) {
        pool_give(&pool, piece);
        note_fault(path);
        return false;
    }
    piece->offer.crc = offer_checksum(&piece->offer);
    list_append(&path->offers, &piece->link);
    path->offer_count++;
    parcels_send(path, MESSAGE_OFFER, header, &piece->offer, sizeof piece->offer);
    return true;
}

enum rail_answer fabric_send(struct path *base, const struct frame_header *header, const void *payload)
{
    struct fabric_path *path = fabric_path_of(base);
    if (unlikely(header->flags & FRAME_IS_LENT) && header->bytes >= SMALLEST_OFFERED) {
        if (!(header->flags & FRAME_IS_RESENT) && may_offer(path) && offer(path, header, payload))
            return RAIL_POSTED;
        struct piece *failed = find_offer(path, header->sequence);
        if (failed) {
            withdraw(failed);
            note_fault(path);
        }
    }
    return parcels_send(path, MESSAGE_FRAME, header, payload, header->bytes);
}

void pieces_take_offer(struct fabric_path *path, const struct frame_header *header, const struct offer *offer)
{
    if (offer->crc != offer_checksum(offer) || header->bytes == 0 || header->bytes > path->path.largest_lent)
        return;
    struct piece *piece = take_piece(path, header);
    piece->offer = *offer;
    if (list_is_empty(&path->waiting) && list_is_empty(&path->reading))
        path->read_moved_at = 0;
    list_append(&path->waiting, &piece->link);
    path_begin_arrival(&path->path, &piece->arrival);
}

void fabric_on_read(struct piece *piece)
{
    piece->is_reading = false;
    piece->path->reading_count--;
    piece->path->read_moved_at = 0;
    read_count--;
    move(piece, &finished);
}

void fabric_for_each_posted_piece(void (*release)(struct piece *piece))
{
    list_for_each (path, &busy_paths, struct fabric_path, in_busy) {
        list_for_each (piece, &path->offers, struct piece, link)
            release(piece);
        list_for_each (piece, &path->reading, struct piece, link)
            release(piece);
    }
}

void fabric_divert(struct path *path, struct arrival *arrival)
{
    (void)path;
    if (container_of(arrival, struct piece, arrival)->is_reading)
        stop_rdma();
}

/* The link still has the arrivals on its list, so they are freed later. */
void pieces_abandon(struct fabric_path *path)
{
    if (path->offer_count > 0 || path->reading_count > 0)
        stop_rdma();
    list_splice(&finished, &path->waiting);
    list_for_each (piece, &finished, struct piece, link)
        if (piece->path == path)
            piece->path = NULL;
    if (list_is_linked(&path->in_busy))
        list_remove(&path->in_busy);
}

static bool has_room_to_read(const struct fabric_path *path, const struct piece *next)
{
    int64_t bytes = next->arrival.header.bytes;
    list_for_each (piece, &path->reading, struct piece, link)
        bytes += piece->arrival.header.bytes;
    return read_count < fabric_device->tokens && path->reading_count < READS_PER_PATH &&
           (path->reading_count == 0 || bytes <= fabric_device->bytes_read_at_once);
}

static void start_reads(struct fabric_path *path)
{
    list_for_each (piece, &path->waiting, struct piece, link) {
        if (!has_room_to_read(path, piece))
            return;
        enum device_answer answer = piece->arrival.destination ? fabric_device->read(piece) : DEVICE_FAILED;
        if (answer == DEVICE_IS_BUSY) {
            has_refused_read = true;
            return;
        }
        piece->is_reading = answer == DEVICE_TOOK_IT;
        path->reading_count += piece->is_reading;
        read_count += piece->is_reading;
        move(piece, piece->is_reading ? &path->reading : &finished);
    }
}

static void advance(struct fabric_path *path, int64_t now)
{
    start_reads(path);
    if (list_is_empty(&path->waiting) && list_is_empty(&path->reading)) {
        if (path->offer_count == 0)
            list_remove(&path->in_busy);
    } else if (!path->read_moved_at) {
        path->read_moved_at = clock_now();
    } else if (now - path->read_moved_at > fabric_device->read_patience) {
        if (path->reading_count > 0)
            stop_rdma();
        list_splice(&finished, &path->waiting);
    }
}

/* The next reads start before the last are checked. */
bool pieces_advance(int64_t now)
{
    has_refused_read = false;
    list_for_each (path, &busy_paths, struct fabric_path, in_busy)
        advance(path, now);
    bool has_moved = !list_is_empty(&finished);
    list_for_each (piece, &finished, struct piece, link) {
        list_unlink(&piece->link);
        if (piece->path)
            path_end_arrival(&piece->arrival);
        pool_give(&pool, piece);
    }
    return has_moved;
}

int64_t pieces_longest_sleep(void)
{
    if (!list_is_empty(&finished))
        return 0;
    return has_refused_read ? RETRY_PAUSE : read_count > 0 ? fabric_device->read_patience / 4 : NEVER;
}

bool fabric_has_pieces(void)
{
    return !list_is_empty(&busy_paths);
}

void pieces_close(void)
{
    pieces_advance(0);
}
