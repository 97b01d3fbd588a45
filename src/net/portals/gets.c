/* A piece is exposed through a match entry of its own, with random bits, that admits one process.
 * Portals cannot call off a get, so a get lands in memory that can be left to it, and is copied from there. */
#include "net/portals/interface.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/say.h"

#include <sched.h>

#define LONGEST_UNLINK (10 * SECOND)

struct get {
    struct list link;
    struct piece *piece; /* NULL once it is given up */
    ptl_handle_md_t descriptor;
    ptl_iovec_t space;
    char bytes[];
};

static struct list spare = LIST_INIT(spare), posted = LIST_INIT(posted);

bool gets_expose(struct piece *piece, const void *payload)
{
    ptl_handle_me_t handle;
    ptl_me_t entry = {.start = (void *)payload,
                      .length = piece->arrival.header.bytes,
                      .ct_handle = PTL_CT_NONE,
                      .uid = PTL_UID_ANY,
                      .options = PTL_ME_OP_GET | PTL_ME_EVENT_LINK_DISABLE | PTL_ME_EVENT_COMM_DISABLE |
                                 PTL_ME_EVENT_UNLINK_DISABLE,
                      .match_id = portals_address_of(piece->path).process,
                      .match_bits = random_word()};
    if (ptl.MEAppend(ptl.interface, portals_own_address.for_gets, &entry, PTL_PRIORITY_LIST, NULL, &handle) != PTL_OK)
        return false;
    piece->offer.key = entry.match_bits;
    piece->registration.handle = handle;
    return true;
}

/* An entry is in use only while the interface is answering a get. */
void gets_withdraw(struct piece *piece)
{
    int64_t deadline = clock_now() + LONGEST_UNLINK;
    while (ptl.MEUnlink((ptl_handle_me_t)piece->registration.handle) == PTL_IN_USE) {
        if (clock_now() > deadline)
            die("Portals does not let go of a buffer that it was sending from");
        sched_yield();
    }
}

/* Returns the first spare one, or NULL. */
static struct get *find_spare(void)
{
    if (!list_is_empty(&spare))
        return list_first(&spare, struct get, link);
    int64_t size = fabric_message_limit(ptl.limits.max_msg_size, true);
    struct get *get = must_reallocate(NULL, sizeof *get + size);
    get->space = (ptl_iovec_t){get->bytes, size};
    if (!interface_bind(&get->space, &get->descriptor)) {
        free(get);
        return NULL;
    }
    list_append(&spare, &get->link);
    return get;
}

enum device_answer gets_read(struct piece *piece)
{
    struct portals_address there = portals_address_of(piece->path);
    struct get *get = find_spare();
    if (!get || ptl.Get(get->descriptor, 0, piece->arrival.header.bytes, there.process, there.for_gets,
                        piece->offer.key, 0, get) != PTL_OK)
        return DEVICE_FAILED;
    get->piece = piece;
    piece->registration.pointer = get;
    list_unlink(&get->link);
    list_append(&posted, &get->link);
    return DEVICE_TOOK_IT;
}

void gets_on_reply(const ptl_event_t *event)
{
    struct get *get = event->user_ptr;
    struct piece *piece = get->piece;
    if (piece && event->ni_fail_type == PTL_NI_OK)
        memcpy(piece->arrival.destination, get->bytes, piece->arrival.header.bytes);
    if (piece)
        fabric_on_read(piece);
    list_unlink(&get->link);
    list_append(&spare, &get->link);
}

static void give_up(struct piece *piece)
{
    if (piece->is_reading)
        ((struct get *)piece->registration.pointer)->piece = NULL;
    else
        gets_withdraw(piece);
}

void gets_stop(void)
{
    fabric_for_each_posted_piece(give_up);
}

void gets_free(void)
{
    list_splice(&spare, &posted);
    list_for_each (get, &spare, struct get, link)
        free(get);
    list_init(&spare);
}
