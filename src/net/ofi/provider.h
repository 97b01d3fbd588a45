/* Loading libfabric, choosing a provider, and opening what it offers in the modes that it demands. */
#pragma once
#include "base/watch.h"
#include "net/fabric/fabric.h"

#include <rdma/fabric.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>

/* Operations that may be posted on one endpoint, in each direction. */
enum { ENDPOINT_TOKENS = 1024 };

INTERNAL struct provider {
    struct fi_info *info;
    struct fid_fabric *fabric;
    uint64_t kind; /* equal for processes that can talk */
    __typeof__(fi_strerror) *describe;
} provider;

/* Each has a domain to itself, so that closing one leaves nothing behind for another. libfabric 1.17's `net` frees a
 * half-finished read twice into its domain's pool, and keeps half-accepted connections that point at the endpoint. */
struct endpoint {
    struct fid_domain *domain;
    struct fid_ep *ep; /* NULL while it is closed */
    struct fid_cq *cq;
    struct fid_av *av;
    struct watch watch; /* its descriptor is -1 if the provider cannot wake a sleeper */
    bool is_watched;
    struct device_address address;
};

/* Those that return false have explained why. */

/* Prefers the addresses on the card, where a provider uses IP. */
bool provider_open(const struct card *own);
void provider_close(void);

/* Whether it needs no RDMA device. */
bool provider_is_software(void);

static inline bool provider_demands(int registration_mode)
{
    return provider.info->domain_attr->mr_mode & registration_mode;
}

/* Returns whether a call of libfabric's succeeded. */
bool provider_check(int64_t result, const char *call);

bool endpoint_open(struct endpoint *endpoint);
/* Closes it, and calls `release` for its registrations at the moment that the provider allows. */
void endpoint_close(struct endpoint *endpoint, void (*release)(void));
bool endpoint_learn(struct endpoint *endpoint, const struct device_address *address, fi_addr_t *result);

/* Does nothing for local access, unless the provider demands it. */
bool endpoint_register(struct endpoint *endpoint, const void *memory, int64_t size, uint64_t access,
                       struct registration *registration);
void registration_release(struct registration *registration);

/* Hands on what has completed, with `trouble` NULL on success, and returns whether anything had. */
bool endpoint_poll(struct endpoint *endpoint, void (*on_completion)(void *context, int64_t size, const char *trouble));
/* Returns how long the process may sleep. */
int64_t endpoint_prepare_to_sleep(struct endpoint *endpoint, bool is_busy);
