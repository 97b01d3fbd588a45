/* Messages, on an endpoint that keeps its address for the whole job and touches only Ferry's own memory. */
#include "net/ofi/ofi.h"

#include "base/clock.h"
#include "base/memory.h"
#include "net/link.h"
#include "net/ofi/rdma.h"

#include <stdio.h>

/* Providers match messages in order, but may finish a short one before a long one, which must not look like a loss. */
#define LONGEST_HOLD (20 * MILLISECOND)

/* More would wait in a socket, whose pages then leave the cache before they are used again. */
#define SOFTWARE_READ_WINDOW MIB

enum { RECEIVES = 32, TOKENS_PER_PATH = 32 };

struct receive {
    struct device_scratch scratch;
    struct list link;
    char *buffer;
    int64_t size, held_at;
};

static struct endpoint endpoint;
static struct device device;

static struct receive receives[RECEIVES];
static char *receive_space;
static struct registration receive_registration;
static struct list unposted = LIST_INIT(unposted), held = LIST_INIT(held);
static int held_count;

static bool add_path(struct fabric_path *path)
{
    if (!endpoint_learn(&endpoint, &path->address, &ofi_path_of(path)->for_messages))
        return false;
    char text[2 * DEVICE_ADDRESS_SIZE] = "";
    fi_av_straddr(endpoint.av, &path->address, text, &(size_t){sizeof text - 1});
    const char *scheme_end = strstr(text, "://");
    snprintf(path->path.address, sizeof path->path.address, "%.55s", scheme_end ? scheme_end + 3 : text);
    snprintf(path->path.name, sizeof path->path.name, "ofi:%.11s", provider.info->domain_attr->name);
    return true;
}

static bool register_parcel(struct parcel *parcel)
{
    return endpoint_register(&endpoint, parcel->bytes, parcel->capacity, FI_SEND, &parcel->registration);
}

static void release_parcel(struct parcel *parcel)
{
    registration_release(&parcel->registration);
}

static bool inject(struct fabric_path *path, const void *message, int64_t size)
{
    return fi_inject(endpoint.ep, message, size, ofi_path_of(path)->for_messages) == 0;
}

static bool send_parcel(struct parcel *parcel)
{
    return fi_send(endpoint.ep, parcel->bytes, parcel->size, parcel->registration.descriptor,
                   ofi_path_of(parcel->path)->for_messages, &parcel->scratch) == 0;
}

static void post_receives(void)
{
    list_for_each (receive, &unposted, struct receive, link) {
        if (fi_recv(endpoint.ep, receive->buffer, device.largest_message, receive_registration.descriptor,
                    FI_ADDR_UNSPEC, &receive->scratch) != 0)
            return;
        list_unlink(&receive->link);
    }
}

static void deliver(struct receive *receive)
{
    fabric_on_message(receive->buffer, receive->size);
    list_append(&unposted, &receive->link);
}

static struct receive *next_to_release(int64_t now)
{
    list_for_each (receive, &held, struct receive, link)
        if (!fabric_is_early(receive->buffer, receive->size))
            return receive;
    struct receive *oldest = list_first(&held, struct receive, link);
    return held_count > 0 && now - oldest->held_at > LONGEST_HOLD ? oldest : NULL;
}

static bool release_held(int64_t now)
{
    int count_before = held_count;
    for (struct receive *receive; (receive = next_to_release(now));) {
        list_unlink(&receive->link);
        held_count--;
        deliver(receive);
    }
    return held_count < count_before;
}

static void on_completion(void *context, int64_t size, const char *trouble)
{
    /* The flags of a failed completion do not always say what it was. */
    if ((uintptr_t)context - (uintptr_t)receives >= sizeof receives) {
        fabric_on_sent(container_of(context, struct parcel, scratch), trouble);
        return;
    }
    struct receive *receive = container_of(context, struct receive, scratch);
    receive->size = size;
    if (likely(!fabric_is_early(receive->buffer, size))) {
        deliver(receive);
        return;
    }
    receive->held_at = clock_now();
    list_append(&held, &receive->link);
    held_count++;
}

/* Buffers are posted again in the next round, after the application has had its message. */
static bool poll_messages(int64_t now)
{
    post_receives();
    bool has_moved = endpoint_poll(&endpoint, on_completion);
    if (unlikely(held_count > 0))
        has_moved |= release_held(now);
    return has_moved;
}

static bool poll_rail(int64_t now)
{
    bool has_moved = poll_messages(now);
    has_moved |= rdma_poll(now);
    return fabric_poll(now) || has_moved;
}

static int64_t prepare_to_sleep(void)
{
    post_receives();
    bool is_busy = !list_is_empty(&fabric_posted_parcels) || held_count > 0 || !list_is_empty(&unposted);
    return min64(min64(endpoint_prepare_to_sleep(&endpoint, is_busy), rdma_prepare_to_sleep()), fabric_longest_sleep());
}

static void release_messages(void)
{
    fabric_for_each_parcel(release_parcel);
    registration_release(&receive_registration);
}

static void close_rail(void)
{
    fabric_linger(poll_messages);
    rdma_stop();
    if (endpoint.ep)
        endpoint_close(&endpoint, release_messages);
    fabric_close();
    provider_close();
    free(receive_space);
    receive_space = NULL;
    list_init(&unposted);
    list_init(&held);
    held_count = 0;
}

static bool open_receives(void)
{
    int64_t stride = round_up(device.largest_message, CACHE_LINE);
    int count = (int)clamp64((int64_t)provider.info->rx_attr->size, 1, RECEIVES);
    receive_space = must_allocate(count * stride);
    for (int i = 0; i < count; i++) {
        receives[i].buffer = receive_space + i * stride;
        list_append(&unposted, &receives[i].link);
    }
    return endpoint_register(&endpoint, receive_space, count * stride, FI_RECV, &receive_registration);
}

static bool open_rail(struct card *own)
{
    if (!provider_open(own) || !endpoint_open(&endpoint))
        return false;
    int64_t largest = fabric_message_limit(provider.info->ep_attr->max_msg_size, !provider_is_software());
    device = (struct device){.rail = &ofi_rail,
                             .path_size = sizeof(struct ofi_path),
                             .largest_message = largest,
                             .largest_injected = (int64_t)provider.info->tx_attr->inject_size,
                             .tokens_per_path = TOKENS_PER_PATH,
                             .tokens = ENDPOINT_TOKENS,
                             .read_patience = 500 * MILLISECOND,
                             .bytes_read_at_once = provider_is_software() ? SOFTWARE_READ_WINDOW : INT64_MAX,
                             .add_path = add_path,
                             .register_parcel = register_parcel,
                             .release_parcel = release_parcel,
                             .inject = inject,
                             .send = send_parcel,
                             .expose = rdma_expose,
                             .withdraw = rdma_withdraw,
                             .read = rdma_read,
                             .stop_rdma = rdma_stop};
    if (!open_receives())
        return false;
    post_receives();
    fabric_open(&device, provider.kind, &endpoint.address, own);
    return true;
}

const struct rail ofi_rail = {
    .name = "ofi",
    .open = open_rail,
    .close = close_rail,
    .poll = poll_rail,
    .prepare_to_sleep = prepare_to_sleep,
    FABRIC_RAIL_OPERATIONS,
};
