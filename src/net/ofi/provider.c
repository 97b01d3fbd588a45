#include "net/ofi/provider.h"

#include "base/memory.h"
#include "base/say.h"
#include "net/addresses.h"
#include "net/checksum.h"
#include "net/net.h"
#include "net/ofi/ofi.h"

#include <glob.h>

/* The oldest that Slingshot systems come with. */
#define API_VERSION FI_VERSION(1, 15)

struct provider provider;

static struct {
    __typeof__(fi_getinfo) *getinfo;
    __typeof__(fi_dupinfo) *dupinfo;
    __typeof__(fi_freeinfo) *freeinfo;
    __typeof__(fi_fabric) *fabric;
} libfabric;

/* In force while libfabric starts. Its cache of registrations would hook malloc and munmap, and keep remote keys
 * valid after they are closed. Two libraries that it links would take over the signals of a crash. */
static const struct {
    const char *name, *value;
} overrides[] = {
    {"FI_MR_CACHE_MONITOR", "disabled"}, {"FI_MR_CACHE_MAX_COUNT", "0"}, {"FI_EFA_MR_CACHE_ENABLE", "0"},
    {"IPATH_NO_BACKTRACE", "1"},         {"HFI_NO_BACKTRACE", "1"},
};

/* Providers that need no RDMA device, from the best to the worst. */
static const char *const software[] = {"tcp", "net", "tcp;ofi_rxm", "net;ofi_rxm", "udp;ofi_rxd", "sockets", "shm"};

bool ofi_has_hardware(void)
{
    glob_t found;
    bool has_any = glob("/sys/class/{infiniband,cxi}/*", GLOB_BRACE | GLOB_NOSORT, NULL, &found) == 0;
    globfree(&found);
    return has_any;
}

bool provider_check(int64_t result, const char *call)
{
    return result == 0 || explain("%s: %s", call, provider.describe((int)-result));
}

static bool load(void)
{
    const char *library = "libfabric.so.1";
    return libraries_find(&libfabric.getinfo, library, "fi_getinfo") &&
           libraries_find(&libfabric.dupinfo, library, "fi_dupinfo") &&
           libraries_find(&libfabric.freeinfo, library, "fi_freeinfo") &&
           libraries_find(&libfabric.fabric, library, "fi_fabric") &&
           libraries_find(&provider.describe, library, "fi_strerror");
}

static struct fi_info *list_candidates(void)
{
    struct fi_info *hints = libfabric.dupinfo(NULL), *list = NULL;
    if (!hints)
        return NULL;
    hints->caps = FI_MSG | FI_SEND | FI_RECV | FI_RMA | FI_READ | FI_REMOTE_READ;
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->ep_attr->type = FI_EP_RDM;
    hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_SAS;
    hints->domain_attr->mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->data_progress = hints->domain_attr->control_progress = FI_PROGRESS_MANUAL;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
    libfabric.getinfo(API_VERSION, NULL, NULL, 0, hints, &list);
    libfabric.freeinfo(hints);
    return list;
}

/* 0 for hardware. */
static int slowness(const struct fi_info *info)
{
    for (int i = 0; i < (int)ARRAY_LENGTH(software); i++)
        if (strcmp(info->fabric_attr->prov_name, software[i]) == 0)
            return i + 1;
    return 0;
}

bool provider_is_software(void)
{
    return slowness(provider.info) > 0;
}

static const union socket_address *ip_address_of(const struct fi_info *info)
{
    uint32_t format = info->addr_format;
    return format == FI_SOCKADDR || format == FI_SOCKADDR_IN || format == FI_SOCKADDR_IN6 ? info->src_addr : NULL;
}

static int place_on_card(const struct fi_info *info, const struct card *card)
{
    const union socket_address *offered = ip_address_of(info);
    for (int i = 0; offered && i < card->address_count; i++) {
        union socket_address own;
        address_for_socket(&card->addresses[i], &own);
        if (own.any.sa_family == offered->any.sa_family &&
            (own.any.sa_family == AF_INET ? own.v4.sin_addr.s_addr == offered->v4.sin_addr.s_addr
                                          : IN6_ARE_ADDR_EQUAL(&own.v6.sin6_addr, &offered->v6.sin6_addr)))
            return i;
    }
    return CARD_ADDRESSES;
}

/* libfabric lists hardware in its own order of merit, which is kept. */
static int demerit(const struct fi_info *info, const struct card *card)
{
    return slowness(info) ? slowness(info) * (CARD_ADDRESSES + 1) + place_on_card(info, card) : 0;
}

static bool choose(const struct card *own)
{
    struct fi_info *list = list_candidates(), *best = NULL;
    for (struct fi_info *info = list; info; info = info->next)
        if (info->ep_attr->max_msg_size >= SMALLEST_MESSAGE_LIMIT &&
            (!slowness(info) || net_was_asked_for(&ofi_rail)) && (!best || demerit(info, own) < demerit(best, own)))
            best = info;
    provider.info = best ? libfabric.dupinfo(best) : NULL;
    libfabric.freeinfo(list);
    const char *wish = getenv("FI_PROVIDER");
    return provider.info || explain("no provider%s%s offers reliable messages and RDMA here",
                                    wish ? " that fits FI_PROVIDER=" : "", wish ? wish : "");
}

static bool reaches_only_this_host(void)
{
    const union socket_address *address = ip_address_of(provider.info);
    if (!address)
        return !(provider.info->caps & FI_REMOTE_COMM) && provider_is_software();
    return address->any.sa_family == AF_INET ? ntohl(address->v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
                                             : IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
}

static bool open_fabric(const struct card *own)
{
    struct fi_info *info = provider.info;
    const char *name = info->fabric_attr->prov_name;
    provider.kind = scramble((uint64_t)checksum(name, (int64_t)strlen(name)) << 32 | info->addr_format) +
                    (reaches_only_this_host() ? own->network : 0);
    return provider_check(libfabric.fabric(info->fabric_attr, &provider.fabric, NULL), "fi_fabric");
}

bool provider_open(const struct card *own)
{
    char *before[ARRAY_LENGTH(overrides)];
    for (size_t i = 0; i < ARRAY_LENGTH(overrides); i++) {
        const char *value = getenv(overrides[i].name);
        before[i] = value ? must_duplicate(value) : NULL;
        setenv(overrides[i].name, overrides[i].value, true);
    }
    fabric_shield_signals();
    bool is_open = load() && choose(own) && open_fabric(own);
    fabric_restore_signals();
    for (size_t i = 0; i < ARRAY_LENGTH(overrides); i++) {
        if (before[i])
            setenv(overrides[i].name, before[i], true);
        else
            unsetenv(overrides[i].name);
        free(before[i]);
    }
    return is_open;
}

void provider_close(void)
{
    if (provider.fabric)
        fi_close(&provider.fabric->fid);
    if (provider.info)
        libfabric.freeinfo(provider.info);
    provider = (struct provider){0};
}
