#include "net/ofi/rdma.h"

#include "base/clock.h"
#include "net/link.h"

#include <rdma/fi_rma.h>

/* With no piece on its way, the provider has only its own chores to do. */
#define IDLE_POLL_PERIOD (200 * MICROSECOND)

static struct endpoint endpoint;
static uint64_t generation;
static int64_t polled_at;

static bool open_if_closed(void)
{
    if (likely(endpoint.ep))
        return true;
    generation++;
    return endpoint_open(&endpoint);
}

bool rdma_expose(struct piece *piece, const void *payload)
{
    if (!open_if_closed() ||
        !endpoint_register(&endpoint, payload, piece->arrival.header.bytes, FI_REMOTE_READ, &piece->registration))
        return false;
    piece->offer.key = fi_mr_key(piece->registration.pointer);
    piece->offer.offset = provider_demands(FI_MR_VIRT_ADDR) ? (uintptr_t)payload : 0;
    piece->offer.address = endpoint.address;
    return true;
}

void rdma_withdraw(struct piece *piece)
{
    registration_release(&piece->registration);
}

static bool learn_address(struct ofi_path *path, const struct device_address *address)
{
    if (path->rdma_generation == generation && memcmp(&path->rdma_address, address, sizeof *address) == 0)
        return true;
    path->rdma_address = *address;
    path->rdma_generation = endpoint_learn(&endpoint, address, &path->for_rdma) ? generation : 0;
    return path->rdma_generation != 0;
}

enum device_answer rdma_read(struct piece *piece)
{
    struct ofi_path *path = ofi_path_of(piece->path);
    char *destination = piece->arrival.destination;
    int64_t size = piece->arrival.header.bytes;
    if (!open_if_closed() || !learn_address(path, &piece->offer.address) ||
        !endpoint_register(&endpoint, destination, size, FI_READ, &piece->registration))
        return DEVICE_FAILED;
    ssize_t result = fi_read(endpoint.ep, destination, size, piece->registration.descriptor, path->for_rdma,
                             piece->offer.offset, piece->offer.key, &piece->scratch);
    if (likely(result == 0))
        return DEVICE_TOOK_IT;
    registration_release(&piece->registration);
    return result == -FI_EAGAIN ? DEVICE_IS_BUSY : DEVICE_FAILED;
}

static void release_pieces(void)
{
    fabric_for_each_posted_piece(rdma_withdraw);
}

void rdma_stop(void)
{
    if (endpoint.ep)
        endpoint_close(&endpoint, release_pieces);
}

static void on_completion(void *context, int64_t size, const char *trouble)
{
    (void)size, (void)trouble;
    struct piece *piece = container_of(context, struct piece, scratch);
    registration_release(&piece->registration);
    fabric_on_read(piece);
}

bool rdma_poll(int64_t now)
{
    if (!endpoint.ep || (!fabric_has_pieces() && now - polled_at < IDLE_POLL_PERIOD))
        return false;
    polled_at = now;
    return endpoint_poll(&endpoint, on_completion);
}

int64_t rdma_prepare_to_sleep(void)
{
    polled_at = 0;
    return endpoint.ep ? endpoint_prepare_to_sleep(&endpoint, fabric_has_pieces()) : NEVER;
}
