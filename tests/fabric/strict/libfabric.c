/* Takes libfabric's place, and makes a software provider demand all that verbs, efa and cxi do between them: every
 * registration mode, and FI_CONTEXT2. A breach aborts. On closing it prints what it has seen.
 *
 * STRICT_FAULT adds one fault:   damage   reads deliver a wrong byte        stall       reads never end
 *                                busy     every third call is refused       sleepless   queues have no descriptor
 *                                no-keys  nothing can be exposed
 */
#include <dlfcn.h>
#include <rdma/fabric.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))
#define REAL(name) ((__typeof__(name) *)dlsym(dlopen(REAL_LIBFABRIC, RTLD_LAZY), #name))
#define DEMAND(condition) ((condition) ? (void)0 : (fprintf(stderr, "strict: breach: %s\n", #condition), abort()))
/* Points an object at a copy of one of its tables, and keeps the original as real.NAME. */
#define WRAP(table, name) (real.name = *(table), wrapped.name = real.name, (table) = &wrapped.name)

enum { MODES = FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT };
/* A key holds its region's address, so that the reading side can turn an address into an offset. */
enum { ADDRESS_BITS = 48, MOST_OPERATIONS = 4096, SCRIBBLE = 0x5c };

static struct {
    struct fi_ops_fabric fabric;
    struct fi_ops_domain domain;
    struct fi_ops_mr mr;
    struct fi_ops_msg msg;
    struct fi_ops_rma rma;
    struct fi_ops_cq cq;
    struct fi_ops domain_object, endpoint_object;
} real, wrapped;

static struct region {
    struct fid_mr outer, *inner;
    const char *start;
    size_t size;
    uint64_t access;
    struct fid *endpoint;
    bool is_enabled;
    struct region *next;
} * regions;

static struct operation {
    void *context;
    struct fid *endpoint;
    struct region *region; /* NULL once it is closed */
    char *read_into;
} operations[MOST_OPERATIONS];

static int operation_count, domain_count, endpoint_count;
static struct fi_info *real_info;
static struct {
    int injects, sends, reads, exposures, most_exposed, exposed, closed_endpoints;
} seen;

static bool has_fault(const char *name)
{
    const char *fault = getenv("STRICT_FAULT");
    return fault && strcmp(fault, name) == 0;
}

static bool refuses(void)
{
    static unsigned calls;
    return has_fault("busy") && ++calls % 3 == 0;
}

static int close_region(struct fid *fid)
{
    struct region *region = (struct region *)fid, **link = &regions;
    for (int i = 0; i < operation_count; i++)
        if (operations[i].region == region)
            operations[i].region = NULL;
    while (*link != region)
        link = &(*link)->next;
    *link = region->next;
    seen.exposed -= region->access == FI_REMOTE_READ;
    int result = fi_close(&region->inner->fid);
    free(region);
    return result;
}

static int bind_region(struct fid *fid, struct fid *endpoint, uint64_t flags)
{
    DEMAND(endpoint->fclass == FI_CLASS_EP && flags == 0);
    ((struct region *)fid)->endpoint = endpoint;
    return 0;
}

static int enable_region(struct fid *fid, int command, void *argument)
{
    struct region *region = (struct region *)fid;
    DEMAND(command == FI_ENABLE && !argument && region->endpoint);
    region->is_enabled = true;
    region->outer.key = fi_mr_key(region->inner);
    return 0;
}

static int register_region(struct fid *domain, const void *start, size_t size, uint64_t access, uint64_t offset,
                           uint64_t requested_key, uint64_t flags, struct fid_mr **result, void *context)
{
    static struct fi_ops ops = {sizeof ops, close_region, bind_region, enable_region};
    static uint64_t serial;
    size_t into_page = (uintptr_t)start % getpagesize();
    (void)requested_key;
    DEMAND(size > 0 && msync((char *)start - into_page, size + into_page, MS_ASYNC) == 0);
    DEMAND(!(access & FI_REMOTE_WRITE) && offset == 0);
    if (access == FI_REMOTE_READ && has_fault("no-keys"))
        return -FI_ENOMEM;
    struct region *region = malloc(sizeof *region);
    *region = (struct region){.outer = {{FI_CLASS_MR, context, &ops}, region, FI_KEY_NOTAVAIL},
                              .start = start,
                              .size = size,
                              .access = access,
                              .next = regions};
    uint64_t key = ++serial << ADDRESS_BITS | (uintptr_t)start;
    DEMAND(real.mr.reg(domain, start, size, access, 0, key, flags, &region->inner, NULL) == 0);
    seen.exposures += access == FI_REMOTE_READ;
    seen.exposed += access == FI_REMOTE_READ;
    seen.most_exposed = seen.exposed > seen.most_exposed ? seen.exposed : seen.most_exposed;
    regions = region;
    *result = &region->outer;
    return 0;
}

static struct operation *begin(struct fid_ep *endpoint, const char *buffer, size_t size, void *descriptor,
                               uint64_t access, void *context)
{
    struct region *region = regions;
    while (region && region != descriptor)
        region = region->next;
    DEMAND(region && region->is_enabled && region->endpoint == &endpoint->fid && (region->access & access));
    DEMAND(buffer >= region->start && buffer + size <= region->start + region->size);
    DEMAND(context && operation_count < MOST_OPERATIONS);
    for (int i = 0; i < operation_count; i++)
        DEMAND(operations[i].context != context);
    memset(context, SCRIBBLE, sizeof(struct fi_context2));
    operations[operation_count] = (struct operation){context, &endpoint->fid, region};
    return &operations[operation_count];
}

static ssize_t count_posted(ssize_t result, int *count)
{
    operation_count += result == 0;
    *count += result == 0;
    return result;
}

static void end(void *context)
{
    struct operation *operation = operations;
    while (operation < operations + operation_count && operation->context != context)
        operation++;
    DEMAND(operation < operations + operation_count && operation->region);
    for (size_t i = 0; i < sizeof(struct fi_context2); i++)
        DEMAND(((char *)context)[i] == SCRIBBLE);
    if (operation->read_into && has_fault("damage"))
        *operation->read_into ^= 1;
    *operation = operations[--operation_count];
}

static ssize_t strict_recv(struct fid_ep *endpoint, void *buffer, size_t size, void *descriptor, fi_addr_t from,
                           void *context)
{
    begin(endpoint, buffer, size, descriptor, FI_RECV, context);
    return count_posted(refuses() ? -FI_EAGAIN : real.msg.recv(endpoint, buffer, size, NULL, from, context), &(int){0});
}

static ssize_t strict_send(struct fid_ep *endpoint, const void *buffer, size_t size, void *descriptor, fi_addr_t to,
                           void *context)
{
    begin(endpoint, buffer, size, descriptor, FI_SEND, context);
    return count_posted(refuses() ? -FI_EAGAIN : real.msg.send(endpoint, buffer, size, NULL, to, context), &seen.sends);
}

static ssize_t strict_inject(struct fid_ep *endpoint, const void *buffer, size_t size, fi_addr_t to)
{
    DEMAND(size <= real_info->tx_attr->inject_size);
    seen.injects++;
    return refuses() ? -FI_EAGAIN : real.msg.inject(endpoint, buffer, size, to);
}

static ssize_t strict_read(struct fid_ep *endpoint, void *buffer, size_t size, void *descriptor, fi_addr_t from,
                           uint64_t address, uint64_t key, void *context)
{
    begin(endpoint, buffer, size, descriptor, FI_READ, context)->read_into = buffer;
    DEMAND(address == (key & (((uint64_t)1 << ADDRESS_BITS) - 1)));
    if (has_fault("stall"))
        return count_posted(0, &seen.reads);
    return count_posted(refuses() ? -FI_EAGAIN : real.rma.read(endpoint, buffer, size, NULL, from, 0, key, context),
                        &seen.reads);
}

static ssize_t read_queue(struct fid_cq *queue, void *entries, size_t most)
{
    ssize_t count = real.cq.read(queue, entries, most);
    for (ssize_t i = 0; i < count; i++)
        end(((struct fi_cq_msg_entry *)entries)[i].op_context);
    return count;
}

static ssize_t read_error(struct fid_cq *queue, struct fi_cq_err_entry *error, uint64_t flags)
{
    ssize_t count = real.cq.readerr(queue, error, flags);
    if (count == 1 && error->op_context)
        end(error->op_context);
    error->flags = 0; /* as with verbs */
    return count;
}

static int open_queue(struct fid_domain *domain, struct fi_cq_attr *attributes, struct fid_cq **queue, void *context)
{
    if (attributes->wait_obj != FI_WAIT_NONE && has_fault("sleepless"))
        return -FI_ENOSYS;
    DEMAND(attributes->format == FI_CQ_FORMAT_MSG && real.domain.cq_open(domain, attributes, queue, context) == 0);
    WRAP((*queue)->ops, cq);
    wrapped.cq.read = read_queue;
    wrapped.cq.readerr = read_error;
    return 0;
}

static int close_endpoint(struct fid *endpoint)
{
    for (const struct region *region = regions; region; region = region->next)
        DEMAND(region->endpoint != endpoint);
    for (int i = operation_count - 1; i >= 0; i--)
        if (operations[i].endpoint == endpoint)
            operations[i] = operations[--operation_count];
    seen.closed_endpoints++;
    endpoint_count--;
    return real.endpoint_object.close(endpoint);
}

static int open_endpoint(struct fid_domain *domain, struct fi_info *info, struct fid_ep **endpoint, void *context)
{
    if (info->ep_attr->type != FI_EP_RDM) /* The provider is opening one for itself. */
        return real.domain.endpoint(domain, info, endpoint, context);
    DEMAND(++endpoint_count == domain_count); /* Providers leave debris in the domain of a closed endpoint. */
    DEMAND(info->domain_attr->mr_mode == MODES && real.domain.endpoint(domain, real_info, endpoint, context) == 0);
    WRAP((*endpoint)->fid.ops, endpoint_object);
    WRAP((*endpoint)->msg, msg);
    WRAP((*endpoint)->rma, rma);
    wrapped.endpoint_object.close = close_endpoint;
    wrapped.msg =
        (struct fi_ops_msg){sizeof wrapped.msg, .recv = strict_recv, .send = strict_send, .inject = strict_inject};
    wrapped.rma = (struct fi_ops_rma){sizeof wrapped.rma, .read = strict_read};
    return 0;
}

static int close_domain(struct fid *domain)
{
    DEMAND(real.domain_object.close(domain) == 0);
    if (--domain_count > 0)
        return 0;
    DEMAND(!regions && operation_count == 0);
    fprintf(stderr, "strict: injects=%d sends=%d reads=%d exposures=%d most_exposed=%d closed_endpoints=%d\n",
            seen.injects, seen.sends, seen.reads, seen.exposures, seen.most_exposed, seen.closed_endpoints);
    fi_freeinfo(real_info);
    return 0;
}

static int open_domain(struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **domain, void *context)
{
    if (domain_count++ == 0)
        real_info = fi_dupinfo(info);
    real_info->domain_attr->mr_mode = 0;
    DEMAND(real.fabric.domain(fabric, real_info, domain, context) == 0);
    WRAP((*domain)->fid.ops, domain_object);
    WRAP((*domain)->ops, domain);
    WRAP((*domain)->mr, mr);
    wrapped.domain_object.close = close_domain;
    wrapped.domain.endpoint = open_endpoint;
    wrapped.domain.cq_open = open_queue;
    wrapped.mr = (struct fi_ops_mr){sizeof wrapped.mr, .reg = register_region};
    return 0;
}

EXPORT bool strict_has_carried_frames(void)
{
    return seen.injects > 0;
}

EXPORT int fi_fabric(struct fi_fabric_attr *attributes, struct fid_fabric **fabric, void *context)
{
    DEMAND(REAL(fi_fabric)(attributes, fabric, context) == 0);
    WRAP((*fabric)->ops, fabric);
    wrapped.fabric.domain = open_domain;
    return 0;
}

EXPORT int fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags,
                      const struct fi_info *hints, struct fi_info **list)
{
    const char *monitor = getenv("FI_MR_CACHE_MONITOR");
    DEMAND(monitor && strcmp(monitor, "disabled") == 0);
    DEMAND((hints->domain_attr->mr_mode & MODES) == MODES && (hints->mode & FI_CONTEXT2));
    int result = REAL(fi_getinfo)(version, node, service, flags, hints, list);
    for (struct fi_info *info = result == 0 ? *list : NULL; info; info = info->next)
        info->domain_attr->mr_mode = MODES;
    return result;
}

EXPORT struct fi_info *fi_dupinfo(const struct fi_info *info)
{
    return REAL(fi_dupinfo)(info);
}

EXPORT void fi_freeinfo(struct fi_info *info)
{
    REAL(fi_freeinfo)(info);
}

EXPORT const char *fi_strerror(int error)
{
    return REAL(fi_strerror)(error);
}
