/* A put holds its token until the other process has taken it and sent a receipt, so a sender cannot outrun the
 * receiver. One receipt covers all earlier puts. Portals' own acknowledgements would say only that the interface
 * has seen a put, and the reference implementation leaks one of its 262,144 handles for each. */
#include "net/portals/interface.h"

#include "base/clock.h"

/* A put without a receipt by then gives its token back. Whether it was lost is for the link to find out. */
#define PUT_PATIENCE (20 * MILLISECOND)

/* In a parcel's scratch. Events name a put by its number, since a late one may outlive the parcel. */
struct put {
    ptl_iovec_t space;
    uintptr_t number;
    int64_t sent_at; /* 0 while the interface still reads the parcel */
    bool is_answered;
} __attribute__((may_alias));

/* A put is padded, so that the next in its block is aligned. Its match bits hold the true size, above the portal that
 * the receipt should go to. */
enum { ALIGNMENT = 8, SIZE_SHIFT = 32 };

static uintptr_t put_count;

static ptl_handle_md_t for_receipts;
static struct {
    ptl_process_t process;
    ptl_pt_index_t portal;
    ptl_hdr_data_t number; /* 0 if none is owed */
} owed;

static struct put *put_of(struct parcel *parcel)
{
    return (struct put *)&parcel->scratch;
}

bool puts_open(void)
{
    static char nothing[8];
    static ptl_iovec_t space = {nothing, sizeof nothing};
    return interface_bind(&space, &for_receipts);
}

void puts_close(void)
{
    fabric_for_each_parcel(puts_release);
    if (for_receipts)
        ptl.MDRelease(for_receipts);
    for_receipts = 0;
}

bool puts_register(struct parcel *parcel)
{
    ptl_handle_md_t descriptor = PTL_INVALID_HANDLE;
    put_of(parcel)->space = (ptl_iovec_t){parcel->bytes, parcel->capacity};
    bool is_bound = interface_bind(&put_of(parcel)->space, &descriptor);
    parcel->registration.handle = descriptor;
    return is_bound;
}

void puts_release(struct parcel *parcel)
{
    ptl.MDRelease((ptl_handle_md_t)parcel->registration.handle);
}

bool puts_send(struct parcel *parcel)
{
    struct portals_address there = portals_address_of(parcel->path);
    *put_of(parcel) = (struct put){.space = put_of(parcel)->space, .number = ++put_count};
    int64_t padded = round_up(parcel->size, ALIGNMENT);
    memset(parcel->bytes + parcel->size, 0, padded - parcel->size);
    ptl_match_bits_t bits = (uint64_t)parcel->size << SIZE_SHIFT | portals_own_address.for_puts;
    return ptl.Put((ptl_handle_md_t)parcel->registration.handle, 0, padded, PTL_NO_ACK_REQ, there.process,
                   there.for_puts, bits, 0, (void *)put_count, put_count) == PTL_OK;
}

static struct parcel *find_posted(uintptr_t number)
{
    list_for_each (parcel, &fabric_posted_parcels, struct parcel, link)
        if (put_of(parcel)->number == number)
            return parcel;
    return NULL;
}

void puts_on_sent(const ptl_event_t *event, int64_t now)
{
    struct parcel *parcel = find_posted((uintptr_t)event->user_ptr);
    if (!parcel)
        return;
    put_of(parcel)->sent_at = now;
    put_of(parcel)->is_answered |= event->ni_fail_type != PTL_NI_OK;
}

static void take_receipt(uintptr_t number)
{
    const struct parcel *last = find_posted(number);
    list_for_each (parcel, &fabric_posted_parcels, struct parcel, link)
        put_of(parcel)->is_answered |= last && parcel->path == last->path && put_of(parcel)->number <= number;
}

/* A receipt is an empty put, and may be lost as any other. */
static void send_receipt(void)
{
    if (owed.number)
        ptl.Put(for_receipts, 0, 0, PTL_NO_ACK_REQ, owed.process, owed.portal, 0, 0, NULL, owed.number);
    owed.number = 0;
}

void puts_on_arrival(const ptl_event_t *event)
{
    if (event->mlength == 0) {
        take_receipt(event->hdr_data);
        return;
    }
    if (event->initiator.phys.nid != owed.process.phys.nid || event->initiator.phys.pid != owed.process.phys.pid)
        send_receipt();
    owed.process = event->initiator;
    owed.portal = (uint32_t)event->match_bits;
    owed.number = event->hdr_data;
    uint64_t size = event->match_bits >> SIZE_SHIFT;
    if (size <= event->mlength && (uintptr_t)event->start % ALIGNMENT == 0)
        fabric_on_message(event->start, (int64_t)size);
}

void puts_settle(int64_t now)
{
    send_receipt();
    list_for_each (parcel, &fabric_posted_parcels, struct parcel, link) {
        const struct put *put = put_of(parcel);
        if (put->sent_at && (put->is_answered || now - put->sent_at > PUT_PATIENCE))
            fabric_on_sent(parcel, NULL);
    }
}
