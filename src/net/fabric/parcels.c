/* Sending messages. A small one is injected. Any other is copied into a parcel, so the device never holds memory that
 * must be taken back from it, and takes one of its path's tokens until the device is done with it. */
#include "net/fabric/parts.h"

#define LONGEST_RETRY_PAUSE (50 * MILLISECOND)

enum {
    LARGEST_INJECTED = 512,
    /* A path that hangs up gets its tokens back, though the device keeps the parcels. It may not pile them up. */
    SESSIONS_OF_PARCELS = 4,
};

static struct parcel_pool {
    int64_t payload;
    int spare_cap, spare_count;
    struct list spare;
} pools[] = {
    {KIB, 256, 0, LIST_INIT(pools[0].spare)},
    {8 * KIB, 64, 0, LIST_INIT(pools[1].spare)},
    {USUAL_COPIED_PAYLOAD, 32, 0, LIST_INIT(pools[2].spare)},
    {USUAL_LENT_PAYLOAD, 4, 0, LIST_INIT(pools[3].spare)},
    {LARGEST_PAYLOAD, 2, 0, LIST_INIT(pools[4].spare)},
};

struct list fabric_posted_parcels = LIST_INIT(fabric_posted_parcels);
static struct list all = LIST_INIT(all), parked_paths = LIST_INIT(parked_paths);
static int posted_count;

static struct parcel_pool *pool_for(int64_t size)
{
    struct parcel_pool *pool = pools;
    while (pool->payload + MESSAGE_HEADERS < size)
        pool++;
    return pool;
}

/* Returns NULL when no more memory can be registered. */
static struct parcel *take_parcel(struct fabric_path *path, int64_t size)
{
    struct parcel_pool *pool = pool_for(size);
    struct parcel *parcel;
    if (likely(pool->spare_count > 0)) {
        parcel = container_of(pool->spare.previous, struct parcel, link);
        list_unlink(&parcel->link);
        pool->spare_count--;
    } else {
        parcel = must_reallocate(NULL, sizeof *parcel + pool->payload + MESSAGE_HEADERS);
        *parcel = (struct parcel){.capacity = pool->payload + MESSAGE_HEADERS};
        if (!fabric_device->register_parcel(parcel)) {
            free(parcel);
            return NULL;
        }
        list_append(&all, &parcel->in_all);
    }
    parcel->path = path;
    parcel->size = size;
    parcel->session = 0;
    path->parcels_out++;
    return parcel;
}

static void destroy(struct parcel *parcel)
{
    list_unlink(&parcel->in_all);
    free(parcel);
}

static void give_back(struct parcel *parcel)
{
    struct parcel_pool *pool = pool_for(parcel->capacity);
    list_unlink(&parcel->link);
    if (pool->spare_count == pool->spare_cap) {
        fabric_device->release_parcel(parcel);
        destroy(parcel);
        return;
    }
    list_append(&pool->spare, &parcel->link);
    pool->spare_count++;
}

static bool post(struct parcel *parcel)
{
    if (posted_count == fabric_device->tokens || !fabric_device->send(parcel))
        return false;
    list_unlink(&parcel->link);
    list_append(&fabric_posted_parcels, &parcel->link);
    posted_count++;
    return true;
}

/* A device refuses messages while it connects, and when its queues are full. */
static void post_or_park(struct parcel *parcel)
{
    struct fabric_path *path = parcel->path;
    bool is_first = list_is_empty(&path->parked);
    list_append(&path->parked, &parcel->link);
    if (!is_first || likely(post(parcel)))
        return;
    path->parked_at = path->retry_at = clock_now();
    list_append(&parked_paths, &path->in_parked);
}

void parcels_send_greeting(struct fabric_path *path, struct label label, const void *body, int64_t size)
{
    if (path->parcels_out >= SESSIONS_OF_PARCELS * fabric_device->tokens_per_path)
        return;
    struct parcel *parcel = take_parcel(path, (int64_t)sizeof label + size);
    if (!parcel)
        return;
    memcpy(parcel->bytes, &label, sizeof label);
    copy_bytes(parcel->bytes + sizeof label, body, size);
    post_or_park(parcel);
}

static void compose(char *message, const struct fabric_path *path, enum message_kind kind,
                    const struct frame_header *header, const void *body, int64_t size)
{
    *(struct label *)message = (struct label){path->session.theirs, path->session.number_there, path->sent_count, kind};
    memcpy(message + sizeof(struct label), header, sizeof *header);
    copy_bytes(message + MESSAGE_HEADERS, body, size);
}

enum rail_answer parcels_send(struct fabric_path *path, enum message_kind kind, const struct frame_header *header,
                              const void *body, int64_t size)
{
    int64_t total = MESSAGE_HEADERS + size;
    /* Closing waits for the completion of a goodbye. */
    if (total <= min64(fabric_device->largest_injected, LARGEST_INJECTED) && list_is_empty(&path->parked) &&
        header->kind != FRAME_GOODBYE) {
        _Alignas(16) char message[LARGEST_INJECTED];
        compose(message, path, kind, header, body, size);
        if (likely(fabric_device->inject(path, message, total))) {
            path->sent_count++;
            return RAIL_DONE;
        }
    }
    if (path->tokens_taken == fabric_device->tokens_per_path)
        return RAIL_FULL;
    struct parcel *parcel = take_parcel(path, total);
    if (!parcel)
        return RAIL_DONE; /* It counts as lost, and a path that loses too much is given up. */
    compose(parcel->bytes, path, kind, header, body, size);
    parcel->session = path->session.own;
    path->sent_count++;
    path->tokens_taken++;
    post_or_park(parcel);
    return RAIL_POSTED;
}

void fabric_on_sent(struct parcel *parcel, const char *trouble)
{
    struct fabric_path *path = parcel->path;
    uint64_t session = parcel->session;
    bool was_offer = ((const struct label *)parcel->bytes)->kind == MESSAGE_OFFER;
    give_back(parcel);
    posted_count--;
    if (fabric_is_closing)
        return;
    path->parcels_out--;
    if (!session || session != path->session.own)
        return;
    path->tokens_taken--;
    if (!was_offer) /* which completes when it is withdrawn */
        path_on_completion(&path->path);
    if (path->path.is_full)
        path_on_room(&path->path);
    if (unlikely(trouble))
        path_on_down(&path->path, trouble, false);
}

void parcels_abandon(struct fabric_path *path)
{
    list_for_each (parcel, &path->parked, struct parcel, link) {
        give_back(parcel);
        path->parcels_out--;
    }
    if (list_is_linked(&path->in_parked))
        list_remove(&path->in_parked);
    path->tokens_taken = 0;
}

/* Each try may be an attempt to connect, so they thin out. */
bool parcels_retry(int64_t now)
{
    bool has_moved = false;
    list_for_each (path, &parked_paths, struct fabric_path, in_parked) {
        if (now < path->retry_at)
            continue;
        while (!list_is_empty(&path->parked) && post(list_first(&path->parked, struct parcel, link))) {
            path->parked_at = now;
            has_moved = true;
        }
        path->retry_at = now + min64((now - path->parked_at) / 8, LONGEST_RETRY_PAUSE);
        if (list_is_empty(&path->parked))
            list_remove(&path->in_parked);
    }
    return has_moved;
}

int64_t parcels_next_retry(void)
{
    int64_t next = NEVER;
    list_for_each (path, &parked_paths, struct fabric_path, in_parked)
        next = min64(next, path->retry_at);
    return next;
}

void fabric_for_each_parcel(void (*release)(struct parcel *parcel))
{
    list_for_each (parcel, &all, struct parcel, in_all)
        release(parcel);
}

void parcels_close(void)
{
    fabric_for_each_parcel(destroy);
    for (size_t i = 0; i < ARRAY_LENGTH(pools); i++) {
        list_init(&pools[i].spare);
        pools[i].spare_count = 0;
    }
    list_init(&parked_paths);
    list_init(&fabric_posted_parcels);
    posted_count = 0;
}
