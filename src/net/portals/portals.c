/* Messages are puts, which the interface packs into a ring of large match entries. An entry for each message would
 * exhaust the reference implementation, which leaks a handle whenever one is appended. */
#include "net/portals/portals.h"

#include "base/clock.h"
#include "base/memory.h"
#include "net/portals/interface.h"

#include <stdio.h>

#define BLOCK_SIZE MIB

enum { PORTALS_KIND = 4, BLOCKS = 8, TOKENS_PER_PATH = 32, TOKENS = 256, EVENTS_PER_POLL = 32 };

static struct device device;

static char *receive_space;
/* Blocks are numbered as they are posted, and fill in that order, so a lost event is made up for by the next. */
static uintptr_t posted_blocks, filled_blocks;

static bool add_path(struct fabric_path *path)
{
    ptl_process_t process = portals_address_of(path).process;
    snprintf(path->path.name, sizeof path->path.name, "portals");
    snprintf(path->path.address, sizeof path->path.address, "nid %u pid %u", process.phys.nid, process.phys.pid);
    return true;
}

static void post_receives(void)
{
    ptl_me_t entry = {.length = BLOCK_SIZE,
                      .min_free = device.largest_message,
                      .ct_handle = PTL_CT_NONE,
                      .uid = PTL_UID_ANY,
                      .options = PTL_ME_OP_PUT | PTL_ME_MANAGE_LOCAL | PTL_ME_EVENT_LINK_DISABLE,
                      .match_id.phys = {PTL_NID_ANY, PTL_PID_ANY},
                      .ignore_bits = ~(ptl_match_bits_t)0};
    for (ptl_handle_me_t handle; posted_blocks < filled_blocks + BLOCKS; posted_blocks++) {
        entry.start = receive_space + posted_blocks % BLOCKS * BLOCK_SIZE;
        if (ptl.MEAppend(ptl.interface, portals_own_address.for_puts, &entry, PTL_PRIORITY_LIST, (void *)posted_blocks,
                         &handle) != PTL_OK)
            return;
    }
}

static void take_event(const ptl_event_t *event, int64_t now)
{
    if (event->type == PTL_EVENT_PUT && event->ni_fail_type == PTL_NI_OK) {
        puts_on_arrival(event);
    } else if (event->type == PTL_EVENT_AUTO_UNLINK) {
        filled_blocks = max64((int64_t)filled_blocks, (intptr_t)event->user_ptr + 1);
    } else if (event->type == PTL_EVENT_REPLY) {
        gets_on_reply(event);
    } else if (event->type == PTL_EVENT_SEND) {
        puts_on_sent(event, now);
    }
}

static bool take_events(int64_t now)
{
    int count = 0;
    for (ptl_event_t event; count < EVENTS_PER_POLL; count++) {
        int result = ptl.EQGet(ptl.events, &event);
        if (result != PTL_OK && result != PTL_EQ_DROPPED)
            break;
        take_event(&event, now);
    }
    post_receives();
    puts_settle(now);
    return count > 0;
}

static bool poll_rail(int64_t now)
{
    bool has_moved = take_events(now);
    return fabric_poll(now) || has_moved;
}

static int64_t prepare_to_sleep(void)
{
    return min64(fabric_nap(), fabric_longest_sleep()); /* Events wake no descriptor. */
}

static void close_rail(void)
{
    fabric_linger(take_events);
    puts_close();
    interface_close();
    fabric_close();
    gets_free();
    free(receive_space);
    receive_space = NULL;
}

static bool open_rail(struct card *own)
{
    if (!interface_open() || !puts_open())
        return false;
    device = (struct device){.rail = &portals_rail,
                             .path_size = sizeof(struct fabric_path),
                             .largest_message = fabric_message_limit(ptl.limits.max_msg_size, true),
                             .tokens_per_path = TOKENS_PER_PATH,
                             .tokens = TOKENS,
                             .read_patience = 100 * MILLISECOND,
                             .bytes_read_at_once = INT64_MAX,
                             .add_path = add_path,
                             .register_parcel = puts_register,
                             .release_parcel = puts_release,
                             .send = puts_send,
                             .expose = gets_expose,
                             .withdraw = gets_withdraw,
                             .read = gets_read,
                             .stop_rdma = gets_stop};
    receive_space = must_allocate(BLOCKS * BLOCK_SIZE);
    posted_blocks = filled_blocks = 0;
    post_receives();
    struct device_address address = {0};
    memcpy(&address, &portals_own_address, sizeof portals_own_address);
    fabric_open(&device, PORTALS_KIND, &address, own);
    return true;
}

const struct rail portals_rail = {
    .name = "portals",
    .open = open_rail,
    .close = close_rail,
    .poll = poll_rail,
    .prepare_to_sleep = prepare_to_sleep,
    FABRIC_RAIL_OPERATIONS,
};
