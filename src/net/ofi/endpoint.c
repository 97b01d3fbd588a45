#include "net/ofi/provider.h"

#include "base/clock.h"
#include "base/random.h"
#include "base/say.h"
#include "net/link.h"

#include <rdma/fi_cm.h>

/* Some providers resend only when they are polled. */
#define RESEND_NAP MILLISECOND

enum { COMPLETIONS_PER_POLL = 16 };

_Static_assert(sizeof(struct device_scratch) >= sizeof(struct fi_context2), "it serves as the context");

static void stop_watching(struct endpoint *endpoint)
{
    if (endpoint->is_watched)
        watch_remove(&endpoint->watch);
    endpoint->is_watched = false;
}

/* The rail's poll comes in the same round, or the next. */
static void on_wake(struct watch *watch, uint32_t events)
{
    (void)events;
    stop_watching(container_of(watch, struct endpoint, watch));
}

static bool open_queue(struct endpoint *endpoint)
{
    struct fi_cq_attr attributes = {.size = 2 * ENDPOINT_TOKENS, .format = FI_CQ_FORMAT_MSG, .wait_obj = FI_WAIT_FD};
    if (fi_cq_open(endpoint->domain, &attributes, &endpoint->cq, NULL) != 0) {
        attributes.wait_obj = FI_WAIT_NONE;
        return provider_check(fi_cq_open(endpoint->domain, &attributes, &endpoint->cq, NULL), "fi_cq_open");
    }
    if (fi_control(&endpoint->cq->fid, FI_GETWAIT, &endpoint->watch.fd) != 0)
        endpoint->watch.fd = -1;
    return true;
}

bool endpoint_open(struct endpoint *endpoint)
{
    struct fi_av_attr table = {.type = provider.info->domain_attr->av_type};
    size_t length = sizeof endpoint->address - 1; /* An address may be a string. */
    *endpoint = (struct endpoint){.watch = {-1, on_wake}};
    fabric_shield_signals();
    bool is_open = provider_check(fi_domain(provider.fabric, provider.info, &endpoint->domain, NULL), "fi_domain") &&
                   open_queue(endpoint) &&
                   provider_check(fi_av_open(endpoint->domain, &table, &endpoint->av, NULL), "fi_av_open") &&
                   provider_check(fi_endpoint(endpoint->domain, provider.info, &endpoint->ep, NULL), "fi_endpoint") &&
                   provider_check(fi_ep_bind(endpoint->ep, &endpoint->av->fid, 0), "fi_ep_bind") &&
                   provider_check(fi_ep_bind(endpoint->ep, &endpoint->cq->fid, FI_TRANSMIT | FI_RECV), "fi_ep_bind") &&
                   provider_check(fi_enable(endpoint->ep), "fi_enable") &&
                   provider_check(fi_getname(&endpoint->ep->fid, &endpoint->address, &length), "fi_getname");
    fabric_restore_signals();
    if (!is_open)
        endpoint_close(endpoint, NULL);
    return is_open;
}

/* Registrations outlive the operations that use them, unless they belong to the endpoint and keep it open. */
void endpoint_close(struct endpoint *endpoint, void (*release)(void))
{
    bool releases_first = provider_demands(FI_MR_ENDPOINT);
    if (release && releases_first)
        release();
    if (endpoint->ep && !provider_check(fi_close(&endpoint->ep->fid), "fi_close"))
        die("the fabric may still write to memory that is not its own: %s", explanation());
    if (release && !releases_first)
        release();
    stop_watching(endpoint);
    if (endpoint->cq)
        fi_close(&endpoint->cq->fid);
    if (endpoint->av)
        fi_close(&endpoint->av->fid);
    if (endpoint->domain)
        fi_close(&endpoint->domain->fid);
    *endpoint = (struct endpoint){0};
}

bool endpoint_learn(struct endpoint *endpoint, const struct device_address *address, fi_addr_t *result)
{
    return address->bytes[DEVICE_ADDRESS_SIZE - 1] == 0 && fi_av_insert(endpoint->av, address, 1, result, 0, NULL) == 1;
}

static uint64_t draw_key(void)
{
    size_t size = provider.info->domain_attr->mr_key_size;
    if (provider_demands(FI_MR_PROV_KEY))
        return 0;
    return size > 0 && size < sizeof(uint64_t) ? random_word() >> (64 - 8 * size) : random_word();
}

bool endpoint_register(struct endpoint *endpoint, const void *memory, int64_t size, uint64_t access,
                       struct registration *registration)
{
    struct fid_mr *region;
    *registration = (struct registration){0};
    if (access != FI_REMOTE_READ && !provider_demands(FI_MR_LOCAL))
        return true;
    if (!provider_check(fi_mr_reg(endpoint->domain, memory, size, access, 0, draw_key(), 0, &region, NULL),
                        "fi_mr_reg"))
        return false;
    if (provider_demands(FI_MR_ENDPOINT) && (!provider_check(fi_mr_bind(region, &endpoint->ep->fid, 0), "fi_mr_bind") ||
                                             !provider_check(fi_mr_enable(region), "fi_mr_enable"))) {
        fi_close(&region->fid);
        return false;
    }
    *registration = (struct registration){.pointer = region, .descriptor = fi_mr_desc(region)};
    return true;
}

void registration_release(struct registration *registration)
{
    struct fid_mr *region = registration->pointer;
    if (region)
        fi_close(&region->fid);
    registration->pointer = NULL;
}

bool endpoint_poll(struct endpoint *endpoint, void (*on_completion)(void *context, int64_t size, const char *trouble))
{
    struct fi_cq_msg_entry entries[COMPLETIONS_PER_POLL];
    ssize_t count = fi_cq_read(endpoint->cq, entries, COMPLETIONS_PER_POLL);
    for (ssize_t i = 0; i < count; i++)
        on_completion(entries[i].op_context, (int64_t)entries[i].len, NULL);
    if (likely(count != -FI_EAVAIL))
        return count > 0;
    struct fi_cq_err_entry error = {0};
    /* An injected message fails without a context, and the link finds out that it is lost. */
    if (fi_cq_readerr(endpoint->cq, &error, 0) == 1 && error.op_context)
        on_completion(error.op_context, 0, provider.describe(abs(error.err)));
    return true;
}

/* The descriptor is watched only from a sleep to its first event. It stays readable until fi_trywait, and even a
 * watch for no events has the kernel pass each arrival on to a second epoll set. */
int64_t endpoint_prepare_to_sleep(struct endpoint *endpoint, bool is_busy)
{
    int result =
        endpoint->watch.fd < 0 ? -FI_ENOSYS : fi_trywait(provider.fabric, (struct fid *[]){&endpoint->cq->fid}, 1);
    if (result == -FI_EAGAIN)
        return 0;
    if (result == 0 && !endpoint->is_watched)
        endpoint->is_watched = watch_add(&endpoint->watch, EPOLLIN);
    if (result != 0 || !endpoint->is_watched)
        return fabric_nap();
    return is_busy ? RESEND_NAP : NEVER;
}
